"""A `DataCopy` has a constant length that is no multiple of 32 bytes.

`DataCopy(dst, src, count)` moves whole blocks of 32 bytes, and rounds `count * sizeof(T)` down. The
elements after the last whole block are not copied, and a length below 32 bytes copies nothing. Only
a CPU debug build complains.

The count is followed through constants, variables, members, parameters and template arguments.
`DTYPE_X` stands for each type in the `DataType` lists of the host.

| Severity | When |
|---|---|
| error | The length is unaligned whenever the copy runs. |
| warning | It is unaligned for some of the operator's data types, or for one of the constants that a local variable may hold, as in `last ? 100 : 128`. The copy is in no branch that could test for this. Or a guard compares the count with a run-time value, or chooses between this copy and a `DataCopyPad`. Or it writes to the workspace, and nothing is seen to read that. |
| skipped | The size of the elements is unknown and decides the matter, or a branch may keep the copy from the types for which it is unaligned, or a test of the count's alignment cannot be decided. |
| silent | Counts from the tiling data, branches that constants or earlier guards rule out, a constant local address that is itself unaligned (kernels use it to stop a core), `DataCopyPad`, and `DataCopyParams`, whose lengths are in blocks; host functions, and calls with pointers or registers in place of tensors. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.
The same goes for a count in a variable that a helper out of sight may take by reference,
and for a default under `#ifndef` that a missing header may override.

## Bad

```cpp
constexpr uint32_t COLUMNS = 100;

__aicore__ inline void CopyRow(LocalTensor<half> row, GlobalTensor<half> x)
{
    DataCopy(row, x, COLUMNS);
}
```

## Good

```cpp
constexpr uint32_t COLUMNS = 100;

__aicore__ inline void CopyRow(LocalTensor<half> row, GlobalTensor<half> x)
{
    DataCopyExtParams params{1, COLUMNS * sizeof(half), 0, 0, 0};
    DataCopyPad(row, x, params, DataCopyPadExtParams<half>{false, 0, 0, 0});
}
```
"""  # noqa: E501

from collections.abc import Iterator
from itertools import islice

import msgspec

from ascendlint.fields.code import Code
from ascendlint.fields.copy_lengths import elements
from ascendlint.fields.structs import TilingStructs
from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.flow import Call, Object
from ascendlint.flow.constants import Constants
from ascendlint.flow.reaching import may_run
from ascendlint.flow.resources import resource_roots
from ascendlint.flow.roots import Root
from ascendlint.flow.size_guards import open_guards, size_guards, sources_of
from ascendlint.flow.terms import Term, objects_in
from ascendlint.project import Operator
from ascendlint.project.chips import BLOCK_BYTES
from ascendlint.project.dtypes import DataTypes, chips_sharing, data_types, element_of, size_of
from ascendlint.project.scope import Type
from ascendlint.syntax import nodes as n

RULE = Rule("datacopy-unaligned")

_LARGEST_ELEMENT = 8
_NO_TENSORS = ("RegTensor", "MaskReg", "GM_ADDR")


class _Length(msgspec.Struct, frozen=True):
    count: int
    size: int | None  # of an element
    is_only_one: bool  # the count is the same on every path

    @property
    def is_unaligned(self) -> bool:
        return self.count * (self.size or _LARGEST_ELEMENT) % BLOCK_BYTES != 0


def check(operator: Operator) -> Iterator[Finding | Skip]:
    structs = TilingStructs(operator, ())
    for unit, root in resource_roots(operator, r"DataCopy\b"):
        if isinstance(root, Skip):
            yield root
        else:
            yield from _judge(root, data_types(operator, chips_sharing(operator, unit)), structs)


def _judge(root: Root, builds: list[DataTypes], structs: TilingStructs) -> Iterator[Finding | Skip]:
    copies = list(filter(_is_counted_copy, root.trace.calls))
    readers = list(map(Constants(root.assignments).given, builds)) if copies else []
    for copy in copies:
        lengths = [_length(copy, each, structs) for each in readers]
        if not any(each and (each.is_unaligned or not each.size) for each in lengths):
            continue
        live = [each.feasible for each in readers if copy in each.feasible.steps.next]
        lengths = [_length(copy, each, structs) for each in live]
        faulty = [each for each in lengths if each and each.is_unaligned]
        if faulty and not may_run(root, copy):
            continue
        place = copy.site.place
        unresolved = _unresolved(root, copy, live)
        if faulty and len(faulty) == len(lengths) and faulty[0].is_only_one:
            yield _finding(Severity.ERROR, copy, faulty[0], unresolved)
        elif faulty and not _is_in_branch(copy):
            yield _finding(Severity.WARNING, copy, faulty[0], unresolved)
        elif any(lengths) and (faulty or not all(each.size for each in lengths if each)):
            reason = "whether this `DataCopy` is aligned depends on a type that is not known"
            yield Skip.at(place, reason)


def _is_counted_copy(call: Call) -> bool:
    """Whether it may be the SDK's copy of a number of elements from one tensor to another."""
    if call.name != "DataCopy" or len(call.arguments) != 3 or call.receiver:
        return False
    node, count = call.site.node, call.arguments[2]
    assert isinstance(node, n.Call)
    qualifier = node.callee.name.segments[-2:-1] if isinstance(node.callee, n.Name) else ()
    aliases = call.scope.unit.namespace_aliases
    if any(aliases.get(each.name, (each.name,))[-1] not in ("AscendC", "") for each in qualifier):
        return False
    is_struct = isinstance(count, Object) and any("Params" in type.name for type in count.types)
    if is_struct or isinstance(node.arguments[2], n.Braces):
        return False
    return not any(map(_is_no_tensor, call.arguments[:2], node.arguments))


def _is_no_tensor(term: Term, written: n.Expression) -> bool:
    match written:
        case n.Unary(operator="&") | n.Binary() | n.Literal():
            return True
        case n.Cast(type=type):
            return type.rstrip().endswith("*")
    types = term.types if isinstance(term, Object) else ()
    is_plain = isinstance(written, n.Name)  # `*p` and `p[0]` may be tensors
    return bool(types) and all(
        type.name in _NO_TENSORS or (is_plain and type.pointers and "Tensor" not in type.name)
        for type in types
    )


def _is_in_branch(copy: Call) -> bool:
    return any(not region.is_loop for region in copy.nesting)


def _length(copy: Call, constants: Constants, structs: TilingStructs) -> _Length | None:
    """The first that is unaligned, if it may have several. None: it is fine, or no constant."""
    count = constants.value(copy.arguments[2], copy)
    if count is not None:
        counts = [count]
    else:
        counts = [] if _is_in_branch(copy) else list(constants.choices(copy.arguments[2], copy))
    if not (counts := [each for each in counts if each > 0 and each % BLOCK_BYTES]):
        return None
    sizes = (size_of(element, constants.build) for element in _elements(copy, structs))
    size = next(filter(None, sizes), None)
    if size and any(_traps(tensor, size) for tensor in copy.arguments[:2]):
        return None
    lengths = [_Length(each, size, count is not None) for each in counts]
    return next((each for each in lengths if each.is_unaligned), lengths[0])


def _traps(tensor: Term, size: int) -> bool:
    """At a local address inside a block, the copy stops the core before its length matters."""
    if not isinstance(tensor, Object) or not isinstance(tensor.index, int):
        return False
    is_local = tensor.parent is tensor.base and any(t.name == "LocalTensor" for t in tensor.types)
    return is_local and tensor.index * size % BLOCK_BYTES != 0


def _elements(copy: Call, structs: TilingStructs) -> Iterator[Type]:
    """By the caller's tensors first, as a function's own template parameters are not deduced."""
    site = copy.site
    assert isinstance(site.node, n.Call)
    for tensor in copy.arguments[:2]:
        types = tensor.types if isinstance(tensor, Object) else ()
        if len(types) == 1 and (element := element_of(types[0])):
            yield element
    code = Code(copy.scope.unit, site.body.function, structs, instance=copy.scope)
    for written in site.node.arguments[:2]:
        yield from islice(elements(code, written), 1)


def _finding(
    severity: Severity, copy: Call, length: _Length, unresolved: Iterator[Unresolved]
) -> Finding:
    site, count = copy.site, length.count
    assert isinstance(site.node, n.Call)
    if length.size:
        lost = count * length.size % BLOCK_BYTES // length.size
        fault = f"is {count * length.size} bytes long, and is rounded down to a multiple of 32: "
        fault += "nothing is copied" if lost == count else f"it loses the last {lost}"
    else:
        fault = "is no multiple of 32 bytes for any type: it loses its tail"
    return RULE.finding(
        severity,
        site.place,
        f"this `DataCopy` of {count} element{'s' * (count > 1)} {fault}",
        notes=[Note(caller.place, "called from here") for caller in site.chain[:-1]],
        help="use `DataCopyPad`, or round the count up if both tensors have room for it",
        symbol=site.symbol(site.body.text(site.node.arguments[0])),
        unresolved=unresolved,
    )


def _unresolved(root: Root, copy: Call, builds: list[Constants]) -> Iterator[Unresolved]:
    count = builds[0].value(copy.arguments[2], copy) or 0
    suits_some_type = count * _LARGEST_ELEMENT % BLOCK_BYTES == 0
    yield from size_guards(root, builds[0], copy, copy.arguments[2:], suits_some_type)
    yield from _choices_of_padding(root, copy, builds[0])
    if _is_unread_scratch(root, copy.arguments[0]):
        yield Unresolved(copy.site.place, "nothing is seen to read this part of the workspace")
    yield from root.guesses.steering([copy])
    yield from root.guesses.behind(copy.arguments[2])
    for variable in sorted(objects_in(copy.arguments[2]), key=repr):
        yield from root.omissions.assigning(variable.name)


def _is_unread_scratch(root: Root, target: Term) -> bool:
    if not isinstance(target, Object):
        return False
    tensor, trace = target.base, root.trace
    addresses = [call.argument(0) for call in trace.calls_on(tensor, "SetGlobalBuffer")]
    sources = sources_of(root, addresses)
    if not any("workspace" in repr(each).lower() for each in sources):
        return False
    read = (each for call in trace.calls for each in call.arguments[1:2])
    is_copied = any(isinstance(each, Object) and each.base is tensor for each in read)
    return not is_copied and not trace.calls_on(tensor, "GetValue")


def _choices_of_padding(root: Root, copy: Call, constants: Constants) -> Iterator[Unresolved]:
    """The guards that lead either to this copy or to a padded one beside it."""
    site = copy.site
    pads = [c for c in root.trace.calls if c.name == "DataCopyPad" and c.site.caller is site.caller]
    choices = {test for pad in pads for test in root.guesses.parting(copy, pad)}
    for test in open_guards(root, constants, copy):
        if test.site and test in choices:
            yield Unresolved(test.site.place, "this guard may let only aligned counts through")
