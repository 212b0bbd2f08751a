"""A translation unit for one chip or for the host: its declarations and function bodies."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ascendlint.closure import closure
from ascendlint.errors import Unanalysable
from ascendlint.project.bodies import Body, Unreadable, read_body
from ascendlint.project.call_index import CallIndex
from ascendlint.project.chips import Chip
from ascendlint.project.memo import Memos
from ascendlint.project.preprocess import Preprocessed
from ascendlint.source import Place
from ascendlint.syntax.declarations import Class, Declaration, Function
from ascendlint.syntax.text import IDENTIFIER, blank_ranges, words

if TYPE_CHECKING:
    from ascendlint.project.project import Project
    from ascendlint.project.scope import Bound, Scope


_ONLY_RETURN = re.compile(r"\s*return\b[^;]*;\s*")
_NAMESPACE_ALIAS = re.compile(r"namespace\s+(\w+)\s*=([\w:\s]+);")
_USING = re.compile(r"using\s+(?:namespace\s+)?([\w:\s]+);")


class Unit(Memos):
    def __init__(self, project: Project, root: str, chip: Chip | None) -> None:
        self.project, self.root, self.chip = project, root, chip
        self._bodies: dict[Function, Body | Unreadable] = {}
        self._members: dict[Class, dict[str, list[Declaration]]] = {}
        self._words: dict[Function, frozenset[str]] = {}
        self._only_returning: dict[Function, bool] = {}
        self._macro_words: dict[str, set[str]] = {}
        self.scopes: dict[Declaration, Scope] = {}
        self.literals: dict[str, Bound] = {}  # one for each template argument such as `true`
        self._compiled: dict[tuple[str, str], list[Declaration]] = {}
        self._places: dict[Declaration, Place] = {}
        self._macro_free: set[str] = set()  # texts
        self._expansions: dict[tuple[str, str, int], str] = {}
        self.lookup_depth = 0  # how deep `Scope` is in names that are defined by other names
        self.all_lookups = 0
        self.lookups = 0  # how many it has made since it was last at depth 0

    @cached_property
    def preprocessed(self) -> Preprocessed:
        return Preprocessed(self.project, self.root, self.chip)

    @property
    def is_mix(self) -> bool:
        """Whether `Matmul` runs on the vector core, as a client of the cube core."""
        cube_only = self.preprocessed.may_define("ASCENDC_CUBE_ONLY")
        return bool(self.chip and self.chip.mix and not cube_only)

    def conditions_of(self, declaration: Declaration) -> tuple[str, ...] | None:
        return self.preprocessed.conditions_at(declaration.path, declaration.start)

    def compiles(self, declaration: Declaration) -> bool:
        return self.conditions_of(declaration) is not None

    def place(self, declaration: Declaration) -> Place:
        if declaration not in self._places:
            file = self.project.file(declaration.path)
            self._places[declaration] = file.place(declaration.start, declaration.end)
        return self._places[declaration]

    def judges(self, path: str) -> bool:
        """A unit test includes the code it tests, but is no evidence about it."""
        tests = self.project.unit_test_folder(self.root)
        return tests is None or self.project.unit_test_folder(path) == tests

    @cached_property
    def functions(self) -> list[Function]:
        """Every function that has a body in this build."""
        files = self.preprocessed.files.values()
        return [f for file in files for f in file.functions if f.is_fragment or self.compiles(f)]

    @cached_property
    def calls(self) -> CallIndex:
        return CallIndex(self)

    @cached_property
    def _named(self) -> dict[tuple[str, str], list[Declaration]]:
        """Declarations outside classes, by the class that qualifies them and their name."""
        index: dict[tuple[str, str], list[Declaration]] = defaultdict(list)
        for file in self.preprocessed.files.values():
            for found in file.outline.declarations:
                qualifier = found.qualifier if isinstance(found, Function) else ()
                index[qualifier[-1].name if qualifier else "", found.name].append(found)
        return index

    def named(self, name: str, qualifier: str = "") -> Sequence[Declaration]:
        if (key := (qualifier, name)) not in self._named:
            return ()
        if key not in self._compiled:
            self._compiled[key] = list(filter(self.compiles, self._named[key]))
        return self._compiled[key]

    def members(self, definition: Class) -> dict[str, list[Declaration]]:
        if definition not in self._members:
            by_name = self._members[definition] = {}
            for member in filter(self.compiles, definition.members):
                by_name.setdefault(member.name, []).append(member)
        return self._members[definition]

    @cached_property
    def used_namespaces(self) -> set[str]:
        """Every name in a `using` line. Where the line stands is not taken into account."""
        files = self.preprocessed.files.values()
        return words(" ".join(name for file in files for name in _USING.findall(file.code)))

    @cached_property
    def namespace_aliases(self) -> dict[str, tuple[str, ...]]:
        """What each `namespace A = B::C;` stands for, wherever the line stands."""
        files = self.preprocessed.files.values()
        found = (pair for file in files for pair in _NAMESPACE_ALIAS.findall(file.code))
        return {alias: tuple(IDENTIFIER.findall(target)) for alias, target in found}

    def body(self, function: Function) -> Body:
        """Raises `Unreadable` if it does not parse."""
        if function not in self._bodies:
            try:
                self._bodies[function] = read_body(self.preprocessed, function)
            except Unreadable as failure:
                failure.__context__ = None  # its frames may hold a huge expansion
                self._bodies[function] = failure.with_traceback(None)
        found = self._bodies[function]
        if isinstance(found, Unreadable):
            raise found
        return found

    def expand(self, text: str, path: str, offset: int) -> str:
        """Expand the macros in a type or constant, as of a place."""
        if text in self._macro_free:
            return text
        if not any(map(self.preprocessed.may_define, IDENTIFIER.findall(text))):
            self._macro_free.add(text)
            return text
        if (key := (text, path, offset)) not in self._expansions:
            self._expansions[key] = text
            with suppress(Unanalysable):
                self._expansions[key] = self.preprocessed.expander(path, offset, offset).expand(
                    text
                )
        return self._expansions[key]

    def words_in(self, text: str) -> frozenset[str]:
        """The identifiers in a text and in the macros that it uses."""
        return self._with_macros(frozenset(words(text)))

    def _with_macros(self, names: frozenset[str]) -> frozenset[str]:
        among = self.preprocessed.macros_among
        used = closure(among(names), lambda name: among(self._words_of_macro(name)))
        return names.union(*map(self._words_of_macro, used)) if used else names

    def _words_of_macro(self, name: str) -> set[str]:
        if name not in self._macro_words:
            bodies = (macro.body for macro in self.preprocessed.macros_named(name))
            self._macro_words[name] = words(" ".join(bodies))
        return self._macro_words[name]

    def words_left_out(self, functions: Collection[Function]) -> frozenset[str]:
        """The words in the arms of these functions, and in whole functions, that are left out."""
        texts = []
        for file in self.preprocessed.files.values():
            dead = [arm for arm in file.arms if self.preprocessed.condition_of(arm) is None]
            for function in file.functions if dead else ():
                if function in functions or not self.compiles(function):
                    start, end = function.body[0][0], function.body[-1][1]
                    texts += [file.code[max(arm.start, start) : min(arm.end, end)] for arm in dead]
        return self.words_in(" ".join(texts))

    def is_mentioned_by_other_users(self, path: str, wanted: Collection[str]) -> bool:
        """Whether a file outside this unit includes `path` and holds one of the words."""
        users = closure([path], self.project.compiled_into)
        others = (self.project.file(user) for user in users if user not in self.preprocessed.files)
        return any(word in file.code for file in others for word in wanted)

    def only_returns(self, function: Function) -> bool:
        if function not in self._only_returning:
            self._only_returning[function] = self._is_one_return(function)
        return self._only_returning[function]

    def _is_one_return(self, function: Function) -> bool:
        """Whether a body is a single `return` statement in this build."""
        file, (start, end) = self.preprocessed.files[function.path], function.body[0]
        inner = (arm for arm in file.arms if start <= arm.start < end)
        dead = [
            (arm.start - start, min(arm.end, end) - start)
            for arm in inner
            if self.preprocessed.condition_of(arm) is None
        ]
        text = file.code[start:end]
        return bool(_ONLY_RETURN.fullmatch(blank_ranges(text, dead) if dead else text))

    def text_with_macros(self, function: Function) -> str:
        """A body as written, followed by the bodies of the macros that it uses."""
        code = self.preprocessed.files[function.path].code
        used = sorted(self.preprocessed.macros_among(self.words(function)))
        macros = [macro for name in used for macro in self.preprocessed.macros_named(name)]
        return " ".join([*(code[a:b] for a, b in function.body), *(m.body for m in macros)])

    def is_abridged(self, function: Function) -> bool:
        return self.preprocessed.files[function.path].is_abridged(function)

    def words(self, function: Function) -> frozenset[str]:
        """What a body may mention, found without parsing it."""
        if function not in self._words:
            written = self.preprocessed.files[function.path].words_of(function)
            self._words[function] = self._with_macros(written)
        return self._words[function]
