"""An operator's host code as one program: its functions are matched across files, by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from ascendlint.closure import closure
from ascendlint.fields.code import Code
from ascendlint.fields.structs import TilingStructs
from ascendlint.finding import Skip
from ascendlint.layout import Struct
from ascendlint.layout.sides import in_kernel_folder, kernels_of
from ascendlint.project import Operator
from ascendlint.project.bodies import Unreadable
from ascendlint.project.memo import once
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Declaration, Function
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import IDENTIFIER, previous_character

TILING_REGISTRATION = r"IMPL_OP\w*\s*\(|\bSetTiling\s*\(|REGISTER_\w*TEMPLATE"

_AFTER_ACCESSOR = re.compile(r"(?<=\b[gs]et_)")


@once
def host_of(operator: Operator) -> "Host":
    return Host(operator, host_roots(operator))


def host_mentions(operator: Operator, pattern: str) -> bool:
    """A test that is cheap enough to come before `host_of`."""
    paths = closure(host_roots(operator), operator.project.includes.included)
    return any(operator.project.file(path).mentions(pattern) for path in paths)


def host_roots(operator: Operator) -> list[str]:
    project = operator.project
    return [
        root
        for root in operator.roots
        if not in_kernel_folder(root) and not project.unit_test_folder(root)
        if project.file(root).mentions("iling|ILING")
    ]


class Host:
    """It must not refer to the operator, which it is kept by."""

    def __init__(
        self,
        operator: Operator,
        roots: Sequence[str],
        passed: Collection[str] = (),
        entries: Collection[str] = (),
    ) -> None:
        """`entries` names the kernels that it launches directly, and `passed` their structs."""
        self._project, self._own = operator.project, frozenset([*operator.files, *roots])
        self.units = [operator.unit(root, None) for root in roots]
        self.structs = TilingStructs(operator, self.units, passed)
        self.entries = entries
        self._kernels = set(closure(kernels_of(operator), self._project.includes.included))
        self._codes: dict[Function, Code | Skip] = {}

    @cached_property
    def _unit_of(self) -> dict[str, Unit]:
        """The first that holds each file."""
        return {path: unit for unit in self.units[::-1] for path in unit.preprocessed.files}

    @cached_property
    def files(self) -> dict[str, SourceFile]:
        return {path: unit.preprocessed.files[path] for path, unit in self._unit_of.items()}

    @cached_property
    def functions(self) -> dict[Function, Unit]:
        """The operator's own, and those of the shared headers that may touch its tiling data."""
        names = {"set_", "SaveToBuffer", "SetData"}
        names.update(struct.name for struct in self.structs.by_place.values())
        found: dict[Function, Unit] = {}
        for path, unit in sorted(self._unit_of.items()):
            file = self.files[path]
            if path in self._own or any(name in file.code for name in names):
                compiled = (f for f in file.functions if f.is_fragment or unit.compiles(f))
                found |= {f: unit for f in compiled if not self._is_on_device(f)}
        return found

    def _is_on_device(self, function: Function) -> bool:
        """A launcher shares its files with its kernels."""
        is_shared = "__host__" in function.head or not self.entries
        return function.is_entry or ("__aicore__" in function.head and not is_shared)

    @cached_property
    def _named(self) -> dict[str, list[Function]]:
        named = defaultdict(list)
        for function in self.functions:
            named[function.name].append(function)
        return named

    def words(self, function: Function) -> frozenset[str]:
        return self.functions[function].words(function)

    @cached_property
    def forgotten(self) -> set[Function]:
        """The helpers that nothing calls, although the registered tiling function is in sight."""
        files = self.files.values()
        own = "\n".join(file.code for file in files if file.path in self._own)
        macros = " ".join(d.text for f in files if f.path in self._own for d in f.directives)
        if not re.search(TILING_REGISTRATION, own) or "##" in macros:
            return set()
        counts = Counter(IDENTIFIER.findall(f"{own} {macros}"))
        shared = [file for file in files if file.path not in self._own]
        return {
            function
            for function, unit in self.functions.items()
            # A method that is defined outside its class is named there too.
            if function.path in self._own and counts[function.name] == 1 + bool(function.qualifier)
            if self._is_private(unit, function)
            if not any(function.name in file.uncommented for file in shared)
        }

    def _is_private(self, unit: Unit, function: Function) -> bool:
        """Whether only this host can call it. A base class may call a method."""
        home: Declaration | None = function
        if function.class_name:
            home = Scope.around(unit, function).definition
            if not home or home.bases or function.is_constructor:
                return False
        elif "static" not in function.head.split():
            return False
        return bool(home and self.files.keys() >= self._users_of(home.path))

    def _users_of(self, path: str) -> set[str]:
        users = closure([path], self._project.compiled_into)
        return {user for user in users if not in_kernel_folder(user)}

    def code(self, function: Function, unit: Unit | None = None) -> Code | None:
        """None if it does not parse. A function that is not among `functions` needs its unit."""
        if function not in self._codes:
            try:
                self._codes[function] = Code(
                    self.functions.get(function) or unit or self.units[0], function, self.structs
                )
            except Unreadable as failure:
                self._codes[function] = failure.skip
        found = self._codes[function]
        return found if isinstance(found, Code) else None

    def mentioning(self, words: Collection[str]) -> list[Function]:
        return [f for f in self.functions if not self.words(f).isdisjoint(words)]

    def codes(self, words: Collection[str]) -> list[Code]:
        return list(filter(None, map(self.code, self.mentioning(words))))

    def unreadable(self, words: Collection[str]) -> list[Skip]:
        """The functions that use one of the words and do not parse."""
        return self.unparsed(self.mentioning(words))

    def unparsed(self, functions: Iterable[Function]) -> list[Skip]:
        failed = (self._codes[f] for f in functions if not self.code(f))
        return [each for each in failed if isinstance(each, Skip)]

    def omissions(self) -> list[Skip]:
        """The functions in which a `...` may stand for whatever seems to be missing."""
        reason = "how the tiling data is filled is not checked: some statements are left out"
        places = (unit.place(f) for f, unit in self.functions.items() if unit.is_abridged(f))
        return [Skip.at(place, reason) for place in places]

    def callees(self, code: Code, call: n.Call) -> list[Function]:
        """Those of `functions` that a call may run."""
        count = len(call.arguments)
        found = [f for f in self._named.get(call.name, ()) if len(f.parameters) >= count]
        if len(found) < 2 and not isinstance(call.callee, n.Member):
            return found
        declared = [each.declaration for each in code.declarations(call.callee)] if found else []
        if any("virtual" in each.head for each in declared):
            return found
        if isinstance(call.callee, n.Member) and not declared:
            return [] if code.type(call.callee.owner) else [f for f in found if f.class_name]
        classes = {each.class_name for each in declared if isinstance(each, Function)}
        return [f for f in found if f in declared] or [
            f for f in found if f.class_name in classes or not classes
        ]

    def constructors(self, name: str) -> list[Function]:
        return [function for function in self._named.get(name, ()) if function.is_constructor]

    def calls_to(self, function: Function) -> Iterator[tuple[Code, n.Call]]:
        for code in self.codes([function.name]):
            for call in code.calls:
                if call.name == function.name and function in self.callees(code, call):
                    yield code, call

    def is_used_elsewhere(self, struct: Struct, field: str) -> bool:
        """Whether the host code of another operator sees a struct and names a field."""
        others = sorted(self._users_of(struct.place.path) - self.files.keys() - self._kernels)
        return any(_names_member(self._project.file(path), field) for path in others)


def _names_member(file: SourceFile, name: str) -> bool:
    """After a `.` or `->`, or in an accessor. A search that starts with the name is fast."""
    mentions = re.finditer(rf"{re.escape(name)}\b", file.code) if name in file.source.text else ()
    return any(
        _AFTER_ACCESSOR.match(file.code, each.start())
        or previous_character(file.code, each.start()) in (".", ">")
        for each in mentions
    )
