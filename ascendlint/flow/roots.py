"""Where the analysis starts: kernel entries, and code whose caller is out of sight."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.finding import Skip, SkipKind
from ascendlint.flow import calls
from ascendlint.flow.assignments import Assignments
from ascendlint.flow.frame import Context, Frame, Run
from ascendlint.flow.graph import Act, Create, Lose, Step, Test
from ascendlint.flow.guesses import Guesses
from ascendlint.flow.objects import Object
from ascendlint.flow.omissions import Omissions, Wanted, unit_skips
from ascendlint.flow.slicing import Slice
from ascendlint.flow.trace import Trace
from ascendlint.project.host_code import is_host_code
from ascendlint.project.overloads import Callee, inherit_defaults
from ascendlint.project.scope import Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.names import Segment


class Root(msgspec.Struct, dict=True):
    frame: Frame  # its graph is complete
    is_entry: bool
    # The steps visited, by kind of machine.
    work: Counter[type] = msgspec.field(default_factory=Counter)

    @cached_property
    def steps(self) -> Slice:
        graph = self.frame.graph
        whole = Slice(graph.start, attrgetter("next"))
        acting = [step for step in whole.next if type(step) is not Step and type(step) is not Test]
        return whole.keeping([*acting, graph.tail])

    @cached_property
    def assignments(self) -> Assignments:
        return Assignments(self.steps)

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.frame.graph, self.assignments)

    @cached_property
    def omissions(self) -> Omissions:
        return Omissions(self.frame.run, self.steps)

    @cached_property
    def guesses(self) -> Guesses:
        return Guesses(self.frame.run, self.steps, self.trace)

    @cached_property
    def outline(self) -> Slice:
        """Only what happens to the subjects. Each is first solved on this much smaller graph."""
        holders = {each.identity() for subject in self.subjects for each in subject.lineage()}
        kinds: tuple[type[Act | Create | Lose], ...] = Act, Create, Lose
        steps = (step for kind in kinds for step in self.steps.of_kind(kind))
        own = [step for step in steps if step.subject.identity() in holders]
        return self.steps.keeping([*own, self.frame.graph.tail])

    @cached_property
    def subjects(self) -> list[Object]:
        """The objects on which something is done that may be a fault."""
        suspect = self.frame.protocol.suspect_actions
        acts = [act for act in self.frame.graph.acts if act.action in suspect]
        return list({act.subject.identity(): act.subject for act in acts}.values())


def build_roots(context: Context) -> list[Root | Skip]:
    """With a budget of lookups of their own, so that one hard graph blinds no other rule."""
    unit, built = context.unit, list[Root | Skip]()
    spent, unit.all_lookups = unit.all_lookups, 0
    try:
        for root in _roots(context):
            built.append(root)
    except Unanalysable as reason:
        message = f"some of this file's calls are not followed: {reason}"
        built.append(Skip(unit.root, 1, message, SkipKind.LIMIT))
    unit.all_lookups = spent
    return built


def left_out(unit: Unit, roots: Sequence[Root | Skip], is_wanted: Wanted) -> Iterator[Skip]:
    """The code that matters to a rule and that is in none of the graphs."""
    yield from unit_skips(unit, is_wanted)
    for root in roots:
        if isinstance(root, Root) and root.frame.graph.has_lasting_gap:
            yield from root.omissions.skips(is_wanted)


def _roots(context: Context) -> Iterator[Root | Skip]:
    unit = context.unit
    suspects = context.calls.leading_to(context.protocol.suspect_words)
    wanted = [f for f in unit.functions if f in suspects and unit.judges(f.path)]
    # Host code is not judged, but the launch of a template kernel gives it its arguments.
    templates = [f for f in wanted if f.is_entry and "template" in f.head]
    launchers = context.calls.callers_of(templates) if templates else ()
    wanted = [f for f in wanted if f in launchers or not is_host_code(unit, f)]
    for entry in wanted:
        if entry.is_entry:
            yield _build(context, [], [entry])
    while uncalled := _uncalled(context, wanted):
        groups: dict[tuple[object, ...], list[Function]] = defaultdict(list)
        for function in uncalled:
            groups[function.namespace, function.class_name].append(function)
        for functions in groups.values():
            setup, others = _companions(context, functions)
            first = [] if all(map(sets_up, functions)) else list(filter(sets_up, functions))
            choices = [function for function in functions if function not in first]
            yield _build(context, [*setup, *first], [*choices, *others])
    yield from sorted(context.skipped)


def _uncalled(context: Context, wanted: list[Function]) -> list[Function]:
    """Those not reached yet, unless their caller is in sight and this build leaves it out."""
    unit = context.unit
    left = [function for function in wanted if function not in context.reached]
    if not left:
        return []
    ruled_out = context.ruled_out | unit.words_left_out(context.reached)
    dead = context.calls.led_to_by(ruled_out)
    in_use = {definition.name for definition in context.constructed}
    left = [f for f in left if f not in dead and f.class_name not in ruled_out - in_use]
    called = {word for f in left for word in unit.words(f) - {f.name}}
    return [function for function in left if function.name not in called] or left


def _companions(context: Context, roots: list[Function]) -> tuple[list[Function], list[Function]]:
    """What an unseen caller would run first, and what else it may run."""
    first = roots[0]
    scope = Scope.around(context.unit, first)
    beside = [
        function
        for function in context.unit.functions
        if function in context.relevant and not function.is_entry and not function.is_constructor
        if function.class_name == first.class_name
        or any(found.declaration is function for found in scope.member(function.name))
    ]
    called = {word for f in beside for word in context.unit.words(f) - {f.name}}
    taken = set(roots)
    free = [f for f in beside if f.name not in called and f not in taken]
    free = [function for function in free if not is_host_code(context.unit, function)]
    setup = [f for f in free if sets_up(f)]
    return setup, [f for f in free if f not in setup and f not in context.reached]


def sets_up(function: Function) -> bool:
    return function.name.lower().startswith("init")


def _build(context: Context, setup: list[Function], choices: list[Function]) -> Root | Skip:
    """Run the setup in order, then any one of the choices."""
    first = choices[0]
    scope = Scope.around(context.unit, first)
    frame = Frame(Run(context), scope)
    this = None
    if first.class_name:
        types = (Type(first.class_name, scope.definition, inside=scope),) * bool(scope.definition)
        this = Object("this", types, outside=True)

    def enter(function: Function) -> None:
        found = [each for each in scope.member(function.name) if each.declaration is function]
        outer = found[0].scope if found else Scope.around(context.unit, function)
        inherit_defaults(function, outer.lookup([Segment(function.name)]))
        calls.inline(frame, Callee(function, outer.enter(function, None)), this, [], None)

    graph, ends = frame.graph, []
    try:
        for function in setup:
            enter(function)
        for function in choices:
            graph.tail, rest = graph.fork(None if function is not choices[-1] else True)
            enter(function)
            ends.append(graph.tail)
            graph.tail = rest
        graph.join(ends)
    except (Unanalysable, RecursionError) as problem:
        context.reached.update(context.calls.led_to_by(f.name for f in choices), choices)
        reason = problem if isinstance(problem, Unanalysable) else "it is nested too deeply"
        line = context.unit.place(first).line
        message = f"calls from `{first.name}` are not followed: {reason}"
        return Skip(first.path, line, message, SkipKind.LIMIT)
    return Root(frame, first.is_entry)
