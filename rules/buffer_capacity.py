"""The buffers of a kernel add up to more than the chip has.

`TPipe::InitBuffer` rounds a length up to 32 bytes, and takes that much for each buffer of the queue
from the memory of its position. Only a CPU debug build checks the sum. On a device the later
buffers lie outside the memory, and the first access to them faults.

| Chip | UB (`VECIN`, `VECOUT`, `VECCALC`) | L1 (`A1`, `B1`, `C1`) | L0A (`A2`), L0B (`B2`) | L0C (`CO1`) |
|---|---|---|---|---|
| `ascend910b`, `ascend910_93` | 192 KiB | 512 KiB | 64 KiB each | 128 KiB |
| `ascend950` | 248 KiB | 512 KiB | 64 KiB each | 256 KiB |
| `ascend310p`, `ascend910` | 256 KiB | 1024 KiB | 64 KiB each | 256 KiB |
| `ascend310b` | 248 KiB | 1024 KiB | 64 KiB each | 128 KiB |
| `kirinx90` | 118 KiB | 1024 KiB | 64 KiB each | 128 KiB |
| `kirin9030` | 118 KiB | 512 KiB | 64 KiB each | 64 KiB |

On `ascend310p` and `ascend910`, `C1` and `CO2` are in UB and `C2` is in L0C. The bias and fixpipe
tables of the other chips are not judged.

The rule adds the calls that one path runs on one pipe. Exclusive branches, tiling keys and the cube
and vector halves are kept apart, and `Reset`, `Destroy` or a new pipe starts the sum again. A
`TBufPool` counts once, with its own length, unless it shares another pool's memory. Where no caller
is in sight, two methods that set up the same buffer are alternatives.

| Severity | When |
|---|---|
| error | The sum exceeds every chip of `AddConfig` or `--soc`. If the chips are unknown, it exceeds every chip there is. |
| warning | It exceeds only some of those chips, or only when several run-time conditions hold at once, or by a `DTYPE_X` in a branch, or only if an unseen caller runs several functions, or only on the paths that miss a `Reset`. Or a guard compares a length with a run-time value. |
| info | The chips are unknown, and the sum fits some chip but not `ascend910b`. Or the host sets no tiling key that leads there. Or it is between the 118 KiB that the SDK states for a Kirin chip and 128 KiB, which the vendor's own kernels for those chips take. |
| skipped | The sizes could be too much, and the paths are too many to tell apart, or an undecided compile-time guard may keep the data type or the length away. Or a length, a number of buffers or a position is fixed at compile time, but cannot be worked out. Or tensors are placed by address, or by a `LocalMemAllocator`. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.
The same goes for a length in a variable that a helper out of sight may take by reference,
and for a default under `#ifndef` that a missing header may override.

Only constant lengths count, with `sizeof(DTYPE_X)` taken from the `DataType` lists of the host. So
the sum is a lower bound: lengths from the tiling data, Matmul's own buffers and the scratch space
of the high-level APIs come on top. The buffers inside a pool are not added up. A tiling key counts
if the host may set it for any of the chips that compile the same code.

## Bad

```cpp
constexpr uint32_t TILE = 32768;

__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 2> in;
    TQue<TPosition::VECOUT, 2> out;
    pipe.InitBuffer(in, 2, TILE * sizeof(float));
    pipe.InitBuffer(out, 2, TILE * sizeof(float));
}
```

## Good

```cpp
constexpr uint32_t TILE = 8192;

__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 2> in;
    TQue<TPosition::VECOUT, 2> out;
    pipe.InitBuffer(in, 2, TILE * sizeof(float));
    pipe.InitBuffer(out, 2, TILE * sizeof(float));
}
```
"""  # noqa: E501

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, SkipKind, Unresolved
from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.capacity import may_be_reset, overflows, run_together, total
from ascendlint.flow.claims import Claim, claims_of, uncounted
from ascendlint.flow.constants import Constants
from ascendlint.flow.omissions import any_word
from ascendlint.flow.resources import PIPE_RESETS, resource_roots
from ascendlint.flow.roots import Root
from ascendlint.flow.size_guards import size_guards
from ascendlint.keys.host_keys import host_keys, settable_keys
from ascendlint.project import Operator
from ascendlint.project.bodies import Unreadable
from ascendlint.project.chips import A2, CHIPS, Chip
from ascendlint.project.dtypes import DataTypes, chips_sharing, data_types
from ascendlint.project.unit import Unit
from ascendlint.rules._instances import static_guards
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

RULE = Rule("buffer-capacity")

_MAX_KEYS = 64
_ALLOCATOR = "LocalMemAllocator"
# A cheap filter: the first argument is a name, where a function that returns a tensor has a type.
_PLACING = rf"{_ALLOCATOR}|LocalTensor\s*<[^;(){{}}]*>\s*\w*\s*[({{]\s*[\w:]+\s*,"


def check(operator: Operator) -> Iterator[Finding | Skip]:
    worst: dict[str, Finding] = {}
    for unit, root in resource_roots(operator, r"InitBuf"):
        for found in [root] if isinstance(root, Skip) else _judge(operator, unit, root):
            if isinstance(found, Skip):
                yield found
            elif worst.setdefault(found.symbol, found).severity < found.severity:
                worst[found.symbol] = found
    yield from worst.values()
    yield from _placed_by_hand(operator)


def _placed_by_hand(operator: Operator) -> Iterator[Skip]:
    """Tensors that are given a position and an address take memory without a pipe."""
    for path in operator.roots_mentioning(_PLACING):
        for unit in () if operator.is_host_only(path) else operator.variants(path):
            places = (place for function in unit.functions for place in _placings(unit, function))
            if first := next(places, None):
                yield Skip.at(first, "tensors that are placed without a `TPipe` are not added up")


def _placings(unit: Unit, function: Function) -> Iterator[Place]:
    if unit.words(function).isdisjoint(("LocalTensor", _ALLOCATOR)):
        return
    try:
        body = unit.body(function)
    except Unreadable:
        return  # it is listed with the file's parse problems
    for node in n.walk(body.block):
        match node:
            case n.Declare(type=type, dimensions=(), value=n.Braces(items=[_, _, _])):
                if "LocalTensor" in type:
                    yield body.place(node)
            case n.Call(name="LocalTensor", arguments=[_, _, _]):
                yield body.place(node)
            case n.Declare(type=type) if _ALLOCATOR in type:
                yield body.place(node)


def _judge(operator: Operator, unit: Unit, root: Root) -> Iterator[Finding | Skip]:
    targets, constants = operator.chips_of(unit.root), Constants(root.assignments)
    builds = {chip: _builds(operator, unit, [chip]) for chip in chips_sharing(operator, unit)}
    for build in _builds(operator, unit, list(builds)):
        chips = [chip for chip, own in builds.items() if build in own]
        if targets is CHIPS:  # the operator does not say what it is for
            chips = [A2] if A2 in chips else [_largest(chips, "UB")]
        typed = constants.given(build)
        for found in _judge_build(root, typed, chips, targets):
            if isinstance(found, Skip):
                yield found
                continue
            finding, last = found
            if not _is_launched(operator, unit, chips, typed, last):
                message = f"{finding.message}, though the host sets no tiling key that leads here"
                finding = replace(finding, severity=Severity.INFO, message=message)
            yield finding


def _builds(operator: Operator, unit: Unit, chips: Sequence[Chip]) -> list[DataTypes]:
    """An operator may list hundreds, of which the kernel tells few apart."""
    builds, files = data_types(operator, chips), unit.preprocessed.files.values()
    macros = {macro for build in builds for macro in build}
    used = {macro for macro in macros if any(file.mentions(rf"{macro}\b") for file in files)}
    distinct = (tuple(pair for pair in build.items() if pair[0] in used) for build in builds)
    return list(map(dict, dict.fromkeys(distinct)))


def _is_launched(
    operator: Operator, unit: Unit, chips: Sequence[Chip], constants: Constants, claim: Claim
) -> bool:
    """By the keys that the host names, and then by the dearer search for those that it can set."""

    def leads_there(keys: Collection[int | None]) -> bool:
        is_unknown = not 0 < len(keys) <= _MAX_KEYS
        return is_unknown or any(key is None or constants.reaches(claim.call, key) for key in keys)

    named = {each.key for each in host_keys(operator, unit.root)}
    return leads_there(named) and leads_there(
        settable_keys(operator, unit.root, chips, constants.build) or ()
    )


def _largest(chips: Sequence[Chip], memory: str) -> Chip:
    return max(chips, key=lambda chip: chip.capacity(memory))


def _judge_build(
    root: Root, constants: Constants, chips: Sequence[Chip], targets: Sequence[Chip]
) -> Iterator[tuple[Finding, Claim] | Skip]:
    claims = list(claims_of(root, constants, chips))
    yield from uncounted(root, constants, chips)
    for memory in sorted({claim.memory for claim in claims}):
        smallest = min(chips, key=lambda chip: chip.capacity(memory))
        if total(claim for claim in claims if claim.memory == memory) <= smallest.capacity(memory):
            continue
        live = [c for c in claims_of(root, constants.feasible, chips) if c.memory == memory]
        try:
            yield from _overflows(root, constants.feasible, live, memory, smallest, targets)
        except TooComplex:
            place = live[0].call.site.place
            yield Skip.at(place, f"too many paths claim {memory} to add them up", SkipKind.LIMIT)


def _overflows(
    root: Root,
    constants: Constants,
    claims: list[Claim],
    memory: str,
    smallest: Chip,
    targets: Sequence[Chip],
) -> Iterator[tuple[Finding, Claim] | Skip]:
    largest, are_known = _largest(targets, memory), targets is not CHIPS
    # From the gravest down. A path is reported only for the highest mark that it passes.
    marks = {largest.limit(memory): largest}
    marks.setdefault(smallest.limit(memory), smallest)
    marks.setdefault(smallest.capacity(memory), smallest)
    found: list[tuple[Chip, list[Claim]]] = []
    for mark, chip in marks.items():
        reported = {claim for _, path in found for claim in path}
        paths = overflows(root, claims, mark)
        found += [(chip, path) for path in paths if path[-1] not in reported]
    for chip, path in found:
        # A branch may be there to keep this data type away.
        in_doubt = [claim.call.site for claim in path if claim.is_typed and claim.regions]
        if any(static_guards(each.body, each.node) for site in in_doubt for each in site.chain):
            place = path[-1].call.site.place
            yield Skip.at(place, "it overflows for a type that may not get here")
            continue
        if total(path) <= chip.limit(memory):
            severity = Severity.INFO
        elif chip is largest:
            is_sure = run_together(path) and not in_doubt and not may_be_reset(root, path)
            severity = Severity.ERROR if is_sure else Severity.WARNING
        else:
            severity = Severity.WARNING if are_known else Severity.INFO
        owner = "the largest chip" if chip is largest and not are_known else chip.socs[0]
        unresolved = _unresolved(root, constants, path, chip.capacity(memory))
        yield _finding(severity, path, chip, owner, unresolved), path[-1]


def _unresolved(
    root: Root, constants: Constants, path: list[Claim], capacity: int
) -> Iterator[Unresolved]:
    """A guess about some of the claims does not matter if the others are too much already."""
    sure = [claim for claim in path if not any(_guesses(root, constants, [claim]))]
    yield from () if total(sure) > capacity else _guesses(root, constants, path)
    yield from root.omissions.between(path[0].call, path[-1].call, any_word(PIPE_RESETS))


def _guesses(root: Root, constants: Constants, claims: list[Claim]) -> Iterator[Unresolved]:
    yield from root.guesses.steering([claim.call for claim in claims])
    for claim in claims:
        yield from size_guards(
            root, constants, claim.call, claim.call.arguments[1:], claim.is_typed
        )
        for argument in claim.call.arguments[1:]:
            yield from root.guesses.behind(argument)


def _finding(
    severity: Severity, path: list[Claim], chip: Chip, owner: str, unresolved: Iterator[Unresolved]
) -> Finding:
    last = path[-1]
    site, memory = last.call.site, last.memory
    return RULE.finding(
        severity,
        site.place,
        f"with `{last.name}`, the buffers take {total(path):,} bytes of {memory}, "
        f"and {owner} has {chip.capacity(memory):,}",
        notes=[
            Note(
                claim.call.site.place,
                f"`{claim.name}` takes {claim.count} x {claim.length:,} bytes",
            )
            for claim in path[:-1]
        ],
        help="make the tiles smaller, use one buffer a queue, or share memory through a `TBufPool`",
        symbol=site.symbol(last.name),
        unresolved=unresolved,
    )
