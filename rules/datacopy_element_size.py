"""The length of a copy is computed from the size of another type than its tensors hold.

The `blockLen` of a `DataCopyPad` is in bytes, and that of a `DataCopy` in blocks of 32 bytes.
Neither looks at the type of the tensors. With the `sizeof` of a wider type, the copy runs past the
data, and overwrites what follows it. With a narrower one, the rest of the data is left out.

The length is followed through `DataCopyExtParams` and `DataCopyParams`, whether they are filled by
braces or member by member, and through variables, members and arguments. The two types are compared
in each instantiation of the kernel, and `DTYPE_X` stands for each type in the `DataType` lists of
the host.

| Severity | When |
|---|---|
| warning | The sizes differ in some instantiation, or one type is a template parameter that nothing in sight binds. |
| skipped | The types may differ, but a size is unknown, a compile-time guard of the copy is undecided, or the function tests what the type is. |
| silent | Types of one size; conversions such as `n * sizeof(U) / sizeof(T)`; a constant factor that makes up the difference; tensors of `uint8_t`, which are raw bytes; the type before a `ReinterpretCast`; the size of a struct; a length that is right on some path. |

A copy may mean to move the bytes of another type, so this is never an error. That is common enough in
real kernels, as are instantiations that no build uses, that the rule is off by default.

## Bad

```cpp
template <typename T, typename Index>
__aicore__ inline void CopyOut(GlobalTensor<Index> y, LocalTensor<Index> found, uint32_t count)
{
    DataCopyExtParams params{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    DataCopyPad(y, found, params);
}
```

## Good

```cpp
template <typename T, typename Index>
__aicore__ inline void CopyOut(GlobalTensor<Index> y, LocalTensor<Index> found, uint32_t count)
{
    DataCopyExtParams params{1, static_cast<uint32_t>(count * sizeof(Index)), 0, 0, 0};
    DataCopyPad(y, found, params);
}
```
"""  # noqa: E501

from collections.abc import Iterator
from enum import IntEnum, auto

from ascendlint.fields.code import Code
from ascendlint.fields.copy_lengths import Size, held_types, scales
from ascendlint.fields.kernel import Kernel, kernels
from ascendlint.fields.structs import TilingStructs
from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.project import Operator
from ascendlint.project.dtypes import DataTypes, chips_sharing, data_types, size_of
from ascendlint.project.scope import Scope, Type
from ascendlint.project.sdk_classes import GLOBAL_COPIES
from ascendlint.rules._instances import TESTS_TYPES, instances, static_guards
from ascendlint.syntax import nodes as n
from ascendlint.syntax.text import words

RULE = Rule("datacopy-element-size", default=False)


class _Fit(IntEnum):
    SAME = auto()
    UNKNOWN = auto()
    OPEN = auto()  # a template parameter is not bound
    DIFFERENT = auto()


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for kernel in kernels(operator, TilingStructs(operator, ()), "sizeof", "DataCopy"):
        builds = data_types(operator, chips_sharing(operator, kernel.unit))
        for code in kernel.to_judge(GLOBAL_COPIES):
            if isinstance(code, Skip):
                yield code
                continue
            for copy in code.calls:
                if copy.name in GLOBAL_COPIES and len(copy.arguments) >= 3:
                    yield from _judge(kernel, code, copy, builds)


def _judge(
    kernel: Kernel, code: Code, copy: n.Call, builds: list[DataTypes]
) -> Iterator[Finding | Skip]:
    sizes = [] if code.declarations(copy.callee) else scales(kernel, code, copy)
    fit = _fit(code, copy, sizes, {})
    if fit is _Fit.SAME:
        return
    if bound := instances(code, copy):
        fit = max(_guarded_fit(each, copy, sizes, build) for each in bound for build in builds)
    elif fit is _Fit.OPEN or static_guards(code.body, copy):
        fit = _Fit.UNKNOWN
    place, named = code.body.place(copy), sizes[0].node.operand
    if fit is _Fit.UNKNOWN or (fit is not _Fit.SAME and _is_provided_for(code, copy, named)):
        reason = f"whether `sizeof({named})` suits this copy depends on the build"
        yield Skip.at(place, reason)
    elif fit is not _Fit.SAME:
        yield _finding(code, copy, sizes[0], fit)


def _is_provided_for(code: Code, copy: n.Call, type: str) -> bool:
    """A function that asks what a type is may well move it as words of another."""
    tests = (
        code.body.text(b.condition) for b in code.nodes if isinstance(b, n.Branch) and b.condition
    )
    is_generic = code.scope.binding(type)[0] or any(t.is_open for t in held_types(code, copy))
    return is_generic and any(TESTS_TYPES.search(test) and type in words(test) for test in tests)


def _guarded_fit(code: Code, copy: n.Call, sizes: list[Size], build: DataTypes) -> _Fit:
    fit = _fit(code, copy, sizes, build)
    is_fixed = not any(size.type and size.type.is_open for size in sizes)
    if fit is _Fit.OPEN and is_fixed and _is_left_to_callers(code, copy):
        return _Fit.UNKNOWN
    guards = static_guards(code.body, copy) if fit > _Fit.UNKNOWN else []
    return _Fit.UNKNOWN if None in map(code.constant, guards) else fit


def _is_left_to_callers(code: Code, copy: n.Call) -> bool:
    """Whether the tensors' type is deduced at calls that are in sight. It may always be right."""
    unit, function = code.unit, code.function
    outside = Scope.around(unit, function)
    is_own = not any(outside.binding(each.name.strip("<>"))[0] for each in held_types(code, copy))
    return is_own and any(function.name in unit.words(other) for other in unit.functions)


def _fit(code: Code, copy: n.Call, sizes: list[Size], build: DataTypes) -> _Fit:
    """The best that any of the lengths does, against any type that the tensors have."""
    held = list(held_types(code, copy)) if sizes else []
    fits = (_compare(size, _type_in(code, size), each, build) for size in sizes for each in held)
    return min(fits, default=_Fit.SAME)


def _type_in(code: Code, size: Size) -> Type | None:
    """Another class's or function's template parameters mean nothing here."""
    home, function = size.source.code.function, code.function
    if home is function or (home.class_name and home.class_name == function.class_name):
        return code.scope.type(size.node.operand)
    return size.type if size.type and not size.type.is_open else None


def _compare(size: Size, named: Type | None, held: Type, build: DataTypes) -> _Fit:
    if not named or named.definition or named.pointers or held.name in (named.name, "uint8_t"):
        return _Fit.SAME
    one, other = size_of(named, build), size_of(held, build)
    if one and other:
        ratio = max(one, other) // min(one, other)
        return _Fit.SAME if ratio == 1 or ratio in size.ratios else _Fit.DIFFERENT
    if not one and not named.is_open and not named.name.startswith("DTYPE_"):
        return _Fit.SAME  # a variable, or a struct that is out of sight
    return _Fit.OPEN if named.is_open or held.is_open else _Fit.UNKNOWN


def _finding(code: Code, copy: n.Call, size: Size, fit: _Fit) -> Finding:
    source = size.source
    held = next(held_types(code, copy))
    name, target = held.name.strip("<>"), code.body.text(copy.arguments[0])
    use = Note(code.body.place(copy), f"the copy is of `{name}`")
    place = source.code.body.place(size.node) if source.node else use.place
    return RULE.finding(
        Severity.WARNING,
        use.place,
        f"the length of this copy is computed with `sizeof({size.node.operand})`, but its tensors "
        f"hold `{name}`: it moves too much or too little"
        + (" when the sizes differ" if fit is _Fit.OPEN else ""),
        notes=[Note(place, "the length is computed here")],
        help=f"use `sizeof({name})`",
        symbol=code.symbol(target),
    )
