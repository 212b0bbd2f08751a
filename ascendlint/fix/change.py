"""Some fixes applied to texts, and where the findings of the old texts are in the new."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ascendlint.finding import Edit, Finding, Fix
from ascendlint.source import Place, Source


def compatible(fixes: Iterable[Fix]) -> list[Fix]:
    """Each fix that touches none before it. The others must wait for another pass."""
    chosen: list[Fix] = []
    for fix in dict.fromkeys(fixes):
        taken = [edit for each in chosen for edit in each.edits]
        if not any(_touch(edit.place, other.place) for edit in fix.edits for other in taken):
            chosen.append(fix)
    return chosen


def _touch(one: Place, other: Place) -> bool:
    return (
        one.path == other.path
        and (one.line, one.column) <= (other.end_line, other.end_column)
        and (other.line, other.column) <= (one.end_line, one.end_column)
    )


class Change:
    def __init__(self, texts: Mapping[str, str], fixes: Iterable[Fix]) -> None:
        by_path: dict[str, list[Edit]] = defaultdict(list)
        for edit in sorted(edit for fix in fixes for edit in fix.edits):
            by_path[edit.place.path].append(edit)
        self.old = {path: Source(path, texts[path]) for path in by_path}
        self._splices = {
            path: [(*self.old[path].span(edit.place), edit.text) for edit in edits]
            for path, edits in by_path.items()
        }
        self.new = {path: Source(path, self._spliced(path)) for path in by_path}

    def _spliced(self, path: str) -> str:
        text = self.old[path].text
        for start, end, replacement in reversed(self._splices[path]):
            text = text[:start] + replacement + text[end:]
        return text

    def moved(self, place: Place) -> Place | None:
        """None if an edit wrote over it."""
        if place.path not in self.old:
            return place
        (start, end), shift = self.old[place.path].span(place), 0
        for first, last, text in self._splices[place.path]:
            if last <= start:
                shift += len(text) - (last - first)
            elif first < end:
                return None
        return self.new[place.path].place(start + shift, end + shift)

    def successor(self, finding: Finding, later: Iterable[Finding]) -> Finding | None:
        """The same finding in the new texts: at its moved place, or else with its symbol."""
        place = self.moved(finding.place)
        alike = (f for f in later if (f.rule, f.place.path) == (finding.rule, finding.place.path))
        if place:
            return next((each for each in alike if each.place == place), None)
        return next((each for each in alike if each.symbol == finding.symbol), None)
