"""Whether a count in a kernel is just the number of cores that the host launches."""

from collections.abc import Iterator

from ascendlint.fields.code import Code
from ascendlint.fields.core_guards import MAX_COPIES, Comparison, name_of
from ascendlint.fields.host import Host
from ascendlint.fields.kernel import Kernel, unconverted
from ascendlint.fields.stores import Store, stores
from ascendlint.fields.structs import TilingField
from ascendlint.opdef.launch_settings import CORE_SETTERS
from ascendlint.project.scope import Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

_TWO_CORES_A_BLOCK = r"\b(?:KERNEL_TYPE_MIX_AIC_1_2|REGIST_MATMUL_OBJ)\b"

_Use = tuple[Code, n.Expression]


def core_settings(host: Host) -> Iterator[tuple[Code, n.Call]]:
    """The calls that say how many cores to launch."""
    for code in host.codes(CORE_SETTERS):
        for call in code.calls:
            if call.name in CORE_SETTERS and call.arguments:
                yield code, call


def is_never_exceeded(host: Host, kernel: Kernel, guard: Comparison) -> bool:
    """Whether every value that a guard's count may have is the number of launched cores."""
    by_blocks = _counts_blocks(kernel, guard)
    return all(
        origin and (name_of(origin[1]) == "GetBlockNum" or (by_blocks and _fits(host, *origin)))
        for origin in _origins(kernel, guard.code, guard.bound, MAX_COPIES)
    )


def _counts_blocks(kernel: Kernel, guard: Comparison) -> bool:
    """With two vector cores a block, an index runs past the launched count until it is divided."""
    files = kernel.unit.preprocessed.files.values()
    if not any(f.mentions(_TWO_CORES_A_BLOCK) for f in files if kernel.unit.judges(f.path)):
        return True
    sources = kernel.sources(guard.code, guard.index)
    steps = (guard.index, *sources, *(unconverted(each.value, each.code) for each in sources))
    return any(getattr(step, "operator", "") == "/" for step in steps)


def _origins(kernel: Kernel, code: Code, value: n.Expression, copies: int) -> Iterator[_Use | None]:
    """What a value is a plain copy of. None: it is changed on the way."""
    value = unconverted(value, code)
    sources = [
        source
        for source in kernel.sources(code, value)
        if source.node or source.code.constant(source.value) is None  # not a mere default
    ]
    # A sister class may fill an inherited member from its own tiling data, for its own guards.
    own = _run_by_class(code) if len(sources) > 1 else ()
    sources = [source for source in sources if source.code.function in own] or sources
    if not sources:
        yield code, value
    for source in sources:
        if source.operator or not copies:
            yield None
        else:
            yield from _origins(kernel, source.code, source.value, copies - 1)


def _run_by_class(code: Code) -> set[Function]:
    """The methods of a function's class, and all that they may call."""
    unit = code.unit
    methods = [each for each in unit.functions if each.class_name == code.function.class_name]
    return {*methods, *unit.calls.led_to_by(word for f in methods for word in unit.words(f))}


def _fits(host: Host, code: Code, value: n.Expression) -> bool:
    launches = [(each, call.arguments[0]) for each, call in core_settings(host)]
    if not isinstance(value, n.Member):
        factors = _factors(code, value)
        is_product = len(factors) > 1 and all(factors)
        return is_product and any(_factors(*launch) == factors for launch in launches)
    filled = _fills(host, name_of(value), code.type(value.owner))
    for store in filled:
        beside = [each for each in launches if each[0].function.path == store.code.function.path]
        if not all(_launches(store, name_of(value), *each) for each in beside or launches):
            return False
    return bool(filled and launches)


def _factors(code: Code, value: n.Expression) -> list[str]:
    match value := unconverted(value, code):
        case n.Binary(operator="*", left=left, right=right):
            return sorted([*_factors(code, left), *_factors(code, right)])
    return [name_of(value)]


def _fills(host: Host, field: str, owner: Type | None) -> list[Store]:
    """The host's stores to a tiling field: to that of one struct, if it can be told."""
    found = [
        (store, slot.struct.name)
        for code in host.codes([field, f"set_{field}"])
        for store in stores(host, code)
        for slot in store.slots
        if store.value and isinstance(slot, TilingField) and slot.name == field
    ]
    own = [store for store, struct in found if owner and struct == owner.name]
    return own or [store for store, _ in found]


def _launches(store: Store, field: str, code: Code, count: n.Expression) -> bool:
    """Whether a launch is of as many cores as a store puts into a field."""
    assert store.value
    count, stored = unconverted(count, code), unconverted(store.value, store.code)
    if any(each.name == field for each in code.fields(count)):
        return True
    name = name_of(count)
    if store.operator or not name or name != name_of(stored):
        return False
    first, last = sorted((count.start, stored.start))
    return code is not store.code or not any(
        isinstance(node, n.Assign) and name_of(node.target) == name and first < node.start < last
        for node in code.nodes
    )
