"""Qualified names, type names and template headers, read from their text."""

import re
from functools import lru_cache

import msgspec

from ascendlint.syntax.mask import QUALIFIER
from ascendlint.syntax.text import closing, closing_angle, split_arguments, squeeze

_NO_PART_OF_NAME = re.compile(
    rf"{QUALIFIER}|\b(?:const|constexpr|volatile|typename|template|struct|class|enum|union"
    r"|static|inline|mutable|extern)\b"
)
_SEGMENT = re.compile(r"\s*(?:::)?\s*(~?[A-Za-z_]\w*)\s*")
_BUILTIN_WORDS = re.compile(r"(?:\s*\b(?:unsigned|signed|long|short|int|char|double)\b)+")


class Segment(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    name: str
    arguments: tuple[str, ...] | None = None  # the template arguments, as written


class QualifiedName(msgspec.Struct, frozen=True, gc=False):
    segments: tuple[Segment, ...]
    pointers: int = 0
    reference: bool = False

    @property
    def last(self) -> Segment:
        return self.segments[-1]


class TemplateParameter(msgspec.Struct, frozen=True):
    name: str
    default: str | None
    is_pack: bool


@lru_cache(maxsize=1 << 16)
def parse_name(text: str) -> QualifiedName | None:
    """Read `const ns::Outer<A, 1>::Inner *&`; None for anything else, such as an expression."""
    text = _NO_PART_OF_NAME.sub(" ", text)
    segments: list[Segment] = []
    position = 0
    if builtin := _BUILTIN_WORDS.match(text):
        segments, position = [Segment(squeeze(builtin[0]))], builtin.end()
    while not builtin and (match := _SEGMENT.match(text, position)):
        if segments and "::" not in match[0]:
            return None
        position, arguments = match.end(), None
        opening = text[position : position + 1]
        if opening == "<" or (opening == "(" and match[1] == "decltype"):
            end = closing_angle(text, position) if opening == "<" else closing(text, position)
            if end is None:
                return None
            arguments, position = tuple(split_arguments(text[position + 1 : end - 1])), end
        segments.append(Segment(match[1], arguments))
    rest = "".join(text[position:].split())
    if not segments or rest.strip("*&"):
        return None
    return QualifiedName(tuple(segments), rest.count("*"), rest.endswith("&"))


@lru_cache(maxsize=1 << 12)
def template_headers(text: str) -> tuple[tuple[TemplateParameter, ...], ...]:
    """The parameters of each `template <...>` in the text before a declaration."""
    headers, position = [], 0
    while match := re.compile(r"\btemplate\s*<").search(text, position):
        position = closing_angle(text, match.end() - 1) or len(text)
        headers.append(tuple(map(_parameter, split_arguments(text[match.end() : position - 1]))))
    return tuple(headers)


def _parameter(text: str) -> TemplateParameter:
    if text.startswith("template") and "<" in text:
        text = text[closing_angle(text, text.index("<")) :]
    declared, _, default = text.partition("=")
    name = re.search(r"(\w*)\s*$", declared)
    return TemplateParameter(name[1] if name else "", default.strip() or None, "..." in declared)
