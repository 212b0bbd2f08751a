"""A chain of `TILING_KEY_IS` tests ends in an `else` that the build makes no kernel for.

`TILING_KEY_IS(n)` looks like a run-time test, but it also tells the build what to compile. The
build collects every `n` from the preprocessed kernel and compiles it once for each. An `else` names
no key, so nothing is compiled for it. When the host sets the key that the `else` was meant for, the
launch fails with `BinaryGetFunctionByEntry failed`. A static-shape build compiles the host's key
directly, so the fault can stay hidden until the first dynamic shape.

| Severity | When |
|---|---|
| error | The `else` does work, no built key reaches it, and the host sets one that is not built. |
| error | `else (TILING_KEY_IS(n))`: the `if` is missing, and the kernel does not compile. |
| warning | The `else` does work and no built key can reach it, but no such key is seen. |
| info | The `else` runs, but only for keys that are named outside its chain. |
| info | The `else` holds further `TILING_KEY_IS` tests, and runs for their keys. |
| silent | The `else` is empty, or only returns, prints or asserts. |
| silent | A key of the chain itself can reach it, as after `TILING_KEY_IS(1) && hasBias`. |
| silent | Template keys (`ASCENDC_TPL_*`) are used, or the code is compiled only for CPU tests. |

The `else` must be dead on every chip and in every kernel that compiles it. The host's key counts
only where `tiling-key-unhandled` would call it an error.

Keys count wherever the build finds them: in included headers, in helper functions, in macros that
are expanded, and in bare `TILING_KEY_IS(n);` statements. Keys in an `#if` arm that is never
compiled together with the `else` do not.

Source: Ascend C API reference, `TILING_KEY_IS`, "Constraints".

## Fix

Unsafe, since other kernels are built. An `else` that never runs becomes
`else if (TILING_KEY_IS(n))` if all the keys that the host sets are known, and `n` is the only one
with no kernel. A forgotten `if` is inserted. There is no fix inside a macro.

## Bad

```cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else {  // meant for key 2, which is never built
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

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from ascendlint.edits.key_test import insert_if, name_key
from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.keys.built import KEY_TESTS, Key, Keys, KeyUse, keys_of
from ascendlint.keys.contract import Unbuilt, credible_unbuilt_keys, entry_files
from ascendlint.keys.dispatch import Dispatch, key_tests
from ascendlint.keys.host_keys import Certainty
from ascendlint.project import Operator
from ascendlint.project.bodies import Body
from ascendlint.rules._keys import MAX_LISTED, listed, unbuilt_cause
from ascendlint.source import Place
from ascendlint.syntax import nodes as n

RULE = Rule("tiling-key-else")

_DIAGNOSTIC = re.compile(r"(?i:printf?$|assert$|^trap$|^abort$)|_LOG[DEWI]?(?:$|_)")

Verdicts = dict[Place, Finding | None]  # by the place of an `else`; None: it is fine


def check(operator: Operator) -> Iterator[Finding | Skip]:
    project = operator.project
    skips: set[Skip] = set()

    @cache
    def owner(root: str) -> Operator:
        return operator if root in operator.files else project.operator(project.folder_of(root))

    @cache
    def verdicts_of(root: str) -> list[Verdicts]:
        return [_judge_unit(keys_of(unit), skips) for unit in owner(root).variants(root)]

    roots = operator.roots_mentioning("|".join(KEY_TESTS), r"else\b(?!\s+if\b)")
    for place in sorted({place for root in roots for each in verdicts_of(root) for place in each}):
        everywhere = sorted({*roots, *project.roots_of(place.path)})
        found = [each[place] for root in everywhere for each in verdicts_of(root) if place in each]
        if mildest := min(found, key=_severity):
            is_agreed = all(each and each.fix == mildest.fix for each in found)
            if mildest.severity is Severity.WARNING:
                holding = (r for r in everywhere if any(place in each for each in verdicts_of(r)))
                mildest = _with_launch(mildest, [k for r in holding for k in _unbuilt(owner(r), r)])
            yield mildest if is_agreed else replace(mildest, fix=None)
    yield from sorted(skips)


def _unbuilt(operator: Operator, kernel: str) -> list[Unbuilt]:
    groups = (paths for paths in entry_files(operator) if kernel in paths)
    found = (each for paths in groups for each in credible_unbuilt_keys(operator, paths))
    return [each for each in found if each.kernel.path == kernel and each.key.route.gravity < 2]


def _with_launch(dead: Finding, launches: list[Unbuilt]) -> Finding:
    """An `else` that never runs breaks a launch only if the host sets a key that is not built."""
    dead = replace(dead, cause=unbuilt_cause(launches[0].kernel.path)) if launches else dead
    for each in launches:
        if each.key.certainty is Certainty.SURE and not any(each.unresolved):
            note = Note(each.place, f"the host sets key {each.key.key} here, which is not built")
            return replace(dead, severity=Severity.ERROR, notes=(*dead.notes, note))
    notes = [Note(e.place, f"the host may set key {e.key.key} here") for e in launches[:1]]
    return replace(dead, notes=(*dead.notes, *notes))


def _severity(verdict: Finding | None) -> int:
    return verdict.severity if verdict else 0


def _judge_unit(keys: Keys, skips: set[Skip]) -> Verdicts:
    found: dict[Place, list[Finding | None]] = defaultdict(list)  # one macro may hold several
    for body in keys.bodies():
        if isinstance(body, Skip):
            skips.add(body)
            continue
        for chain in (node for node in n.walk(body.block) if isinstance(node, n.If)):
            for branch in chain.branches:
                if branch.forgot_if:
                    found[_keyword(body, branch)].append(_forgotten_if(body, branch))
            last = chain.branches[-1]
            if last.condition is None and _tests_of(chain) and _does_work(last.body):
                skips.update(keys.unread)
                found[_keyword(body, last)].append(_judge_else(keys, body, chain))
    return {place: max(verdicts, key=_severity) for place, verdicts in found.items()}


def _judge_else(keys: Keys, body: Body, chain: n.If) -> Finding | None:
    if keys.are_templates or keys.unread:
        return None
    last = chain.branches[-1]
    given = keys.conditions_around(body, last)
    builds = keys.builds(given)
    dispatch = Dispatch(keys, builds)
    reaching = {build.key for build in dispatch.reaching(body, last)}
    own = _uses(keys, body, _tests_of(chain))
    # A chain that no key gets to is dead for a reason that lies outside it.
    if not dispatch.reaching(body, chain) or any(use.key in reaching for use in own):
        return None

    if not reaching:
        built = {build.key for build in builds}
        severity = Severity.WARNING
        message = (
            f"this `else` never runs: the kernel is built only for {listed(built)}, "
            "and a launch with any other key fails"
        )
        notes = _notes(reversed(own), built, "is built, and takes this branch")
        tested = {use.key for use in own}
        notes += _notes(keys.uses, built - tested, "is built too, but never gets to the `else`")
        help = "name the key that the `else` is for: `else if (TILING_KEY_IS(key))`"
    elif any(use.key in reaching for use in _uses(keys, body, key_tests(last.body))):
        severity = Severity.INFO
        message = f"this `else` holds further key tests, and runs only for {listed(reaching)}"
        notes = _notes(keys.uses, reaching, "is built because it is named here")
        help = "continue the chain with `else if (TILING_KEY_IS(key))`; no other key gets here"
    else:
        severity = Severity.INFO
        notes = _notes(keys.uses, reaching, "is built because it is named here")
        why = "named outside its chain" if notes else "the default when the build can read no key"
        message = f"this `else` adds no key, and runs only for {listed(reaching)}, {why}"
        help = "name its keys in an `else if (TILING_KEY_IS(key))`, so that they are always built"
    symbol = _symbol(body, _tests_of(chain)[0])
    place = _keyword(body, last)
    fix = None if reaching else name_key(keys, body, last, given)
    return RULE.finding(severity, place, message, notes=notes, help=help, symbol=symbol, fix=fix)


def _forgotten_if(body: Body, branch: n.Branch) -> Finding:
    return RULE.finding(
        Severity.ERROR,
        _keyword(body, branch),
        "`if` is missing between this `else` and its key test, so the kernel does not compile",
        help="write `else if (TILING_KEY_IS(key))`",
        symbol=_symbol(body, branch.condition or branch),
        fix=insert_if(body, branch),
    )


def _does_work(node: n.Node) -> bool:
    match node:
        case n.Call():
            return node.name not in KEY_TESTS and not _DIAGNOSTIC.search(node.name)
        case n.Assign() | n.Declare(value=n.Braces()):
            return True
        case n.Evaluate(expression=n.Name()):  # a macro that is out of sight
            return True
    return any(map(_does_work, n.children(node)))


def _tests_of(chain: n.If) -> list[n.Call]:
    return [test for each in chain.branches if each.condition for test in key_tests(each.condition)]


def _uses(keys: Keys, body: Body, tests: list[n.Call]) -> list[KeyUse]:
    """All that a macro expands to shares one place, so the argument tells its tests apart."""
    wanted = {(body.place(test), body.text(each)) for test in tests for each in test.arguments}
    return [use for use in keys.uses if (use.place, use.argument) in wanted]


def _keyword(body: Body, branch: n.Branch) -> Place:
    return body.place_of(branch.start, branch.start + len("else"))


def _symbol(body: Body, test: n.Node) -> str:
    return f"{body.function.name}:{''.join(body.text(test).split())}"


def _notes(uses: Iterable[KeyUse], keys: set[Key], text: str) -> list[Note]:
    first: dict[Key, Place] = {}
    for use in uses:
        if use.key in keys and len(first) < MAX_LISTED:
            first.setdefault(use.key, use.place)
    return [Note(first[key], f"key {key} {text}") for key in sorted(first, key=first.__getitem__)]
