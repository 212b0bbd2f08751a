"""An asynchronous Matmul call has the wrong target, mode, buffer size or number of fetches.

| Fault | Why | Severity |
|---|---|---|
| `IterateAll<false>` or `IterateBatch<false>` into a `LocalTensor` | On A2 and A3 only the synchronous call copies the result into the tensor. Ascend 950 has an asynchronous form. | error; warning if C is in L1 |
| `WaitIterateAll`, `WaitIterateBatch` or `WaitGetTensorC` in cube-only code | `MatmulImpl` has no such method, and with `ASCENDC_CUBE_ONLY`, `Matmul` is that class. | error; warning in a template that may never be instantiated so |
| A workspace, or the target of `IterateAll<false>`, below singleCoreM x singleCoreN elements | The cube writes all of C there. The stated size is not checked, so whatever follows is overwritten. | warning |
| A local target of `GetTensorC` below baseM x baseN elements | A block does not fit. | warning |
| More `GetTensorC` calls than `Iterate<false>` has blocks | The extra call hangs, or from 14 blocks on reads past the result. | error |
| Fewer | Part of C is lost, and the signals left over let the next product be read early. | warning |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

A product has ceil(M / baseM) x ceil(N / baseN) blocks.

## Limits

Sizes and counts are compared only where both sides are constants, followed through parameters and
variables that are assigned once. M and N come from `SetSingleShape` or `SetTail`, or else from the
`MatmulShapeParams` of the object's configuration. The base sizes come from those too, or from
`GetBasicConfig`. Shapes that the host's tiling decides give no finding.

Of a kernel class that a very large entry instantiates many times, only the first instantiations are
followed, and the class is listed as skipped.

## Bad

```cpp
constexpr MatmulShapeParams SHAPES = {128, 256, 64, 64, 128, 64};
constexpr MatmulConfig CONFIG = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(SHAPES);

__global__ __aicore__ void scores(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType, BiasType, CONFIG> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.SetWorkspace(workspace, 128 * 256);
    mm.template Iterate<false>();
    for (int i = 0; i < 8; ++i) {
        mm.template GetTensorC<false>(block);
    }
}
```

## Good

```cpp
constexpr MatmulShapeParams SHAPES = {128, 256, 64, 64, 128, 64};
constexpr MatmulConfig CONFIG = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(SHAPES);

__global__ __aicore__ void scores(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType, BiasType, CONFIG> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.SetWorkspace(workspace, 128 * 256);
    mm.template Iterate<false>();
    for (int i = 0; i < 4; ++i) {
        mm.template GetTensorC<false>(block);
    }
}
```
"""  # noqa: E501

from collections.abc import Iterator
from math import prod

from msgspec.structs import replace

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow import Call, Object, Protocol, Root, Sight, traces, violations
from ascendlint.flow.constants import Constants
from ascendlint.flow.omissions import any_word
from ascendlint.flow.protocol import no_effect
from ascendlint.flow.reaching import may_run
from ascendlint.flow.size_guards import size_guards
from ascendlint.phrases import counted
from ascendlint.project import Operator
from ascendlint.project.chips import A2
from ascendlint.project.matmul_types import result_of
from ascendlint.project.scope import Type
from ascendlint.project.sdk_classes import MATMUL_INPUTS, is_matmul_client
from ascendlint.project.unit import Unit
from ascendlint.rules._matmul import ALL_WAITS, MAY_BE_ASYNC, is_used_like_matmul, mix_units
from ascendlint.rules._matmul_sizes import (
    ALLOCATIONS,
    BUFFER_CALLS,
    RESHAPES,
    Product,
    Size,
    bytes_of,
    elements_of,
)

RULE = Rule("matmul-async-usage")

_STARTS = ("Iterate", "IterateAll", "IterateBatch")
_SIGNALLED_BLOCKS = 14  # the later blocks have no signal of their own
_BUFFER_CLASSES = ("TQue", "TQueBind", "TBuf", "TSCM")
_L1 = ("TSCM", "A1", "B1")

_METHODS = (*_STARTS, *RESHAPES, *MATMUL_INPUTS, "SetWorkspace", "GetTensorC")
CALLS = Protocol(
    is_type=is_matmul_client,
    is_used_like=is_used_like_matmul,
    readers=dict.fromkeys((*_METHODS, *ALLOCATIONS, *BUFFER_CALLS), no_effect),
    incidental=(*ALLOCATIONS, *BUFFER_CALLS),
    triggers=_STARTS,
    samples=True,
)
WITH_BUFFERS = replace(CALLS, incidental=ALLOCATIONS)
_RESIZES = any_word((*RESHAPES, "SetWorkspace", "GetTensorC"))


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for root in operator.roots_mentioning("|".join(ALL_WAITS)):
        for unit in operator.variants(root, [chip for chip in operator.chips_of(root) if chip.mix]):
            yield from _cube_only_waits(unit)
    for unit in mix_units(operator, f"Iterate(?:All|Batch)?{MAY_BE_ASYNC}"):
        found = traces(unit, CALLS)
        if any(product.shape for product in _products(found)):
            found = traces(unit, WITH_BUFFERS)  # dearer, so only when there is a use for it
        yield from (each for each in found if isinstance(each, Skip))
        for product in _products(found):
            faults = list(_faults(product, unit))
            yield from faults if faults and _may_start(product) else ()


def _faults(product: Product, unit: Unit) -> Iterator[Finding]:
    if product.start.name != "Iterate" and unit.chip is A2:
        yield from _local_target(product)
    if not product.trace.loses(product.matmul):
        yield from _small_buffers(product)
        yield from _wrong_count(product)


def _may_start(product: Product) -> bool:
    root, start = product.root, product.start
    return start in Constants(root.assignments).feasible.steps.next and may_run(root, start)


def _products(found: list[Root | Skip]) -> Iterator[Product]:
    for root in (each for each in found if isinstance(each, Root)):
        for call in root.trace.calls:
            is_async = call.name in _STARTS and root.trace.constant(call.template_argument(0)) == 0
            if (
                is_async
                and call.receiver
                and CALLS.sight_of(call.receiver) in (Sight.TYPE, Sight.USE)
            ):
                yield Product(root, call, call.receiver)


def _cube_only_waits(unit: Unit) -> Iterator[Finding | Skip]:
    defined = any(
        not macro.condition for macro in unit.preprocessed.macros_named("ASCENDC_CUBE_ONLY")
    )
    if not defined and not any(
        "MatmulImpl" in file.code for file in unit.preprocessed.files.values()
    ):
        return

    def is_cube_only(type: Type) -> bool:
        return (type.name == "MatmulImpl" and not type.definition) or (
            defined and is_matmul_client(type)
        )

    protocol = Protocol(
        is_cube_only, start="any", forbids={("any", wait) for wait in ALL_WAITS}, samples=True
    )
    has_entry = any(function.is_entry for function in unit.functions)
    for found in violations(unit, protocol):
        if isinstance(found, Skip):
            yield found
        elif not (has_entry and found.has_unseen_past):  # else it is never instantiated
            yield RULE.finding(
                Severity.WARNING if found.has_unseen_past else found.severity,
                found.act.site.place,
                f"`{found.name}` is cube-only and has no `{found.act.action}`, "
                "so the kernel does not build",
                notes=found.path(),
                help="remove the wait: in cube-only code every Matmul call is synchronous",
                symbol=found.symbol,
                unresolved=found.unresolved,
            )


def _local_target(product: Product) -> Iterator[Finding]:
    start, target = product.start, product.start.argument(0)
    if not isinstance(target, Object):
        return
    maker = product.trace.maker_of(target.base)
    is_local = any(type.name == "LocalTensor" for type in target.base.types)
    if is_local or (maker and maker.name in ALLOCATIONS and _is_on_chip(maker.receiver)):
        in_l1 = any(result_of(type).position in _L1 for type in product.matmul.types)
        yield _finding(
            product,
            Severity.WARNING if in_l1 else Severity.ERROR,
            start,
            f"`{start.name}<false>` writes only to global memory on A2 and A3, "
            "so this local tensor does not get the result",
            f"write to a `GlobalTensor` and copy it after the wait, or call `{start.name}<true>`",
            "target",
        )


def _is_on_chip(buffer: Object | None) -> bool:
    return bool(buffer and any(type.name in _BUFFER_CLASSES for type in buffer.types))


def _small_buffers(product: Product) -> Iterator[Finding]:
    trace, start = product.trace, product.start
    if start.name == "IterateAll":
        yield from _too_small(
            product, start, elements_of(trace, start.argument(0), start), "target"
        )
    if start.name != "Iterate":
        return
    if setter := product.last("SetWorkspace"):
        count = trace.constant(setter.argument(1))
        size = Size(count, setter) if count else elements_of(trace, setter.argument(0), setter)
        yield from _too_small(product, setter, size, "workspace")
    widths = {result_of(type).element_size for type in product.matmul.types}
    if product.base and product.shape and len(widths) == 1 and (width := widths.pop()):
        rows, columns = map(min, product.base, product.shape)
        for fetch in product.fetches():
            size = bytes_of(trace, fetch.argument(0), fetch)
            if size and size.count < rows * columns * width:
                yield _finding(
                    product,
                    Severity.WARNING,
                    fetch,
                    f"this tensor has {size.count} bytes, but a block of {rows} x {columns} "
                    f"takes {rows * columns * width}, so it does not fit",
                    "give the buffer room for baseM x baseN elements of C",
                    "block",
                    Note(size.given_at.site.place, "its size is set here"),
                )


def _too_small(product: Product, at: Call, size: Size | None, what: str) -> Iterator[Finding]:
    if size and product.shape and size.count < (needed := prod(product.shape)):
        rows, columns = product.shape
        yield _finding(
            product,
            Severity.WARNING,
            at,
            f"the {what} has {size.count} elements, but the cube writes {rows} x {columns} = "
            f"{needed} there, over whatever follows",
            f"give the {what} room for singleCoreM x singleCoreN elements",
            what,
            Note(size.given_at.site.place, "its size is set here"),
        )


def _wrong_count(product: Product) -> Iterator[Finding]:
    blocks = product.blocks if product.start.name == "Iterate" else None
    count = product.fetch_count() if blocks else None
    if not blocks or count is None or count == blocks:
        return
    effect = "the rest is lost, and the next product is read too early"
    if count > blocks:
        effect = "the kernel hangs" if blocks < _SIGNALLED_BLOCKS else "it reads past the result"
    yield _finding(
        product,
        Severity.ERROR if count > blocks else Severity.WARNING,
        product.fetches()[-1],
        f"C has {counted(blocks, 'block')}, but the kernel fetches {count}, so {effect}",
        "call `GetTensorC` ceil(M / baseM) x ceil(N / baseN) times",
        "fetches",
    )


def _finding(
    product: Product,
    severity: Severity,
    at: Call,
    message: str,
    help: str,
    about: str,
    *events: Note,
) -> Finding:
    matmul, start = product.matmul, product.start
    notes = [Note(matmul.declared, f"`{matmul.name}` is declared here")] if matmul.declared else []
    if product.reshape and product.shape:
        notes.append(Note(product.reshape.site.place, "the shape of C is set here"))
    notes += [*events, Note(start.site.place, "the product starts here")]
    root, sight = product.root, CALLS.sight_of(matmul) or Sight.USE
    trips = [region.trips for region in at.nesting if region.trips and about == "fetches"]
    if sight is not Sight.TYPE:
        message += ", if the object is a `Matmul`"
    return RULE.finding(
        severity,
        at.site.place,
        message,
        notes=[note for note in notes if note.place != at.site.place],
        help=help,
        symbol=at.site.symbol(f"{at.site.receiver} {about}"),
        unresolved=[
            *sight.unresolved(matmul, at.site.place),
            *root.guesses.steering([start, at]),
            *size_guards(root, Constants(root.assignments), start, trips),
            *(() if about == "target" else root.omissions.bearing_on(at, _RESIZES, matmul, True)),
        ],
    )
