"""What the rules about tiling keys share."""

from collections.abc import Collection, Iterator

from ascendlint.keys.built import KEY_TESTS, Key, Keys, keys_of
from ascendlint.keys.host_keys import settable_keys
from ascendlint.project import Operator

MAX_LISTED = 4


def keyed_units(operator: Operator) -> Iterator[Keys]:
    for root in operator.roots_mentioning("|".join(KEY_TESTS)):
        yield from map(keys_of, operator.variants(root))


def launched_keys(operator: Operator, keys: Keys) -> frozenset[int] | None:
    """All that the host may set for a unit's kernel file; None if that is not known."""
    return settable_keys(operator, keys.unit.root, operator.chips_of(keys.unit.root), {})


def listed(keys: Collection[Key]) -> str:
    names = [str(key) for key in sorted(keys, key=lambda key: (isinstance(key, str), key))]
    if len(names) > MAX_LISTED + 1:
        names[MAX_LISTED:] = [f"{len(names) - MAX_LISTED} more"]
    return f"keys {', '.join(names[:-1])} and {names[-1]}" if names[1:] else f"key {names[0]}"


def unbuilt_cause(kernel: str) -> str:
    """A branch that is not built, and the host's key that it was meant for, are one fault."""
    return f"key not built: {kernel}"
