"""What the lowering of one unit, and of one call in it, keeps track of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.finding import Skip, Unresolved
from ascendlint.flow.graph import Act, Gap, Graph, Region, Site, Step
from ascendlint.flow.objects import Object
from ascendlint.flow.protocol import Protocol
from ascendlint.flow.terms import Term
from ascendlint.project.bodies import Body
from ascendlint.project.scope import Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class, Function

MAX_REPEATS = 2_000  # of one call or class in a graph; more means that they multiply at each level


class Context:
    """Shared by all the graphs of one unit and one protocol."""

    def __init__(self, unit: Unit, protocol: Protocol, evidence: Collection[str] = ()) -> None:
        self.unit, self.protocol = unit, protocol
        self.calls = unit.calls
        self.relevant = self.calls.leading_to({*protocol.words, *evidence})
        self.has_destructors = any(each.name.startswith("~") for each in self.relevant)
        self.acting_classes = {  # by their constructors or destructors
            each.class_name for each in self.relevant if each.name.lstrip("~") == each.class_name
        }
        self.reached: set[Function] = set()
        self.skipped: set[Skip] = set()
        self.constructed: set[Class] = set()
        self._holders: dict[Class, bool] = {}
        self.dead_code: set[n.Node] = set()  # branches that some call of this build does not take
        self.ruled_out: set[str] = set()  # the words in those
        self.followed: set[str] = set()  # the names of objects that took part in an action
        self.relevant_meanwhile = self.calls.leading_to(protocol.interludes)  # see `Run.dealings`

    def follow(self, other: Object) -> None:
        if other.base.name not in self.followed:
            self.followed.add(other.base.name)
            self.relevant_meanwhile |= self.calls.leading_to([other.base.name])

    def holds_subject(self, whole: Object) -> bool:
        """Whether an object is one that the protocol is about, or has a member that is."""
        acted_on = not self.protocol.words.isdisjoint(whole.uses)
        return acted_on or any(map(self._holds_subject, whole.types))

    def _holds_subject(self, type: Type) -> bool:
        if self.protocol.governs(type) or not type.definition or not type.inside:
            return self.protocol.governs(type)
        if type.definition not in self._holders:
            self._holders[type.definition] = False  # a class may point to itself
            fields = [t for f in type.definition.fields for t in type.inside.types(f.type)]
            parts = (*type.inside.bases, *fields)
            self._holders[type.definition] = any(map(self._holds_subject, parts))
        return self._holders[type.definition]


class Activation(msgspec.Struct):
    """A call that is being inlined. A recursive call of it is a loop back to its start."""

    function: Function
    parameters: list[Object]
    start: Step = msgspec.field(default_factory=Step)
    resumes: list[Step] = []  # where its recursive calls return to


class Run(msgspec.Struct):
    """The graph of one root, while it is built."""

    context: Context
    graph: Graph = msgspec.field(default_factory=Graph)
    globals: dict[object, Object] = {}
    region: object = None  # stands for the innermost branch or loop body
    nesting: tuple[Region, ...] = ()
    dealings: list[Act] = []  # acts `about` something, still in scope
    calls: dict[object, Activation] = {}
    active: list[object] = []  # lambdas and classes being entered
    results_end_loop: bool = False  # whether a call's result may be what ends the innermost loop
    constructed: set[Class] = set()
    inlined: set[Function] = set()
    closures: dict[Gap, Closure] = {}  # each lambda, by the gap that it may leave
    defaults: dict[Object, Term] = {}  # of the root's own parameters
    repeats: Counter[object] = msgspec.field(default_factory=Counter)

    def count(self, what: object, name: str) -> None:
        self.repeats[what] += 1
        if self.repeats[what] > MAX_REPEATS:
            raise Unanalysable(f"`{name}` is reached more often than the limit of {MAX_REPEATS:,}")

    @contextmanager
    def ending_loop(self, may: bool) -> Iterator[None]:
        outer, self.results_end_loop = self.results_end_loop, may
        yield
        self.results_end_loop = outer

    @contextmanager
    def branch(self, certain: bool = False, is_loop: bool = False) -> Iterator[Region]:
        outer, inner = (self.region, self.nesting), Region(is_loop)
        if not certain:
            self.region, self.nesting = inner, (*self.nesting, inner)
        yield inner
        if not certain:
            self.region, self.nesting = outer


class Closure(msgspec.Struct):
    """A lambda, and the frame whose variables it sees."""

    code: n.Lambda
    frame: Frame
    has_run: bool = False
    is_wrapped: bool = False  # an object of some class holds it
    escapes: bool = False  # into a member, a global or code that is not followed

    @property
    def assigned(self) -> set[str]:
        """The names of the variables and members that it assigns."""
        targets = (node.target for node in n.walk(self.code) if isinstance(node, n.Assign))
        return {each.name.last.name for each in targets if isinstance(each, n.Name | n.Member)}

    @property
    def is_followed(self) -> bool:
        """Whether the graph has every call of it."""
        return not self.escapes and (self.has_run or not self.is_wrapped)


class Frame(msgspec.Struct, dict=True):
    run: Run
    scope: Scope
    body: Body | None = None  # None while a constant or a default value is read
    caller: Site | None = None
    this: Object | None = None
    locals: dict[str, Term] = {}
    outer_locals: dict[str, Term] = {}  # as the innermost block began
    source: str = ""  # with no body, the text that is read

    def __post_init__(self) -> None:
        self.graph, self.protocol = self.run.graph, self.run.context.protocol

    def local_of_block(self, name: str) -> Term:
        """What the innermost block itself has declared under a name."""
        local = self.locals.get(name)
        return None if local is self.outer_locals.get(name) else local

    def site(self, node: n.Node) -> Site | None:
        return Site(self.body, node, self.caller) if self.body else self.caller

    def guess(self, node: n.Node, reason: str) -> Unresolved:
        if site := self.site(node):
            return Unresolved(site.place, reason)
        scope = self.scope  # of a constant that the root itself reads
        file = scope.unit.preprocessed.files[scope.path]
        return Unresolved(file.place(scope.offset, scope.offset + 1), reason)

    def tracks(self, subject: Object) -> bool:
        """Whether an object is, or may hold, one that the protocol is about."""
        return any(type.definition or self.protocol.governs(type) for type in subject.types) or (
            not self.protocol.words.isdisjoint(subject.uses)
        )

    def rule_out(self, node: n.Node) -> None:
        context = self.run.context
        if self.body and node not in context.dead_code:
            context.dead_code.add(node)
            context.ruled_out |= context.unit.words_in(self.body.text(node))
