"""All that some steps lead to, as among includes or calls."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def closure(start: Iterable[T], step: Callable[[T], Iterable[T]]) -> list[T]:
    """`start` and all that `step` leads to, in the order found."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for item in found:
        for other in step(item):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
