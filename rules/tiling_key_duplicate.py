"""One tiling key is tested twice in a chain or in a condition.

The first test takes the key, so the second never holds. It is usually a copied line whose key was
not changed. The key that was meant is then not built, and its launch fails. Keys are compared by
value, so two macros for one number count too, and so do the arms of an `#if TILING_KEY_VAR` group.
A chain goes on inside its `else`, and after it if all its branches return.

| Severity | When |
|---|---|
| error | No key is left for the later branch, and its code differs from the earlier one's. |
| warning | The same, but the host is seen to set only keys that are built. |
| warning | The later branch has other keys too, or the same code; or one condition repeats a key. |
| silent | The first test has a further condition, as in `TILING_KEY_IS(1) && hasBias`. |
| silent | The tests are in separate chains, or an `#if` arm holds the first but not the second. |

## Bad

```cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else if (TILING_KEY_IS(1)) {
        Scale<float>(x, y, tiling);
    }
}
```

## Good

```cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else if (TILING_KEY_IS(2)) {
        Scale<float>(x, y, tiling);
    }
}
```
"""

from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.keys.arms import OpenArm, key_arms
from ascendlint.keys.built import KEY_TESTS, KEY_VARIABLE, Key, Keys
from ascendlint.keys.dispatch import ends_in_return
from ascendlint.project import Operator
from ascendlint.project.bodies import Body
from ascendlint.rules._keys import keyed_units, launched_keys
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.lower import parse_expression

RULE = Rule("tiling-key-duplicate")


class _Test(msgspec.Struct, frozen=True):
    key: Key | None  # None: an alternative that tests something else
    place: Place
    takes_key: bool  # nothing more is asked
    conditions: frozenset[str]  # of the open `#if` arms around it


class _Branch(msgspec.Struct, frozen=True):
    tests: list[_Test]
    code: str


def check(operator: Operator) -> Iterator[Finding | Skip]:
    found: dict[object, Finding] = {}
    for keys in keyed_units(operator):
        chains = list(_arm_chains(keys))
        for body in keys.bodies():
            if isinstance(body, Skip):
                yield body
            else:
                chains += _if_chains(keys, body)
        for finding in (each for chain in chains for each in _repeats(chain)):
            if finding.severity is Severity.ERROR and _builds_every_launch(operator, keys):
                finding = replace(finding, severity=Severity.WARNING)
            found.setdefault((finding.place, finding.symbol), finding)
    yield from found.values()


def _builds_every_launch(operator: Operator, keys: Keys) -> bool:
    launched = launched_keys(operator, keys)
    return launched is not None and launched <= {build.key for build in keys.builds()}


def _if_chains(keys: Keys, body: Body) -> Iterator[list[_Branch]]:
    def tests(condition: n.Expression) -> Iterator[_Test]:
        for key, node, takes_key in _alternatives(condition):
            yield _Test(key, body.place(node), takes_key, keys.conditions_around(body, node))

    @cache
    def branches(chain: n.If) -> list[_Branch]:
        return [
            _Branch(list(tests(each.condition)), "".join(body.text(each.body).split()))
            for each in chain.branches
            if each.condition
        ]

    # The branches that have failed wherever a statement runs.
    failed: dict[n.Node, list[_Branch]] = {}
    for node in n.walk(body.block):
        before = failed.get(node, [])
        if isinstance(node, n.If):
            yield (chain := before + branches(node))
            failed |= {each.body: chain for each in node.branches if not each.condition}
        for statement in node.statements if isinstance(node, n.Block) else ():
            failed[statement] = before
            if isinstance(statement, n.If) and all(
                ends_in_return(b.body) for b in statement.branches
            ):
                before = before + branches(statement)


def _arm_chains(keys: Keys) -> Iterator[list[_Branch]]:
    groups: dict[object, list[OpenArm]] = {}
    for each in key_arms(keys):
        groups.setdefault(each.arm.group[0], []).append(each)
    for group in groups.values():
        yield [_arm_branch(each) for each in group]


def _arm_branch(found: OpenArm) -> _Branch:
    arm, file = found.arm, found.file
    test = parse_expression(found.test)
    tests = [_Test(key, found.place, takes, frozenset()) for key, _, takes in _alternatives(test)]
    return _Branch(tests, "".join(file.code[arm.start : arm.end].split()))


def _alternatives(node: n.Expression) -> Iterator[tuple[Key | None, n.Expression, bool]]:
    """Each way in which a condition can hold: its key, its test, and whether the key is enough."""
    match node:
        case n.Binary(operator="||"):
            yield from _alternatives(node.left)
            yield from _alternatives(node.right)
        case n.Binary(operator="&&"):
            sides = [list(_alternatives(side)) for side in (node.left, node.right)]
            keyed = max(sides, key=lambda side: all(key is not None for key, _, _ in side))
            yield from ((key, test, False) for key, test, _ in keyed)
        case n.Call() if node.name in KEY_TESTS:
            yield from ((_key(argument), node, True) for argument in node.arguments)
        case n.Binary(operator="==", left=n.Name() as name) if name.plain == KEY_VARIABLE:
            yield _key(node.right), node, True
        case _:
            yield None, node, False


def _key(argument: n.Expression) -> Key | None:
    if value := evaluate(argument, lambda _: None):
        return value.value
    return argument.plain if isinstance(argument, n.Name) else None


def _repeats(chain: list[_Branch]) -> Iterator[Finding]:
    taken: dict[Key | None, list[tuple[_Test, _Branch]]] = {}
    for branch in chain:
        repeats = []
        for test in (each for each in branch.tests if each.key is not None):
            earlier = taken.setdefault(test.key, [])
            if first := next((e for e in earlier if e[0].conditions <= test.conditions), None):
                repeats.append((test, *first))
            elif test.takes_key:
                earlier.append((test, branch))
        for test, first_test, first_branch in repeats:
            is_dead = len(repeats) == len(branch.tests)
            if first_branch is branch:
                message = f"key {test.key} is tested twice in this condition"
            else:
                fate = "never runs" if is_dead else "never runs for it"
                message = f"an earlier branch takes key {test.key}, so this one {fate}"
            yield RULE.finding(
                Severity.ERROR
                if is_dead and first_branch.code != branch.code
                else Severity.WARNING,
                test.place,
                message,
                notes=[Note(first_test.place, f"key {test.key} is first tested here")],
                help="name the key that was meant, so that it is built; or remove the repeat",
                symbol=str(test.key),
            )
