"""The little that is read from every file of a project, to know which files matter."""

import re

import msgspec

from ascendlint.syntax.scan import may_be_commented, scan

_GAP = r"(?:[ \t\f\v]|\\[ \t]*\r?\n|/\*[^*]{0,200}\*/)*"
_PATTERNS = (  # each with the text that it starts with
    ("#", re.compile(rf'#{_GAP}include{_GAP}["<]([^">\r\n]+)')),
    ("BEGIN_TILING_DATA_DEF", re.compile(r"BEGIN_TILING_DATA_DEF(?:\s*\(\s*(\w+))?")),
    ("__global__", re.compile("__global__")),
)


class Survey(msgspec.Struct, frozen=True, gc=False):
    """Comments do not count, but code that an `#if` leaves out does."""

    include_lines: str  # one text, since every run loads this for every file
    macro_structs: tuple[str, ...]
    has_entry: bool

    @property
    def includes(self) -> list[str]:
        return self.include_lines.split("\n")[:-1]


def survey(text: str) -> Survey:
    includes, structs, entries = _matches(text)
    is_in_doubt = not all(match[1] for match in structs) or any(
        may_be_commented(text, match.start()) for match in (*includes, *structs, *entries[:1])
    )
    if is_in_doubt:  # a scan costs too much to be made of every file
        includes, structs, entries = _matches(scan(text).uncommented)
    names = tuple(match[1] for match in structs if match[1])
    return Survey("".join(f"{match[1]}\n" for match in includes), names, bool(entries))


def _matches(text: str) -> list[list[re.Match[str]]]:
    """Most files lack the words, and `in` finds that out sooner than a pattern does."""
    return [list(pattern.finditer(text)) if word in text else [] for word, pattern in _PATTERNS]
