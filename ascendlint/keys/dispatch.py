"""Which tiling keys can reach a place in a kernel. What is not known may go either way."""

from functools import cache, partial

from ascendlint.keys.built import KEY_TESTS, KEY_VARIABLE, Key, KeyedBuild, Keys
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.scope import Scope
from ascendlint.syntax import nodes as n
from ascendlint.syntax.conditions import contradict
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.integers import BOOL, ULONG, Integer
from ascendlint.syntax.lower import parse_expression

MAX_CALLERS = 50

Builds = frozenset[KeyedBuild]

_NONE: Builds = frozenset()


def key_tests(root: n.Node) -> list[n.Call]:
    return [node for node in n.walk(root) if isinstance(node, n.Call) and node.name in KEY_TESTS]


def ends_in_return(body: n.Statement) -> bool:
    last = body.statements[-1:] if isinstance(body, n.Block) else [body]
    return any(isinstance(each, n.Return) for each in last)


class Dispatch:
    """Follows some builds of a unit through its branches, early returns and calls."""

    def __init__(self, keys: Keys, builds: Builds) -> None:
        self._keys, self._builds = keys, builds
        self._walks: dict[Function, _Walk | None] = {}

    def reaching(self, body: Body, node: n.Node) -> Builds:
        function = body.function
        if function not in self._walks and len(self._walks) < MAX_CALLERS:
            self._walks[function] = None  # it may call itself
            self._walks[function] = _Walk(self._keys, body, self._entering(function))
        walk = self._walks.get(function)
        return walk.reaching[node] if walk else self._builds

    def _entering(self, function: Function) -> Builds:
        """Callers are matched by name, so they are never too few."""
        if function.is_entry or function.is_fragment:
            return self._builds
        unit = self._keys.unit
        callers = [caller for caller in unit.functions if function.name in unit.words(caller)]
        calling = [self._calling(caller, function.name) for caller in callers]
        return frozenset().union(*calling) if callers else self._builds

    def _calling(self, caller: Function, name: str) -> Builds:
        try:
            body = self._keys.unit.body(caller)
        except Unreadable:
            return self._builds
        sites = [
            self.reaching(body, node)
            for node in n.walk(body.block)
            if isinstance(node, n.Name | n.Member) and node.name.last.name == name
        ]
        return frozenset().union(*sites) if sites else self._builds


class _Walk:
    def __init__(self, keys: Keys, body: Body, entering: Builds) -> None:
        self._keys, self._body, self._entering = keys, body, entering
        self._constant = cache(Scope.around(keys.unit, body.function).value)
        self._symbols = {use.key for use in keys.uses if isinstance(use.key, str)}
        self._decided: dict[str, tuple[Builds, Builds, Builds]] = {}  # asked, holding and failing
        self.reaching: dict[n.Node, Builds] = {}
        self._run(body.block, entering)

    def _run(self, node: n.Node, live: Builds) -> Builds:
        """Gives the builds that may go on to the next statement."""
        self.reaching[node] = live
        if isinstance(node, n.If):
            return self._chain(node, live)
        if isinstance(node, n.Block):
            for statement in node.statements:
                live = self._run(statement, live)
            return live
        for child in n.children(node):
            self._run(child, live)
        if isinstance(node, n.Return | n.Break | n.Continue | n.Goto):
            return live - self._compiling(node, live)
        return self._entering if isinstance(node, n.Label) else live

    def _chain(self, chain: n.If, live: Builds) -> Builds:
        leaving: Builds = frozenset()
        for branch in chain.branches:
            self.reaching[branch] = may = must = live
            if condition := branch.condition:
                self._run(condition, live)
                must, never = self._split(condition, live, self._body.expanded.text)
                may = live - never
            leaving |= self._run(branch.body, may)
            live -= self._compiling(condition or branch, must)
        return leaving | live

    def _compiling(self, node: n.Node, builds: Builds) -> Builds:
        """Those that surely hold the node: an `#if` may cut one branch out of a chain."""
        needed = self._keys.conditions_around(self._body, node)
        return frozenset(build for build in builds if build.conditions.issuperset(needed))

    def _split(self, condition: n.Expression, live: Builds, text: str) -> tuple[Builds, Builds]:
        """The builds in which a condition, parsed from `text`, surely holds, and surely fails."""
        match condition:
            case n.Unary(operator="!", operand=operand):
                return self._split(operand, live, text)[::-1]
            case n.Binary(operator="&&", left=left, right=right):
                holds, fails = self._split(left, live, text)
                also_holds, also_fails = self._split(right, live - fails, text)
                return holds & also_holds, fails | also_fails
            case n.Binary(operator="||", left=left, right=right):
                holds, fails = self._split(left, live, text)
                also_holds, also_fails = self._split(right, live - holds, text)
                return holds | also_holds, fails & also_fails
            case n.BuildCondition(text=test):
                holds = frozenset(build for build in live if test in build.conditions)
                known = {build.conditions for build in live - holds}
                rivals = {each for each in known if contradict({test, *each})}
                fails = frozenset(build for build in live if build.conditions in rivals)
                rest = live - holds - fails
                also_holds, also_fails = self._split(parse_expression(test), rest, test)
                return holds | also_holds, fails | also_fails
        # The condition of each `#elif` repeats all the tests before it.
        test = text[condition.start : condition.end]
        if test not in self._decided or not live <= self._decided[test][0]:
            self._decided[test] = live, *self._decide(condition, live)
        _, holds, fails = self._decided[test]
        return holds & live, fails & live

    def _decide(self, condition: n.Expression, live: Builds) -> tuple[Builds, Builds]:
        if not any(map(_reads_key, n.walk(condition))):
            value = evaluate(condition, lambda _: None)
            return (_NONE, _NONE) if not value else (live, _NONE) if value.value else (_NONE, live)
        keys = {build.key for build in live}
        values = {key: evaluate(condition, partial(self._leaf, key)) for key in keys}
        decided = {build: value.value for build in live if (value := values[build.key])}
        holds = frozenset(filter(decided.get, decided))
        return holds, frozenset(decided) - holds

    def _leaf(self, key: Key, node: n.Expression) -> Integer | None:
        match node:
            case n.Call() if node.name in KEY_TESTS:
                equal = [self._equals(key, argument) for argument in node.arguments]
                return None if None in equal and True not in equal else BOOL(True in equal)
            case n.Name() if node.plain == KEY_VARIABLE and isinstance(key, int):
                return ULONG(key)
        return None

    def _equals(self, key: Key, argument: n.Expression) -> bool | None:
        if isinstance(argument, n.Name) and argument.plain in self._symbols:
            return key == argument.plain
        value = self._constant(argument)
        return None if value is None else isinstance(key, int) and ULONG(key) == ULONG(value.value)


def _reads_key(node: n.Node) -> bool:
    return isinstance(node, n.Name) and node.name.last.name in (KEY_VARIABLE, *KEY_TESTS)
