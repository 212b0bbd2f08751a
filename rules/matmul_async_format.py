"""An asynchronous Matmul puts C into VECIN in another format than NZ.

The vendor's guide says that when `Iterate<false>` hands its result to VECIN, the format can only be
NZ. The SDK does not check this, and its own examples use ND there, so the rule is off by default.
Select it by its full name to hold code to the letter of the guide.

| Severity | When |
|---|---|
| warning | `Iterate<false>` is called on a `Matmul` whose C is a `MatmulType` at `TPosition::VECIN`, in a format other than `CubeFormat::NZ`. |
| silent | Synchronous calls, other positions, cube-only code, and a type of C that is out of sight. |

## Bad

```cpp
using CType = MatmulType<TPosition::VECIN, CubeFormat::ND, float>;

__global__ __aicore__ void scores(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.SetWorkspace(scratch);
    mm.template Iterate<false>();
    mm.template GetTensorC<false>(block);
}
```

## Good

```cpp
using CType = MatmulType<TPosition::VECIN, CubeFormat::NZ, float>;

__global__ __aicore__ void scores(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.SetWorkspace(scratch);
    mm.template Iterate<false>();
    mm.template GetTensorC<false>(block);
}
```
"""  # noqa: E501

from collections.abc import Iterator

from ascendlint.finding import Finding, Rule, Severity, Skip
from ascendlint.flow import Protocol, violations
from ascendlint.project import Operator
from ascendlint.project.matmul_types import result_of
from ascendlint.project.scope import Type
from ascendlint.project.sdk_classes import is_matmul_client
from ascendlint.rules._matmul import MAY_BE_ASYNC, mix_units

RULE = Rule("matmul-async-format", default=False)


def _has_plain_vecin_result(type: Type) -> bool:
    if not is_matmul_client(type):
        return False
    result = result_of(type)
    return result.position == "VECIN" and result.format not in ("", "NZ")


PROTOCOL = Protocol(
    is_type=_has_plain_vecin_result,
    start="declared",
    forbids={("declared", "Iterate<false>")},
    samples=True,
    given="ASCEND_IS_AIV",
)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for unit in mix_units(operator, f"Iterate{MAY_BE_ASYNC}"):
        for found in violations(unit, PROTOCOL):
            if isinstance(found, Skip):
                yield found
            elif found.act.certain:
                yield RULE.finding(
                    Severity.WARNING,
                    found.act.site.place,
                    f"`{found.name}` hands C to VECIN asynchronously, "
                    "which is documented only for the NZ format",
                    notes=found.path(),
                    help="give C the format `CubeFormat::NZ`, or iterate synchronously",
                    symbol=found.symbol,
                    unresolved=found.unresolved,
                )
