"""Which files have an `#include` that ends in a given file name."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate

from ascendlint.project.survey import Survey

SEARCHES_WORTH_AN_INDEX = 150

Mention = tuple[str, str]  # a file, and the spelling that it includes


class Mentions:
    """A commit hook asks for a few names, and searching for those is quicker than indexing all."""

    def __init__(self, surveys: Mapping[str, Survey]) -> None:
        self._surveys, self._searches = surveys, 0

    def of(self, name: str) -> list[Mention]:
        self._searches += 1
        if self._searches > SEARCHES_WORTH_AN_INDEX:
            return self._index.get(name, [])
        return [mention for mention in self._ending_in(name) if _file_name(mention[1]) == name]

    def _ending_in(self, name: str) -> Iterator[Mention]:
        paths, ends, text = self._all_lines
        at = -1
        while (at := text.find(f"{name}\n", at + 1)) >= 0:
            start = text.rfind("\n", 0, at) + 1
            yield paths[bisect_right(ends, at)], text[start : text.index("\n", at)]

    @cached_property
    def _all_lines(self) -> tuple[list[str], list[int], str]:
        """The files, where the lines of each end, and the lines."""
        lines = [found.include_lines for found in self._surveys.values()]
        return list(self._surveys), list(accumulate(map(len, lines))), "".join(lines)

    @cached_property
    def _index(self) -> Mapping[str, list[Mention]]:
        index = defaultdict(list)
        for path, found in self._surveys.items():
            for spelling in found.includes:
                index[_file_name(spelling)].append((path, spelling))
        return index


def _file_name(spelling: str) -> str:
    return spelling.rpartition("/")[2]
