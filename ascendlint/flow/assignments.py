"""The steps of a graph that can change a variable, or settle a guard."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from ascendlint.flow.graph import Assume, Clobber, Step, Store
from ascendlint.flow.objects import Object
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import Term, atoms_of, storage_of, substitute
from ascendlint.syntax.declarations import Function


class Assignments:
    def __init__(self, steps: Slice) -> None:
        self.steps = steps
        self._clobbers: dict[Object, list[Clobber]] = {}
        self._before: dict[tuple[Store, Term], Term] = {}

    def stores(self, variable: Object) -> Sequence[Store]:
        return self._stores.get(variable, ())

    def assumptions(self, atom: Term) -> Sequence[Assume]:
        return self._assumptions.get(atom, ())

    def clobbers(self, variable: Object) -> Sequence[Clobber]:
        """The calls that are not inlined, and may assign a member or a global."""
        if not variable.parent and not variable.outside:
            return ()
        if variable not in self._clobbers:
            lineage = list(variable.lineage())
            names = [each.name.rpartition("::")[2] for each in lineage]
            self._clobbers[variable] = [
                call
                for owner in ([None] if lineage[-1].outside else lineage[1:])
                for function, calls in self._passed_over.get(owner, {}).items()
                if not calls[0].assigned_by(function).isdisjoint(names)
                for call in calls
            ]
        return self._clobbers[variable]

    def before(self, step: Step, atom: Term) -> Term:
        """What an atom that a step changes amounts to before that step."""
        if not isinstance(step, Store):
            return None
        if (step, atom) not in self._before:  # each object of a graph asks about the same guards
            is_update = step.variable in storage_of(step.value)
            earlier = None if is_update else substitute(atom, step.variable, step.value)
            self._before[step, atom] = earlier
        return self._before[step, atom]

    @cached_property
    def _stores(self) -> Mapping[Object, list[Store]]:
        stores = defaultdict(list)
        for store in self.steps.of_kind(Store):
            stores[store.variable].append(store)
        return stores

    @cached_property
    def _assumptions(self) -> Mapping[Term, list[Assume]]:
        assumptions = defaultdict(list)
        for assumption in self.steps.of_kind(Assume):
            for atom in atoms_of(assumption.condition):
                assumptions[atom].append(assumption)
        return assumptions

    @cached_property
    def _passed_over(self) -> Mapping[Object | None, Mapping[Function, list[Clobber]]]:
        """By each object that they get, and under None all of them."""
        calls: dict[Object | None, dict[Function, list[Clobber]]] = defaultdict(dict)
        for call in self.steps.of_kind(Clobber):
            for owner in (None, *call.owners):
                calls[owner].setdefault(call.function, []).append(call)
        return calls
