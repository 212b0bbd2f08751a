"""What each `InitBuffer` call takes from its pipe, and the calls for which that cannot be told."""

from collections.abc import Iterator, Sequence

import msgspec

from ascendlint.finding import Skip
from ascendlint.flow.constants import Constants
from ascendlint.flow.graph import Call, Region
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.resources import is_pipe
from ascendlint.flow.roots import Root
from ascendlint.flow.terms import Operation, Term
from ascendlint.project.chips import BLOCK_BYTES, Chip
from ascendlint.project.scope import Bound, Scope, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.names import parse_name

_NOT_JUDGED = ""  # global memory, and the small tables of the cube core
_MEMORIES = {
    **dict.fromkeys(("VECIN", "VECOUT", "VECCALC", "LCM"), "UB"),
    **dict.fromkeys(("A1", "B1", "C1", "TSCM", "SHM"), "L1"),
    **dict.fromkeys(("GM", "C2", "CO2", "C2PIPE2GM", "C2PIPE2LOCAL"), _NOT_JUDGED),
    "A2": "L0A",
    "B2": "L0B",
    "CO1": "L0C",
}
_OLD_MEMORIES = _MEMORIES | {"C1": "UB", "CO2": "UB", "C2": "L0C"}  # of arch 1001 and 2002
_RUN_TIME_QUERIES = ("GetBlock", "GetSubBlock", "GetTaskRation", "GetRuntimeUBSize")


class Claim(msgspec.Struct, frozen=True, eq=False):
    """One call that takes memory, or records of buffers, from a pipe."""

    call: Call
    buffer: Object
    count: int
    regions: tuple[Region, ...]  # the branches and loops that may leave it out
    memory: str = ""
    length: int = 1  # rounded up to whole blocks
    is_typed: bool = False  # its length depends on the data types of the build

    @property
    def name(self) -> str:
        site = self.call.site
        assert isinstance(site.node, n.Call)
        return site.body.text(site.node.arguments[0]).removeprefix("this->")

    @property
    def size(self) -> int:
        return self.count * self.length


def is_on_pipe(call: Call) -> bool:
    return is_pipe(call.receiver) or "GetTPipePtr" in call.site.receiver


def claims_of(root: Root, constants: Constants, chips: Sequence[Chip]) -> Iterator[Claim]:
    """Those of a constant size. What a pool hands out was claimed with the pool."""
    untyped = constants.given({})
    for call in filter(is_on_pipe, _setups(root, constants)):
        buffer = call.argument(0)
        if not isinstance(buffer, Object) or not (memory := _memory_of(buffer, chips)):
            continue
        length = constants.value(call.arguments[-1], call)
        count, regions = _count(call, buffer, constants)
        if length and length > 0 and count:
            rounded = -(-length // BLOCK_BYTES) * BLOCK_BYTES
            is_typed = untyped.value(call.arguments[-1], call) is None
            yield Claim(call, buffer, count, regions, memory, rounded, is_typed)


def records_of(root: Root, constants: Constants) -> Iterator[Claim]:
    """The entries that calls take in a pipe's table of buffers."""
    for call in filter(is_on_pipe, _setups(root, constants)):
        if call.name == "InitBuffer" and isinstance(buffer := call.argument(0), Object):
            yield Claim(call, buffer, *_count(call, buffer, constants))


def uncounted(root: Root, constants: Constants, chips: Sequence[Chip]) -> Iterator[Skip]:
    """The first call for each reason why a size that is fixed at compile time is not added up."""
    first: dict[str, Call] = {}
    for call in _setups(root, constants):
        if reason := _why_uncounted(root, call, constants, chips):
            first.setdefault(reason, call)
    for reason, call in first.items():
        yield Skip.at(call.site.place, f"the size of this buffer is not added up: {reason}")


def _why_uncounted(root: Root, call: Call, constants: Constants, chips: Sequence[Chip]) -> str:
    if call.receiver and any(type.name == "TBufPool" for type in call.receiver.types):
        return ""
    assert isinstance(call.site.node, n.Call)
    unknowns = [
        _spelled_constant(node, call)
        if term is None
        else _unknown_constants(root, term, call, constants)
        for term, node in zip(call.arguments[1:], call.site.node.arguments[1:], strict=True)
    ]
    if unknowns[-1] is None:
        return ""  # the length is chosen at run time
    buffer = call.argument(0)
    if not isinstance(buffer, Object) or (memory := _memory_of(buffer, chips)) is None:
        return "it is not known which memory it is in"
    if memory == _NOT_JUDGED:
        return ""
    if not is_on_pipe(call):
        return "it is not known whether it comes from a pipe or a pool"
    for term in call.arguments[1:]:
        for guess in root.guesses.behind(term) if constants.value(term, call) is None else ():
            return guess.reason
    if names := [name for each in unknowns for name in each or ()]:
        return f"the value of `{names[0]}` is not known"
    _, regions = _count(call, buffer, constants)
    if _is_any_element(buffer) and any(region.is_loop for region in regions):
        return "it is not known how often its loop runs"
    return ""


def _unknown_constants(root: Root, term: Term, at: Call, constants: Constants) -> list[str] | None:
    """The parts of a term that the compiler knows and we do not; None if it needs a run."""
    if constants.value(term, at) is not None:
        return []
    term = root.trace.expanded(term)
    if isinstance(term, Object):
        results = root.assignments.stores(term) if term.guess else ()
        if results and all(constants.value(each.value, each) is not None for each in results):
            return []  # `Guesses` names the overloads that return these
        *_, whole = term.lineage()
        return [whole.name] if _is_constant(whole.name, at.scope) else None
    if not isinstance(term, Operation):
        return None if term is None else []
    name = term.symbol.removeprefix("call ").removesuffix("()").strip("<>")
    if name.startswith(_RUN_TIME_QUERIES):
        return None
    parts = [_unknown_constants(root, each, at, constants) for each in term.operands]
    return None if None in parts else [each for part in parts for each in part or ()] or [name]


def _spelled_constant(argument: n.Expression, at: Call) -> list[str] | None:
    """For an argument that has no term: its text, if it names only constants."""
    text = at.site.body.text
    names = (text(node) for node in n.walk(argument) if isinstance(node, n.Name))
    return [text(argument)] if all(_is_constant(name, at.scope) for name in names) else None


def _is_constant(name: str, scope: Scope) -> bool:
    return bool(_initialisers(name, scope)) or scope.binding(name)[0]


def _initialisers(text: str, scope: Scope) -> list[Bound]:
    """What the constants of a name are declared with."""
    name = parse_name(text)
    return [
        Bound(variable.value, found.scope)
        for found in (scope.lookup(name.segments) if name else ())
        if isinstance(variable := found.declaration, Variable)
        if variable.constant and variable.value
    ]


def _setups(root: Root, constants: Constants) -> Iterator[Call]:
    for call in root.trace.calls:
        shares_a_pool = call.name == "InitBufPool" and len(call.arguments) > 2
        is_setup = call.name in ("InitBuffer", "InitBufPool") and len(call.arguments) > 1
        if is_setup and not shares_a_pool and call in constants.steps.next:
            yield call


def _count(call: Call, buffer: Object, constants: Constants) -> tuple[int, tuple[Region, ...]]:
    """At least how many buffers a call sets up. A counted loop over an array sets up each."""
    given = constants.value(call.arguments[1], call) if len(call.arguments) == 3 else None
    count, regions = 1 if given is None else given, call.nesting
    trips = constants.value(regions[-1].trips, call) if regions else None
    if trips is None or trips < 1:
        return count, regions
    return count * trips if _is_any_element(buffer) else count, regions[:-1]


def _is_any_element(buffer: Object) -> bool:
    return any(part.name == ANY_ELEMENT for part in buffer.lineage())


def _memory_of(buffer: Object, chips: Sequence[Chip]) -> str | None:
    """None if it is not known, or is not the same on all the chips."""
    positions = set(map(_position_of, buffer.types))
    tables = [_OLD_MEMORIES if chip.npu_arch in (1001, 2002) else _MEMORIES for chip in chips]
    memories = {table.get(position) for position in positions for table in tables}
    return memories.pop() if len(memories) == 1 else None


def _position_of(buffer: Type) -> str:
    positions = [_position(each) for each in buffer.arguments[: 1 + (buffer.name == "TQueBind")]]
    match buffer.name, positions:
        case "TBuf", []:
            return "LCM"
        case "TSCM", _:
            return "TSCM"
        case "TQueBind", [source, destination]:
            return source if destination == "GM" else destination
        case "TQue" | "TBuf" | "TBufPool", [position]:
            return position
    return ""


def _position(argument: Bound) -> str:
    name = parse_name(argument.text)
    last = name.last.name if name else ""
    _, bound = argument.scope.binding(last)
    match [bound] if bound else _initialisers(argument.text, argument.scope):
        case [only]:
            return argument.scope.guarded(lambda: _position(only), "")
    return last
