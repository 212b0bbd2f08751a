"""The little that is read from every file of a project, to know which files matter."""

import re
from collections.abc import Collection

import msgspec

from ascendlint.syntax.scan import may_be_commented, scan

LAUNCH_SIGNS = ("<<<", "ACLRT_LAUNCH_KERNEL", "EXEC_KERNEL_CMD", "aclrtlaunch_")
LAUNCH = re.compile(  # the kernel's name is the group that matched
    r"\b(\w+)\s*(?:<(?:[^;{}()]|\([^;{}()]{0,99}\)){0,400}?>\s*)?<<<"
    r"|\b(?:ACLRT_LAUNCH_KERNEL|EXEC_KERNEL_CMD)\s*\(\s*(\w+)"
    r"|\baclrtlaunch_(\w+)\s*[(<]"
)

_GAP = r"(?:[ \t\f\v]|\\[ \t]*\r?\n|/\*[^*]{0,200}\*/)*"
_PATTERNS = (  # each with the text that it starts with
    ("#", re.compile(rf'#{_GAP}include{_GAP}["<]([^">\r\n]+)')),
    ("BEGIN_TILING_DATA_DEF", re.compile(r"BEGIN_TILING_DATA_DEF(?:\s*\(\s*(\w+))?")),
    ("__global__", re.compile("__global__")),
)
_MAX_HEAD = 500
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(\w+)\b(?:[ \t]+(\w+)\b)?(\(?)((?:\\\r?\n|[^\n])*)\Z")
_REST_OF_LINE = re.compile(r"(?:\\\r?\n|[^\n])*")
_HEAD = re.compile(r"[^;{]*")
_CALLED = re.compile(
    r"\b(?!__|\w*BOUND)(\w+)\s*\("
)  # neither `__mix__(1, 2)` nor `LAUNCH_BOUND(8)`


class Survey(msgspec.Struct, frozen=True, gc=False):
    """Comments do not count, but code that an `#if` leaves out does.

    A list is one text where that is enough, since every run loads this for every file.
    """

    include_lines: str
    macro_structs: tuple[str, ...]
    has_entry: bool  # it defines a `__global__` function
    entries: str = ""  # the names of those
    entry_macros: str = ""  # the macros that it defines to stand for `__global__`
    launches: str = ""  # the kernels that it launches directly

    @property
    def includes(self) -> list[str]:
        return self.include_lines.split("\n")[:-1]


def survey(text: str, entry_macros: Collection[str] = ()) -> Survey:
    """`entry_macros` may be defined in other files."""
    includes, structs, marks = _matches(text, entry_macros)
    is_in_doubt = (
        any("/" in head for head in _heads(text, marks))
        or not all(match[1] for match in structs)
        or any(may_be_commented(text, match.start()) for match in (*includes, *structs, *marks))
    )
    if is_in_doubt:  # a scan costs too much to be made of every file
        text = scan(text).uncommented
        includes, structs, marks = _matches(text, entry_macros)
    entries, macros = _entries(text, marks)
    return Survey(
        "".join(f"{match[1]}\n" for match in includes),
        tuple(match[1] for match in structs if match[1]),
        bool(entries),
        " ".join(dict.fromkeys(entries)),
        " ".join(macros),
        " ".join(_launches(text)),
    )


def _matches(text: str, entry_macros: Collection[str]) -> list[list[re.Match[str]]]:
    """Most files lack the words, and `in` finds that out sooner than a pattern does."""
    found = [list(pattern.finditer(text)) if word in text else [] for word, pattern in _PATTERNS]
    for macro in entry_macros:
        found[-1] += re.finditer(rf"\b{macro}\b", text) if macro in text else ()
    found[-1].sort(key=re.Match.start)
    return found


def _heads(text: str, marks: list[re.Match[str]]) -> list[str]:
    """What follows each mark, up to a body, a semicolon or the next mark."""
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return [_matched(_HEAD, text, m.end(), end) for m, end in zip(marks, ends, strict=False)]


def _entries(text: str, marks: list[re.Match[str]]) -> tuple[list[str], list[str]]:
    """The functions and the macros that are defined with these marks. A name may be empty."""
    entries, macros = [], []
    for mark, head in zip(marks, _heads(text, marks), strict=True):
        directive = _DIRECTIVE.search(text, max(mark.start() - _MAX_HEAD, 0), mark.start())
        if not directive:
            if not text.startswith(";", mark.end() + len(head)):
                entries.append("".join(_CALLED.findall(head)[:1]))
        elif directive[1] == "define" and directive[2]:
            if directive[3] or "{" in _matched(
                _REST_OF_LINE, text, mark.end(), mark.end() + _MAX_HEAD
            ):
                entries.append("")  # its uses define them
            else:
                macros.append(directive[2])
    return entries, macros


def _matched(pattern: re.Pattern[str], text: str, start: int, end: int) -> str:
    match = pattern.match(text, start, end)
    return match[0] if match else ""


def _launches(text: str) -> list[str]:
    """Those in comments too."""
    if not any(sign in text for sign in LAUNCH_SIGNS):
        return []
    return sorted({launch[launch.lastindex or 0] for launch in LAUNCH.finditer(text)})
