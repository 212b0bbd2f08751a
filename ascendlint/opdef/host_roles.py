"""Which operators a host function works for, when one folder registers several."""

import re
from collections import defaultdict
from functools import cached_property

from ascendlint.closure import closure
from ascendlint.project.operator import Operator
from ascendlint.project.places import is_host_side
from ascendlint.source import Place
from ascendlint.syntax.declarations import Class, Function, Variable
from ascendlint.syntax.text import words

_REGISTRATION = r"IMPL_OP\w*|REGISTER_\w*TEMPLATE\w*"
_BUILDER = r"Context(?:Builder|Faker)"
_TYPE_TEST = re.compile(
    r"(?:=|\b(?:if|strn?cmp|string\s+\w+)\s*\()[^;,{]*\bGetNodeType\b|==\s*[\w:]*\bOpType\w*::"
)

Part = tuple[str, str]  # a file, and the name of a class or free function in it


class HostRoles:
    """Names are followed from each registration. A class's methods all go with the class."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self._files = [operator.project.file(path) for path in operator.host_files]

    def served_by(self, function: Function) -> list[str]:
        """The operators' types. Empty if there are several, and none leads to the function."""
        if len(self._registered) == 1:
            return list(self._registered)
        part = (function.path, function.class_name or function.name)
        return [type for type, parts in self._reached.items() if part in parts]

    def is_unused(self, function: Function) -> bool:
        """Whether registrations are in sight, and none leads to a function."""
        part = (function.path, function.class_name or function.name)
        reached = self._reached.values()
        return any(reached) and not any(part in parts for parts in reached)

    def builder_before(self, function: Function, place: Place) -> Place | None:
        """Where the host builds a context of its own, if the code at a place may be handed it."""
        part = (function.path, function.class_name or function.name)
        for file in (each for each in self._files if each.mentions(_BUILDER)):
            for found in re.finditer(_BUILDER, file.bare):
                builder, built = file.function_at(found.start()), file.place(*found.span())
                if builder is None or (builder is function and place < built):
                    continue
                later = words(file.bare[found.start() : builder.body[-1][1]])
                gives_it_away = bool(builder.class_name) or "Status" not in builder.returns
                led_to = self._led_to([(file.path, name) for name in later])
                if builder is function or gives_it_away or part in led_to:
                    return built
        return None

    @cached_property
    def is_shared(self) -> bool:
        """Whether this host code may also run for operators that are defined elsewhere."""
        operator, project = self._operator, self._operator.project
        if self._registered.keys() - {definition.type for definition in operator.definitions}:
            return True
        users = (user for file in self._files for user in project.compiled_into(file.path))
        hosts = {project.folder_of(user) for user in users if is_host_side(project.side_of(user))}
        return bool(hosts - {operator.folder}) or any(
            _TYPE_TEST.search(file.code) for file in self._files
        )

    @cached_property
    def _registered(self) -> dict[str, list[Part]]:
        """What each type's registrations name, and in which file."""
        named: dict[str, list[Part]] = defaultdict(list)
        for definition in self._operator.definitions:
            named[definition.type] += [(definition.path, w) for w in words(definition.callbacks)]
        for file in self._files:
            if re.search(_REGISTRATION, file.source.text):
                for call in file.invocations(_REGISTRATION):
                    text = file.bare[call.start : file.bare.find(";", call.end)]
                    for type in call.arguments[:1]:
                        named[type.text.strip('"')] += [(file.path, word) for word in words(text)]
        return named

    @cached_property
    def _mentions(self) -> dict[str, dict[str, set[str]]]:
        """The words of each part, by its name and then its file."""
        found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for file in self._files:
            for function in file.functions:
                text = file.bare[function.start : function.body[-1][1]]
                found[function.class_name or function.name][file.path] |= words(text)
            for each in file.declarations:
                if isinstance(each, Class):
                    types = [*each.bases, *(field.type for field in each.fields)]
                    found[each.name][file.path] |= words(" ".join(types))
                elif isinstance(each, Variable) and each.value and not each.owner:  # a table
                    found[each.name][file.path] |= words(each.value)
        return dict(found)

    @cached_property
    def _classes(self) -> set[str]:
        return {function.class_name for file in self._files for function in file.functions}

    def _meant(self, path: str, word: str) -> list[Part]:
        """A file's own function hides its namesakes. A class is spread over files."""
        paths = self._mentions.get(word, {})
        hides = path in paths and word not in self._classes
        return [(each, word) for each in ([path] if hides else paths)]

    @cached_property
    def _reached(self) -> dict[str, set[Part]]:
        return {type: self._led_to(names) for type, names in self._registered.items()}

    def _led_to(self, names: list[Part]) -> set[Part]:
        def step(part: Part) -> list[Part]:
            path, name = part
            return [each for word in self._mentions[name][path] for each in self._meant(path, word)]

        return set(closure([part for name in names for part in self._meant(*name)], step))
