"""The host's stores and range checks by variable, and which stores reach a use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ascendlint.fields.code import Code, Slot, bare
from ascendlint.fields.host import Host
from ascendlint.fields.range_checks import RangeCheck, range_checks, subjects
from ascendlint.fields.stores import Store, stores
from ascendlint.fields.structs import TilingField
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable

# A variable with more stores than a default and one value is too loosely a copy of either.
_STORES_OF_A_COPY = 2


class Program:
    """Every store and every range check of the host."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.stores: dict[Slot, list[Store]] = defaultdict(list)
        self._checks: dict[Slot, list[RangeCheck]] = defaultdict(list)
        self._copies: dict[Slot, list[Slot]] = defaultdict(list)
        for code in filter(None, map(host.code, host.functions)):
            for check in range_checks(code):
                self._checks[check.subject].append(check)
            for store in stores(host, code):
                if store.slots and (len(store.slots) == 1 or isinstance(store.slots[0], str)):
                    self._add(store)

    def _add(self, store: Store) -> None:
        self.stores[store.slots[0]].append(store)
        if store.value and not store.operator and not isinstance(bare(store.value), n.Binary):
            for source in subjects(store.code, store.value):
                self._copies[source].append(store.slots[0])

    def checks(self, subject: Slot) -> Iterator[RangeCheck]:
        """To reject a copy, such as a helper's parameter, is to reject the original."""
        yield from self._checks.get(subject, ())
        for copy in self._copies.get(subject, ()):
            count = sum(bool(store.value) for store in self.stores[copy])
            if count <= _STORES_OF_A_COPY or _is_parameter(copy):
                yield from (each for each in self._checks.get(copy, ()) if not each.region)


def _is_parameter(slot: Slot) -> bool:
    return isinstance(slot, Variable) and not slot.owner


def reaching(candidates: Sequence[Store], use: n.Node | None) -> list[Store]:
    """The stores that may reach a use in their function, or else the function's end."""
    found: dict[Code, list[Store]] = defaultdict(list)
    for store in candidates:
        if use and _end(store) > use.start:
            continue
        if overwrites(store, use):
            found[store.code].clear()
        found[store.code].append(store)
    return [store for each in found.values() for store in each]


def _end(store: Store) -> int:
    return max(store.node.end, store.value.end if store.value else 0)


def overwrites(store: Store, use: n.Node | None) -> bool:
    """Whether a store replaces the whole value, on each path to a use or to the function's end."""
    node, code = store.node, store.code
    is_setter = isinstance(node, n.Call) and isinstance(store.slots[0], TilingField)
    is_whole = isinstance(node, n.Assign) and not isinstance(node.target, n.Index)
    if not (is_setter or is_whole or isinstance(node, n.Declare)):
        return False
    block = next(each for each in code.around(node) if isinstance(each, n.Block))
    return n.encloses(block, use) if use else block is code.body.block
