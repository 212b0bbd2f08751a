"""Which variables may hold the tensors of which queue, and what each step does with them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from ascendlint.flow.assignments import Assignments
from ascendlint.flow.graph import Call, Clobber, Create, Lose, Site, Step, Store
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.terms import Term

TAKES = ("AllocTensor", "DeQue")
GIVES = ("EnQue", "FreeTensor")
_ACCESSES = ("GetValue", "SetValue")

Name = tuple[object, ...]  # the identity of a variable


class Copy(msgspec.Struct, frozen=True):
    """A variable gets the tensor of another; or, with no source, none."""

    target: Name
    source: Name | None


class Overwrite(msgspec.Struct, frozen=True):
    """A variable may have got a value that cannot be followed."""

    target: Name


class Use(msgspec.Struct, frozen=True):
    name: Name
    site: Site


Event = Copy | Overwrite | Use


def is_one_of_many(name: Name) -> bool:
    """Whether a name stands for all the elements of an array."""
    return ANY_ELEMENT in name


class Tensors:
    """What holds on any path through one root."""

    def __init__(self, assignments: Assignments, calls: list[Call]) -> None:
        self._assignments, self._steps = assignments, assignments.steps
        self._stores = self._steps.of_kind(Store)
        results = {s.variable.made_by: s.variable for s in self._stores if s.variable.made_by}
        filled = [*(store.variable for store in self._stores), *_arguments(calls, TAKES)]
        self._arrays = {each.parent for each in filled if each is not each.base}
        self.variable_of: dict[Call, Object] = {}  # what a call fills, or gives back
        for call in calls:
            given = call.argument(0, results.get(call) if call.name in TAKES else None)
            if isinstance(given, Object) and call.name in (*TAKES, *GIVES):
                self.variable_of[call] = self._whole(given)
        self.name_of = {call: each.identity() for call, each in self.variable_of.items()}
        self.sources: dict[Name, set[Call]] = defaultdict(set)  # the calls it may come from
        self.outliving: set[Name] = {  # those that a caller out of sight can reach
            each.identity() for each in self.variable_of.values() if each.outside
        }
        self.in_members: set[Call] = set()  # the calls whose tensor is kept in a member
        self._spread()

    def events(self) -> Iterator[tuple[Step, Name, Event]]:
        """Each with the variable that it is about. Of the uses, only those that follow a free."""
        filled_at: dict[Name | None, int] = {}
        freed_at: dict[Call, int] = {}
        for rank, step in enumerate(self._steps.next):
            if isinstance(step, Call) and (name := self.name_of.get(step)):
                if step.name in TAKES:
                    filled_at[name] = rank
                elif step.name == "FreeTensor":
                    freed_at.update(dict.fromkeys(self.sources.get(name, ()), rank))
            elif isinstance(step, Store) and not step.variable.made_by:
                if (name := self._known(step.variable)) and not step.variable.is_scalar:
                    source = self._name(step.value)
                    is_member = isinstance(step.value, Object) and self._whole(step.value).parent
                    filled_at[name] = rank if is_member else filled_at.get(source, rank)
                    yield step, name, Copy(name, source) if source else Overwrite(name)
            elif isinstance(step, Create) and (name := self._known(step.subject)):
                yield step, name, Copy(name, None)
            for variable, site in _uses_at(step) if freed_at else ():
                if name := self._known(variable):
                    filled = filled_at.get(name, rank)
                    is_late = any(freed_at.get(call, -1) > filled for call in self.sources[name])
                    if is_late and not self._may_change_unseen(self._whole(variable)):
                        yield step, name, Use(name, site)

    def _may_change_unseen(self, variable: Object) -> bool:
        return bool(variable.parent and self._assignments.clobbers(variable))

    def _spread(self) -> None:
        copies: dict[Name, list[Object]] = defaultdict(list)
        for store in self._stores:
            if (source := self._name(store.value)) and not store.variable.is_scalar:
                copies[source].append(self._whole(store.variable))
        for call, first in self.variable_of.items():
            pending = [first] if call.name in TAKES else []
            while pending:
                variable = pending.pop()
                name = variable.identity()
                if call not in self.sources[name]:
                    self.sources[name].add(call)
                    pending += copies.get(name, ())
                    if variable.outside:
                        self.outliving.add(name)
                    if variable.base.parent:
                        self.in_members.add(call)

    def _known(self, variable: Object) -> Name | None:
        name = self._name(variable)
        return name if name in self.sources else None

    def _name(self, term: Term) -> Name | None:
        return self._whole(term).identity() if isinstance(term, Object) else None

    def _whole(self, view: Object) -> Object:
        """`x[offset]` and `x.ReinterpretCast<T>()` are the buffer of `x`."""
        while True:
            maker = view.made_by
            if maker and maker.name == "ReinterpretCast" and maker.receiver:
                view = maker.receiver
            elif view.parent and view is not view.base and view.parent not in self._arrays:
                view = view.parent
            else:
                return view


def _arguments(calls: Iterable[Call], names: tuple[str, ...]) -> Iterator[Object]:
    for call in calls:
        if call.name in names and isinstance(first := call.argument(0), Object):
            yield first


def _uses_at(step: Step) -> Iterator[tuple[Object, Site]]:
    """What an SDK call gets, or a function that is not followed, or is read by element."""
    if isinstance(step, Lose) and step.site and step.site.callee not in ("", *TAKES, *GIVES):
        yield step.subject, step.site
    elif isinstance(step, Clobber) and step.site:
        yield from ((each, step.site) for each in step.owners)
    elif isinstance(step, Call) and step.name in _ACCESSES and step.receiver:
        yield step.receiver, step.site
