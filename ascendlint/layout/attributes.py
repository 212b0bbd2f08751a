"""The attributes that change a layout, read from text whose macros are expanded."""

import re

import msgspec

from ascendlint.syntax.text import closing, skip_space, split_arguments

BIGGEST_ALIGNMENT = "16"  # what `aligned` means with no argument

_OPENING = re.compile(r"\b(alignas|_Alignas|__attribute__)\s*(?=\()|(?=\[\[)")
_ITEM = re.compile(r"(?:gnu\s*::\s*)?_*(\w+?)_*\s*(?:\((.*)\))?", re.DOTALL)
_NOT_MODELLED = ("no_unique_address", "vector_size", "mode", "ms_struct")


class Attributes(msgspec.Struct, frozen=True):
    packed: bool = False
    alignments: tuple[str, ...] = ()  # constants, or types
    not_modelled: str = ""

    def __bool__(self) -> bool:
        return self != Attributes()


def attributes_in(text: str) -> Attributes:
    items: list[tuple[str, str | None]] = []
    for match in _OPENING.finditer(text):
        inside = text[match.end() + 1 : (closing(text, match.end()) or 1) - 1].strip()
        if match[1] in ("alignas", "_Alignas"):
            items.append(("aligned", inside))
        else:
            found = map(_ITEM.fullmatch, split_arguments(inside[1:-1]))
            items += [(item[1], item[2]) for item in found if item]
    return Attributes(
        any(name == "packed" for name, _ in items),
        tuple(value or BIGGEST_ALIGNMENT for name, value in items if name == "aligned"),
        next((name for name, _ in items if name in _NOT_MODELLED), ""),
    )


def split_after_brace(text: str) -> tuple[str, str]:
    """What follows a struct's `}`: the struct's own `__attribute__`s, and the declarators."""
    end = 0
    while (match := _OPENING.match(text, skip_space(text, end))) and match[1] == "__attribute__":
        end = closing(text, match.end()) or len(text)
    return text[:end], text[end:]
