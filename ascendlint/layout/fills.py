"""The structs that an operator's host code sends, and the keys that it sends each with."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import msgspec

from ascendlint.closure import closure
from ascendlint.keys.host_keys import host_keys
from ascendlint.keys.template_requests import REQUEST, requests_in
from ascendlint.layout.records import Struct
from ascendlint.layout.registrations import macro_structs_named
from ascendlint.layout.sides import host_side
from ascendlint.layout.tiling_uses import plain_structs_at
from ascendlint.project import Operator
from ascendlint.source import Place
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import closing, closing_angle

KeyPattern = tuple[frozenset[int] | None, ...]  # a plain key has one part; None is any value

_LOOK_BACK = 200
_FILLING = re.compile("TilingData|SaveToBuffer")
_PLAIN = re.compile(r"GetTilingData\s*<")
_SAVE = re.compile(r"SaveToBuffer\s*\(")
_RAW = re.compile(r"GetRawTilingData\s*\(\s*\)")
_BYTES = re.compile(r"->\s*(?:GetData|Append\w*)\s*[(<]")
_PARAMETER = re.compile(r"\w+\s*[,)]")
_BUFFER = r"(?:[\w\s.]|->|\(\s*\))*$"  # `context->GetRawTilingData()`
_CAST = re.compile(rf"[<(]\s*(?!void|char|u?int\d)([\w:]+)\s*\*\s*[>)]\s*\(?{_BUFFER}")
_CAST_END = re.compile(r"->\s*GetData\s*\([\s)]*")
_COPY = re.compile(rf"\bmemcpy(?:_s)?\s*\({_BUFFER}")
_COPY_SOURCE = re.compile(r"->\s*GetData\s*\(\s*\)\s*,[^&]*&\s*(\w+)\s*[,)]")


class Fill(msgspec.Struct, frozen=True):
    """A `GetTilingData<T>`, a `SaveToBuffer`, or raw bytes."""

    place: Place
    offset: int
    spelling: str  # empty if the type is not known
    is_macro: bool = False


class Fills:
    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self._structs: dict[Fill, list[Struct]] = {}
        self._setters: dict[tuple[str, bool], list[tuple[KeyPattern, Sequence[Fill]]]] = {}

    @cached_property
    def paths(self) -> list[str]:
        """With the bodies of the headers that are borrowed from other operators."""
        surveys, paths = self._operator.project.surveys, host_side(self._operator)
        bodies = (f"{os.path.splitext(path)[0]}.cpp" for path in paths)
        return list(dict.fromkeys([*paths, *(path for path in bodies if path in surveys)]))

    @cached_property
    def all(self) -> list[Fill]:
        files = map(self._operator.project.file, self.paths)
        return [
            fill for file in files if _FILLING.search(file.source.text) for fill in self._in(file)
        ]

    def structs(self, fill: Fill) -> list[Struct]:
        """What it may send; nothing if that is not known."""
        if fill not in self._structs:
            self._structs[fill] = self._resolve(fill) if fill.spelling else []
        return self._structs[fill]

    def sent_with(self, kernel: str, key: KeyPattern | None, is_template: bool) -> list[Fill]:
        """All but those seen to go with other keys. Empty for a key that other code must set."""
        is_one_struct = len({fill.spelling for fill in self.all}) < 2
        if key is None or not self.all:
            return self.all if is_one_struct else []
        if (kernel, is_template) not in self._setters:
            setters = self._requests if is_template else self._plain_keys(kernel)
            self._setters[kernel, is_template] = [(k, self._beside(at)) for k, at in setters]
        paired = self._setters[kernel, is_template]
        matching = [fills or self.all for pattern, fills in paired if _overlap(pattern, key)]
        if is_one_struct:
            return self.all if matching or not paired else []
        wanted = {fill for fills in matching for fill in fills}
        taken = {fill for _, fills in paired for fill in fills}
        return [fill for fill in self.all if matching and (fill in wanted or fill not in taken)]

    def _in(self, file: SourceFile) -> Iterator[Fill]:
        code = file.bare
        for match in _PLAIN.finditer(code):
            end = closing_angle(code, match.end() - 1) or match.end()
            yield Fill(file.place(match.start(), end), match.start(), code[match.end() : end - 1])
        for match in _SAVE.finditer(code):
            receiver = _word_before(code, match.start(), r"\.|->")
            for name in self._declared_types(file, receiver, match.start(), True) or [""]:
                yield Fill(file.place(match.start(), match.end() - 1), match.start(), name, True)
        raw = {_word_before(code, m.start(), r"=[^;=]*") for m in _RAW.finditer(code)} - {""}
        for match in _BYTES.finditer(code) if _RAW.search(code) else ():
            statement = code[code.rfind(";", 0, match.start()) + 1 : match.start()]
            is_raw = _RAW.search(statement) or _word_before(code, match.start(), "") in raw
            if is_raw and "SaveToBuffer" not in statement:
                spelling = self._raw_type(file, statement, match.start())
                yield Fill(file.place(*match.span()), match.start(), spelling)

    def _raw_type(self, file: SourceFile, before: str, offset: int) -> str:
        """What the start of the buffer is cast to, or the variable that is copied there."""
        after = file.bare[offset : file.bare.find(";", offset)]
        if (cast := _CAST.search(before)) and _CAST_END.fullmatch(after):
            return cast[1]
        if _COPY.search(before) and (source := _COPY_SOURCE.match(after)):
            types = self._declared_types(file, source[1], offset, False)
            return types[0] if len(types) == 1 else ""
        return ""

    def _declared_types(
        self, file: SourceFile, variable: str, offset: int, is_macro: bool
    ) -> list[str]:
        """By the nearest declaration above, or else by every one in the headers."""
        project = self._operator.project
        mention = re.compile(rf"{variable}\s*[;,)={{]")

        def declared(code: str) -> Iterator[tuple[str, int]]:
            for match in mention.finditer(code) if variable else ():
                if is_macro:
                    name = _word_before(code, match.start(), r"[\s&*>]+")
                    if name == "auto" or project.files_defining(name):
                        yield name, match.start()
                elif name := _word_before(code, match.start(), r"(?<!return)\s+&?", r"[\w:]+"):
                    yield name, match.start()

        for name, at in [each for each in declared(file.bare) if each[1] < offset][-1:]:
            if offset in _scope_of(file.bare, at):
                return [name]
        headers = map(project.file, closure([file.path], project.includes.included))
        texts = (header.bare for header in headers if variable in header.source.text)
        return sorted({name for text in texts for name, _ in declared(text)} - {"auto"})

    def _resolve(self, fill: Fill) -> list[Struct]:
        path = fill.place.path
        if fill.is_macro:
            return macro_structs_named(self._operator, fill.spelling, path)
        return plain_structs_at(self._operator.unit(path, None), path, fill.offset, fill.spelling)

    def _plain_keys(self, kernel: str) -> list[tuple[KeyPattern, Place]]:
        return [
            ((None if each.key is None else frozenset({each.key}),), each.place)
            for each in host_keys(self._operator, kernel)
        ]

    @cached_property
    def _requests(self) -> list[tuple[KeyPattern, Place]]:
        operator = self._operator
        roots = (root for root in operator.roots_mentioning(REQUEST) if root in self.paths)
        return [
            (tuple(map(_numbers, request.values)), request.call.place)
            for root in roots
            for request in requests_in(operator.unit(root, None))
        ]

    def _beside(self, setter: Place) -> Sequence[Fill]:
        """The fills on the way to a key, or those of the one struct in its function or file."""
        file = self._operator.project.file(setter.path)
        offset = file.source.offset(setter.line, setter.column)
        function = file.function_at(offset)
        stem = os.path.splitext(setter.path)[0]
        in_file = [fill for fill in self.all if os.path.splitext(fill.place.path)[0] == stem]
        here = [fill for fill in in_file if fill.place.path == setter.path]
        in_function = [
            fill for fill in here if function and file.function_at(fill.offset) is function
        ]
        blocks = {fill: _block_around(file.bare, fill.offset) for fill in in_function}
        if starts := [block.start for block in blocks.values() if offset in block]:
            return [fill for fill, block in blocks.items() if block.start == max(starts)]
        near = in_function or in_file
        return near if len({fill.spelling for fill in near}) == 1 else ()


def _word_before(code: str, offset: int, between: str, word: str = r"\w+") -> str:
    """The identifier before a place, if what lies between them matches."""
    start = max(code.rfind(";", 0, offset) + 1, offset - _LOOK_BACK)
    match = re.search(rf"\b({word})\s*(?:{between})\s*$", code[start:offset])
    return match[1] if match else ""


def _numbers(values: frozenset[int | None]) -> frozenset[int] | None:
    known = frozenset(value for value in values if value is not None)
    return known if known == values else None


def _overlap(one: KeyPattern, other: KeyPattern) -> bool:
    return all(a is None or b is None or a & b for a, b in zip(one, other, strict=False))


def _scope_of(code: str, name: int) -> range:
    """Where a variable is known. A parameter's is the body that follows, if there is one."""
    if not _PARAMETER.match(code, name):
        return _block_around(code, name)
    body = code.find("{", name)
    has_body = body >= 0 and ";" not in code[name:body]
    return range(name, closing(code, body) or len(code)) if has_body else range(0)


def _block_around(code: str, offset: int) -> range:
    """The innermost braces around a place, or the whole text."""
    depth = 0
    for brace in reversed(list(re.compile("[{}]").finditer(code, 0, offset))):
        depth += 1 if brace[0] == "}" else -1
        if depth < 0:
            return range(brace.start(), closing(code, brace.start()) or len(code))
    return range(len(code))
