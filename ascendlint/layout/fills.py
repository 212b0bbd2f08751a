"""The structs that an operator's host code sends."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import msgspec

from ascendlint.closure import closure
from ascendlint.layout.records import Struct
from ascendlint.layout.registrations import macro_structs_named
from ascendlint.layout.sides import host_side
from ascendlint.layout.tiling_uses import plain_structs_at
from ascendlint.project import Operator
from ascendlint.project.macro_calls import with_wrappers
from ascendlint.source import Place
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import closing, closing_angle

_LOOK_BACK = 200
_FILLERS = ("SaveToBuffer", "GetTilingData", "GetRawTilingData")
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

    @cached_property
    def paths(self) -> list[str]:
        """With the bodies of the headers that are borrowed from other operators."""
        surveys, paths = self._operator.project.surveys, host_side(self._operator)
        bodies = (f"{os.path.splitext(path)[0]}.cpp" for path in paths)
        return list(dict.fromkeys([*paths, *(path for path in bodies if path in surveys)]))

    @cached_property
    def all(self) -> list[Fill]:
        files = list(map(self._operator.project.file, self.paths))
        written = (f for file in files if _FILLING.search(file.source.text) for f in self._in(file))
        macros = with_wrappers(_FILLERS, files)[len(_FILLERS) :]
        return [*written, *(fill for file in files if macros for fill in self._made(file, macros))]

    def is_declared_unfilled(self, struct: Struct) -> bool:
        """Whether the host has an object of a struct, which code out of sight must then send."""
        if any(each.name == struct.name for fill in self.all for each in self.structs(fill)):
            return False
        variable = re.compile(rf"\b{re.escape(struct.name)}\b[\s*&>]+\w+\s*[;=({{,)]")
        files = map(self._operator.project.file, self._operator.host_files)
        return any(variable.search(f.bare) for f in files if f.path != struct.place.path)

    def structs(self, fill: Fill) -> list[Struct]:
        """What it may send; nothing if that is not known."""
        if fill not in self._structs:
            self._structs[fill] = self._resolve(fill) if fill.spelling else []
        return self._structs[fill]

    def _made(self, file: SourceFile, macros: Sequence[str]) -> Iterator[Fill]:
        """The fills that the host's own macros expand to."""
        names = [name for name in macros if name in file.source.text]
        for match in re.finditer(rf"\b(?:{'|'.join(names)})\b\s*", file.bare) if names else ():
            start, end = match.span()
            end = (file.bare.startswith("(", end) and closing(file.bare, end)) or end
            text = self._operator.unit(file.path, None).expand(
                file.bare[start:end], file.path, start
            )
            found = list(self._typed(file, text, start))
            for spelling, is_macro, _ in found:
                yield Fill(file.place(start, end), start, spelling, is_macro)
            if not found and (_BYTES.search(text) or "SetDataSize" not in text):
                yield Fill(file.place(start, end), start, "")

    def _typed(
        self, file: SourceFile, code: str, call: int | None = None
    ) -> Iterator[tuple[str, bool, tuple[int, int]]]:
        """Each struct's name, whether the macros make it, and a span of `code`.

        That is the file's own code, or what the macro at the offset `call` expands to.
        """
        for match in _PLAIN.finditer(code):
            end = closing_angle(code, match.end() - 1) or match.end()
            yield code[match.end() : end - 1], False, (match.start(), end)
        for match in _SAVE.finditer(code):
            receiver = _word_before(code, match.start(), r"\.|->")
            for name in self._declared_types(file, receiver, call or match.start(), True) or [""]:
                yield name, True, (match.start(), match.end() - 1)

    def _in(self, file: SourceFile) -> Iterator[Fill]:
        code = file.bare
        for spelling, is_macro, span in self._typed(file, code):
            yield Fill(file.place(*span), span[0], spelling, is_macro)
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


def _word_before(code: str, offset: int, between: str, word: str = r"\w+") -> str:
    """The identifier before a place, if what lies between them matches."""
    start = max(code.rfind(";", 0, offset) + 1, offset - _LOOK_BACK)
    match = re.search(rf"\b({word})\s*(?:{between})\s*$", code[start:offset])
    return match[1] if match else ""


def _scope_of(code: str, name: int) -> range:
    """Where a variable is known. A parameter's is the body that follows, if there is one."""
    if not _PARAMETER.match(code, name):
        return block_around(code, name)
    body = code.find("{", name)
    has_body = body >= 0 and ";" not in code[name:body]
    return range(name, closing(code, body) or len(code)) if has_body else range(0)


def block_around(code: str, offset: int) -> range:
    """The innermost braces around a place, or the whole text."""
    depth = 0
    for brace in reversed(list(re.compile("[{}]").finditer(code, 0, offset))):
        depth += 1 if brace[0] == "}" else -1
        if depth < 0:
            return range(brace.start(), closing(code, brace.start()) or len(code))
    return range(len(code))
