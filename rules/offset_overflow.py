"""An offset into global memory is multiplied in 32 bits from tiling values.

C++ multiplies two 32-bit values in 32 bits, whatever the result is assigned or added to. Once a
tensor has 2^32 elements, or 2^31 for signed factors, an offset such as `row * columns` wraps, and
the kernel reads or writes the wrong place.

Most operators never get such a tensor, and many are kept from it by their host code, which the rule
does not read. So it is off by default. Select it by its full name to audit an operator that has to
take very large tensors.

| Severity | When |
|---|---|
| warning | A product goes into the address of `SetGlobalBuffer` or the index of a `GlobalTensor`, directly or through variables and arguments. One factor comes from a tiling field, neither is a constant, and it is computed or kept in 32 bits. |
| silent | A factor is widened first; the factors are quotients, such as a total divided by the number of cores; a factor's type is out of sight. |

`GetBlockIdx()` returns `int64_t`, so a product with it is wide until it is put into a 32-bit variable.

## Bad

```cpp
struct RowsTiling {
    uint32_t firstRow;
    uint32_t columns;
};

__global__ __aicore__ void rows(GM_ADDR x, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(RowsTiling, data, tiling);
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + data.firstRow * data.columns);
}
```

## Good

```cpp
struct RowsTiling {
    uint32_t firstRow;
    uint32_t columns;
};

__global__ __aicore__ void rows(GM_ADDR x, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(RowsTiling, data, tiling);
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + static_cast<uint64_t>(data.firstRow) * data.columns);
}
```
"""  # noqa: E501

from collections.abc import Iterator

from ascendlint.fields.host import host_of
from ascendlint.fields.kernel import kernels
from ascendlint.fields.offsets import Product, narrow_products, offsets
from ascendlint.fields.structs import TilingStructs
from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.project import Operator
from ascendlint.source import Place

RULE = Rule("offset-overflow", default=False)

_PATTERNS = ("GlobalTensor", "iling|ILING")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    roots = [p for p in operator.roots_mentioning(*_PATTERNS) if not operator.is_host_only(p)]
    if not roots:
        return
    units = [unit for root in roots for unit in operator.variants(root)]
    structs = TilingStructs(operator, [*host_of(operator).units, *units])
    reported: set[Place] = set()
    for kernel in kernels(operator, structs, *_PATTERNS):
        for code in kernel.to_judge((), r"SetGlobalBuffer|\["):
            if isinstance(code, Skip):
                yield code
                continue
            for offset in offsets(code):
                for product in narrow_products(kernel, code, offset):
                    finding = _finding(product, code.body.place(offset))
                    if finding.place not in reported:
                        reported.add(finding.place)
                        yield finding


def _finding(product: Product, use: Place) -> Finding:
    body, field = product.code.body, product.field
    text = body.text(product.node)
    return RULE.finding(
        Severity.WARNING,
        body.place(product.node),
        f"`{text}` is {'kept' if product.is_narrowed else 'computed'} in 32 bits, "
        "so this offset wraps for a very large tensor",
        notes=[
            Note(use, "it is an offset into global memory here"),
            Note(field.field.place, f"a factor comes from `{field.name}`"),
        ],
        help="cast a factor to `uint64_t` before multiplying, and keep the result in 64 bits",
        symbol=product.code.symbol(text.replace(" ", "")),
    )
