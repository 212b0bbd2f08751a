"""Which event a call is about, and which ids it may be given."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from ascendlint.flow.expressions import compile_time
from ascendlint.flow.graph import Call, Step, Store
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.roots import Root
from ascendlint.flow.terms import Operation, Term, combine

MAX_IDS = 8  # of one event, on any chip
MAX_COPIES = 16  # how many assignments an id is followed back through

MAKERS = ("FetchEventID", "AllocEventID")

Id = int | Call  # a number, or what that fetch or allocation gave
Ids = frozenset[Id] | None  # None: it may be any

_NUMBERS = {f"EVENT_ID{number}": number for number in range(MAX_IDS)}
_CASTS = ("as", "call event_t()", "call TEventID()")


def event_of(root: Root, call: Call) -> str:
    """Such as `MTE2_V`; empty if it cannot be told."""
    given = call.arguments[:-1]
    for type in call.receiver.types if call.receiver else ():
        if type.name == "TQueSync":
            given = [compile_time(root.frame, bound) for bound in type.arguments]
    if len(given) == 2:
        pipes = [_enumerator(root, each, "PIPE_") for each in given]
        return "_".join(pipes) if all(pipes) else ""
    event = call.template_argument(0, call.argument(0) if call.name in MAKERS else None)
    return _enumerator(root, event, "HardEvent::")


def _enumerator(root: Root, term: Term, prefix: str) -> str:
    term = root.trace.expanded(term)
    name = term.symbol.removeprefix("pipe_t::") if isinstance(term, Operation) else ""
    return name.removeprefix(prefix) if name.startswith(prefix) else ""


class EventIds:
    def __init__(self, root: Root) -> None:
        self._steps = root.steps
        self._stores: dict[tuple[object, ...], list[Store]] = defaultdict(list)
        self._assignments = root.assignments
        for store in root.steps.of_kind(Store):
            self._stores[_storage(store.variable)].append(store)
        self._known: dict[Object, list[Store] | None] = {}
        self._ids: dict[Object, Ids] = {}
        self._settled: set[Object] = set()

    def of(self, call: Call) -> Ids:
        """All that the id's variables are ever given, wherever that happens."""
        while True:
            earlier: dict[Object, Ids] = {}
            ids = self._evaluate(call.arguments[-1], earlier, MAX_COPIES)
            if all(self._ids[variable] == ids for variable, ids in earlier.items()):
                self._settled.update(earlier)
                return ids or None

    def makers(self, term: Term, at: Step, copies: int = MAX_COPIES) -> Iterator[list[Call]]:
        """For each arm of a `?:`, the calls that the id comes from, if it always comes from one."""
        if isinstance(term, Operation) and term.symbol in _CASTS:
            yield from self.makers(term.operands[0], at, copies)
        elif isinstance(term, Object) and term.made_by:
            yield from [[term.made_by]] if term.made_by.name in MAKERS else []
        elif isinstance(term, Object) and copies:
            stores = self._reaching(term, at)
            found = [list(self.makers(each.value, each, copies - 1)) for each in stores]
            if len(found) == 1 or term.declared is None:
                yield from (arm for arms in found for arm in arms)
            elif found and all(found):
                yield list(dict.fromkeys(call for arms in found for arm in arms for call in arm))

    def _reaching(self, variable: Object, at: Step) -> list[Store]:
        stores = self._stores_to(variable) or []
        if len(stores) < 2 or any(each.name.startswith("[") for each in variable.lineage()):
            return stores
        behind = self._steps.leading_to([at], avoiding=stores)
        return [store for store in stores if not behind.isdisjoint(self._steps.next[store])]

    def _stores_to(self, variable: Object) -> list[Store] | None:
        """None if it may also get a value in some other way."""
        if variable not in self._known:
            own, *wholes = (
                [s for s in self._stores.get(_storage(each), ()) if _overlap(s.variable, each)]
                for each in variable.lineage()
            )
            changed = self._assignments.clobbers(variable)
            made = [store for store in own if not isinstance(store.value, int)]
            if variable.parent and any(_is_made(store.value) for store in made):
                own = made  # a member's default value only holds the place of the id
            self._known[variable] = None if changed or any(wholes) or not own else own
        return self._known[variable]

    def _evaluate(self, term: Term, earlier: dict[Object, Ids], copies: int) -> Ids:
        """One round of a fixpoint. `earlier` gets what each variable had before the round."""
        if term is None or isinstance(term, int):
            return None if term is None else frozenset([int(term)])
        if isinstance(term, Operation):
            return _apply(term, [self._evaluate(each, earlier, copies) for each in term.operands])
        if term.made_by:
            return frozenset([term.made_by]) if _is_made(term) else None
        if term not in self._settled and term not in earlier:
            earlier[term] = self._ids.setdefault(term, frozenset())
            stores = self._stores_to(term) if copies else None
            given = [self._evaluate(store.value, earlier, copies - 1) for store in stores or ()]
            self._ids[term] = _union([self._ids[term], *given]) if given else None
        return self._ids[term]


def _is_made(term: Term) -> bool:
    if isinstance(term, Operation) and term.symbol in _CASTS:
        return _is_made(term.operands[0])
    return isinstance(term, Object) and bool(term.made_by and term.made_by.name in MAKERS)


def _storage(variable: Object) -> tuple[object, ...]:
    """Equal for all the elements of an array."""
    *parts, whole = variable.lineage()
    return whole, *(ANY_ELEMENT if part.name.startswith("[") else part.name for part in parts)


def _overlap(one: Object, other: Object) -> bool:
    names = ((a.name, b.name) for a, b in zip(one.lineage(), other.lineage(), strict=True))
    return all(a == b or ANY_ELEMENT in (a, b) for a, b in names)


def _union(parts: list[Ids]) -> Ids:
    ids = frozenset[Id]().union(*filter(None, parts))
    return None if None in parts or sum(isinstance(id, int) for id in ids) > MAX_IDS else ids


def _apply(operation: Operation, operands: list[Ids]) -> Ids:
    match operation.symbol, operands:
        case name, []:
            number = _NUMBERS.get(name.rpartition("::")[2])
            return None if number is None else frozenset([number])
        case name, [only] if name in _CASTS:
            return only
        case "!" | "==" | "<" | "&&" | "||", _:
            return frozenset([0, 1])
        case "%" | "&" as name, [None, frozenset() as bounds]:
            most = max(
                (each if isinstance(each, int) else MAX_IDS + 1 for each in bounds), default=0
            )
            count = most + (name == "&")
            return frozenset(range(count)) if count <= MAX_IDS else None
    if None in operands:
        return None
    numbers = [[id if isinstance(id, int) else None for id in ids or ()] for ids in operands]
    results = [combine(operation.symbol, *each) for each in product(*numbers)]
    return _union([frozenset([int(each)]) if isinstance(each, int) else None for each in results])
