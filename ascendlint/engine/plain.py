"""An analysis as JSON values, and back. Only the classes named here can be made."""

from enum import Enum
from typing import Any

import msgspec

from ascendlint import finding
from ascendlint.engine.analyse import Analysis
from ascendlint.source import Place
from ascendlint.syntax.nolint import Suppression

_CLASSES: dict[str, Any] = {
    each.__name__: each
    for each in (
        *(Analysis, Suppression, Place, finding.Finding, finding.Note, finding.Skip),
        *(finding.Fix, finding.Edit, finding.Replay, finding.Picture, finding.Unresolved),
        *(finding.Severity, finding.Verdict, finding.SkipKind, range),
    )
}
_CONTAINERS = {each.__name__: each for each in (list, tuple, set, dict)}


def to_plain(value: Any) -> Any:
    """All but strings and numbers become lists that start with the name of their class."""
    if isinstance(value, Enum):
        parts = [value.value]
    elif value is None or isinstance(value, str | int):
        return value
    elif isinstance(value, range):
        parts = [value.start, value.stop]
    elif isinstance(value, msgspec.Struct):
        parts = list(msgspec.structs.astuple(value))
    else:
        parts = list(value.items() if isinstance(value, dict) else value)
    return [type(value).__name__, *map(to_plain, parts)]


def from_plain(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    name, parts = value[0], map(from_plain, value[1:])
    return _CONTAINERS[name](parts) if name in _CONTAINERS else _CLASSES[name](*parts)
