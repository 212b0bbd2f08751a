"""For some key, the kernel reads another struct than the host registers or fills.

Tiling data reaches the kernel as raw bytes, and nothing checks the type that they are read as.
`GET_TILING_DATA` always gives the default struct, even under a key that has its own.
`GET_TILING_DATA_WITH_STRUCT`, `GET_TILING_DATA_MEMBER` and a cast trust the type that they name.
A handwritten mirror of a macro struct goes wrong by order, type or length, and at a nested struct,
which the host starts at a multiple of 8 and rounds up to one.

A key gets its struct from `REGISTER_TILING_DATA_CLASS(Op_<key>, ...)`,
`REGISTER_TILING_FOR_TILINGKEY` or `ASCENDC_TPL_TILING_STRUCT_SEL`, or else has the default. The
build gives the host a buffer of the largest registered struct and 8 bytes more, and
`GetTilingData<T>()` is null for a larger one. What the host really sends is the struct of a
`SaveToBuffer` or a `GetTilingData<T>`, in a macro too, or the one that the raw buffer is cast to or
copied from. Host code counts only for its own operator, and that of `archNN` only for that chip.

| Severity | When |
|---|---|
| error | A field that the kernel uses is misread, whichever struct the host fills for the key. |
| warning | The key is registered with another struct, so the fields or the size are wrong. |
| warning | A plain struct that is read is over 8 bytes larger than any that is registered. |
| info | Another struct is read, where the key has the default and no key has what is read. |
| silent | The registration serves the same key in the kernel of another chip or data type. |
| silent | The layouts agree on every field that is used: a base class, a faithful mirror. |

A filled struct goes with the keys that are set in its block, or in its function or file if no other
struct is filled there. Otherwise it may go with any key. If the host also touches the raw buffer
with no known type, even for a log, only the registrations are compared. Types that are out of sight
or depend on a template parameter are not compared, nor are the fields of the SDK's structs. Plain
keys are followed one call away from their tests, and template keys through the `if` statements of
the entry.

An error becomes a warning if the host is not seen to set the key, if struct and key share only a
file, if the build decides whether the read is compiled, or if the struct is handed on and another
one has a field of the same name.

## Bad

```cpp
struct Small { uint32_t length; };
struct Large { uint64_t rows; uint64_t columns; };

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Small);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", Large);
    if (TILING_KEY_IS(2)) {
        GET_TILING_DATA(data, tiling);
        Run(x, data.length);
    }
}
```

## Good

```cpp
struct Small { uint32_t length; };
struct Large { uint64_t rows; uint64_t columns; };

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Small);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", Large);
    if (TILING_KEY_IS(2)) {
        GET_TILING_DATA_WITH_STRUCT(Large, data, tiling);
        Run(x, data.rows * data.columns);
    }
}
```
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.layout.exchanges import Exchange, Named, exchanges
from ascendlint.layout.misreads import Misread, first_misread
from ascendlint.layout.wording import in_bytes
from ascendlint.project import Operator
from ascendlint.source import Place

RULE = Rule("tiling-struct-mismatch", compares_sides=True)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    worst: dict[tuple[str, str], Finding] = {}  # many keys, chips and branches share one mistake
    too_large: dict[Place, list[Exchange]] = defaultdict(list)  # by registration
    for exchange in exchanges(operator):
        if isinstance(exchange, Skip):
            yield exchange
            continue
        if found := _against_fills(exchange) or _against_registration(exchange):
            key = found.place.path, found.symbol
            worst[key] = max(worst.get(key, found), found, key=lambda finding: finding.severity)
        if (not found or found.severity is Severity.INFO) and _exceeds_capacity(exchange):
            place = exchange.registered[0].place if exchange.registered else exchange.place
            too_large[place].append(exchange)
    yield from worst.values()
    yield from (_too_small(place, reads) for place, reads in too_large.items())


def _misread(exchange: Exchange, options: Sequence[Named], names_matter: bool) -> Misread | None:
    """How the first of the structs is misread, if they all are."""
    for is_used in exchange.is_surely_used, exchange.is_used:
        found = [first_misread(exchange.read, e.struct, is_used, names_matter) for e in options]
        if found and all(found):
            return found[0]
    return None


def _against_fills(exchange: Exchange) -> Finding | None:
    bound = {each.struct.place for each in exchange.registered}
    filled = sorted(exchange.filled, key=lambda each: each.struct.place not in bound)
    misread = _misread(exchange, filled, exchange.is_known_to_host)
    if not misread:
        return None
    sent = filled[0]
    other = "another " * (sent.struct.name == exchange.read.name)
    notes = [Note(sent.place, f"the host fills `{sent.struct.name}` here")]
    notes += [_registered_here(exchange)] if exchange.is_own and exchange.registered else []
    guesses = [*exchange.unresolved, *exchange.unresolved_fills]
    if not exchange.is_surely_used(misread.read.path):
        reason = f"`{misread.read.name}` is known to be used by its name only"
        guesses.append(Unresolved(misread.read.field.place, reason))
    return RULE.finding(
        Severity.ERROR,
        exchange.place,
        f"{_reads(exchange)}, but the host fills {other}`{sent.struct.name}`: {misread.account}",
        notes=[*notes, *_fields(misread)],
        help=_help(exchange, sent),
        symbol=_symbol(exchange, sent),
        unresolved=guesses,
    )


def _against_registration(exchange: Exchange) -> Finding | None:
    names_matter = exchange.is_known_to_host or exchange.is_keyed or exchange.by_default
    misread = _misread(exchange, exchange.registered, names_matter)
    if not misread:
        return None
    sent, read = exchange.registered[0], exchange.read
    fate, help = f"if the host fills that, {misread.account}", _help(exchange, sent)
    notes = [_registered_here(exchange), *_fields(misread)]
    if exchange.filled and all(each.struct.place == read.place for each in exchange.filled):
        if read.size is None or sent.struct.size in (None, read.size):
            return None
        fate = f"the build sizes the data as {in_bytes(sent.struct.size or 0)}, not {read.size}"
        help = f"register `{read.name}` for this key"
        notes[1:] = [Note(exchange.filled[0].place, f"the host fills `{read.name}` here")]
    is_registered_by_key = exchange.is_own or exchange.is_keyed
    return RULE.finding(
        Severity.WARNING if is_registered_by_key else Severity.INFO,
        exchange.place,
        f"{_reads(exchange)}, but is registered with `{sent.struct.name}`: {fate}",
        notes=notes,
        help=help,
        symbol=_symbol(exchange, sent),
    )


def _exceeds_capacity(exchange: Exchange) -> bool:
    """The host may send a smaller struct that has every field that is used."""
    capacity = exchange.capacity
    if capacity is None or (exchange.read.size or 0) <= capacity:
        return False
    return not exchange.filled or any((e.struct.size or 0) > capacity for e in exchange.filled)


def _too_small(registration: Place, reads: Sequence[Exchange]) -> Finding:
    largest = max(reads, key=lambda each: (not each.unresolved, each.read.size))
    read = largest.read
    sizes = {each.place: f"this reads {in_bytes(each.read.size or 0)}" for each in reads}
    return RULE.finding(
        Severity.WARNING,
        registration,
        f"{_reads(largest)}, which takes {in_bytes(read.size or 0)}, but the registered structs "
        f"give the tiling buffer only {largest.capacity}: a launch that is sized by them fails",
        notes=[Note(place, message) for place, message in sizes.items()],
        help=f"bind `{read.name}` to its keys, or make the largest struct the default",
        symbol="the buffer is too small",
        unresolved=largest.unresolved,
    )


def _reads(exchange: Exchange) -> str:
    default = "the default " * exchange.by_default
    return f"{exchange.key or 'the kernel'} reads {default}`{exchange.read.name}`"


def _symbol(exchange: Exchange, sent: Named) -> str:
    return f"{exchange.function}: {exchange.read.name} for {sent.struct.name}"


def _help(exchange: Exchange, sent: Named) -> str:
    if sent.struct.name == exchange.read.name or not exchange.is_known_to_host:
        return "let host and kernel share one definition, or make the two layouts the same"
    reading = f"GET_TILING_DATA_WITH_STRUCT({sent.struct.name}, ...)"
    return f"read it with `{reading}`, or fill and register `{exchange.read.name}` for this key"


def _registered_here(exchange: Exchange) -> Note:
    first = exchange.registered[0]
    how = f"for {exchange.key}" if exchange.is_own else "as the default"
    return Note(first.place, f"`{first.struct.name}` is registered {how} here")


def _fields(misread: Misread) -> Iterator[Note]:
    yield Note(misread.read.field.place, "the kernel reads this field")
    if misread.sent:
        yield Note(misread.sent.field.place, "the host writes this one")
