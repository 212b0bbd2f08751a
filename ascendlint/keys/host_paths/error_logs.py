"""Code that logs an error is for input that is not meant to get there.

The logs are found in the text as it is written, since a log macro may expand to anything.
"""

import re

from ascendlint.project.bodies import Body
from ascendlint.project.macro_calls import with_wrappers
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n

_MACRO = r"\b(?!\w*(?:_IF\b|_IF_|CHECK))\w*(?:LOG_?E(?:RROR)?(?:_\w*)?|_REPORT_\w+|ERROR_LOG)\b"
_PRINTED = (
    r"(?:std::)?(?:cerr\b|fprintf\s*\(\s*stderr|assert\s*\(\s*(?:false|0)\b"
    r'|(?:printf\s*\(|cout\s*<<)\s*"[^"]*(?i:error|invalid|fail|unsupport|not support))'
)
_CHECK = re.compile(r"[A-Z_]*(?:_IF|CHECK)\s*\(")  # one that is out of sight
_WRAPPED = ([n.Block], [n.Block, n.Break])
_LOG = re.compile(f"{_MACRO}|{_PRINTED}")
_STATEMENT = re.compile(rf"(?:^|[;{{}}:])\s*({_LOG.pattern})")


def error_log_in(unit: Unit, body: Body, branch: n.Statement) -> int | None:
    """The offset in the file of an error log that a block always gets to, unless it leaves."""
    while isinstance(branch, n.Block) and [*map(type, branch.statements)] in _WRAPPED:
        branch = branch.statements[0]
    start, end = body.offset(branch), body.expanded.origin(max(branch.end - 1, branch.start))[1]
    text = body.file.uncommented
    statements = branch.statements if isinstance(branch, n.Block) else [branch]
    macro = body.macro_at(branch)
    if macro and body.expanded.origin(branch.start)[1] >= end:  # the whole of it is in one macro
        return start if _LOG.search(text, start, end) or _wraps_log(unit, macro) else None
    if _CHECK.match(text, start) and not any(isinstance(each, n.If) for each in statements):
        return start if _LOG.search(text, start, end) else None
    bare = body.file.bare
    for found in _STATEMENT.finditer(text[start:end]):
        before = bare[start : start + found.start(1)].removeprefix("{")
        if sum(map(before.count, "({")) == sum(map(before.count, ")}")):
            return start + found.start(1)
    return None


def _wraps_log(unit: Unit, macro: str) -> bool:
    files = unit.preprocessed.files.values()
    return macro in with_wrappers(("LOGE", "LOG_E", "_REPORT_"), files)
