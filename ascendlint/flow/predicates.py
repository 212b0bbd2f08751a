"""Path conditions: which guards hold, kept up to date through tests and assignments."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_

from ascendlint.flow.assignments import Assignments
from ascendlint.flow.bdd import FALSE, TRUE, Diagrams
from ascendlint.flow.graph import Step, Store, Test
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import CONNECTIVES, Operation, Term, atoms_of, storage_of, without_offset
from ascendlint.project.dtypes import type_test

MAX_ATOMS = 160
MAX_COPIES = 6  # how many assignments a guard is followed back through
MAX_DIAGRAM_WORK = 400_000

Comparison = tuple[int, int, Callable[[int], bool]]  # an atom, its threshold, and its meaning


class Predicates:
    """Each atom is a comparison or a flag. Those that are not tracked may go either way.

    A set of atoms is an integer, with a bit for each.
    """

    def __init__(self, assignments: Assignments) -> None:
        self._assignments = assignments
        self.diagrams = Diagrams(MAX_DIAGRAM_WORK)
        self._atoms: dict[Term, int] = {}
        self._readers: dict[Object, list[Term]] = defaultdict(list)
        # For each atom, those about the same quantity, and how they hang together.
        self._kin: dict[int, tuple[int, int]] = {}
        # For each step, the atoms that it changes, and what they amount to before it.
        self._sources: dict[Step, dict[int, Term]] = {}
        self._sides: dict[Term, tuple[int, int]] = {}

    @property
    def is_full(self) -> bool:
        return len(self._atoms) >= MAX_ATOMS

    def track(
        self,
        condition: Term,
        stores: Callable[[Object], Iterable[Store]] = lambda _: (),
        copies: int = MAX_COPIES,
    ) -> None:
        """Track a condition, and what it would be before each of `stores` to its variables."""
        for atom in atoms_of(condition):
            if atom in self._atoms or self.is_full:
                continue
            whole = storage_of(atom)
            if any(each.name == ANY_ELEMENT for each in whole):
                continue
            self._atoms[atom] = len(self._atoms)
            for each in whole:
                self._readers[each].append(atom)
            for variable in sorted(whole, key=repr) if copies else ():
                for store in stores(variable):
                    self.track(self._assignments.before(store, atom), stores, copies - 1)

    def informers(self, is_wanted: Callable[[Step], bool]) -> list[Step]:
        """The steps that bear on the tracked atoms."""
        assignments, self._sources = self._assignments, {}
        for variable, atoms in self._readers.items():
            changers = (*assignments.stores(variable), *assignments.clobbers(variable))
            for step in filter(is_wanted, changers):
                sources = self._sources.setdefault(step, {})
                for atom in atoms:
                    sources[self._atoms[atom]] = assignments.before(step, atom)
        assumed = (step for atom in self._atoms for step in assignments.assumptions(atom))
        return [*self._sources, *filter(is_wanted, assumed)]

    def needed_at(self, steps: Slice) -> dict[Step, int]:
        """The atoms that a later test may still depend on. Call it when all is tracked."""
        needed = dict.fromkeys(steps.next, 0)
        if not self._atoms:
            return needed
        for quantity, group in self._comparisons().items():
            indexes = [index for index, _, _ in group]
            kin = sum(1 << index for index in indexes), self._consistent(quantity, group)
            self._kin.update(dict.fromkeys(indexes, kin))
        effects = [(step, sides, *self._effect(step)) for step, sides in steps.next.items()]
        growing = True
        while growing:
            growing = False
            for step, sides, now, sources in reversed(effects):
                later = changed = 0
                for each in sides:
                    later |= needed[each]
                for atom, reads in sources:
                    if later & atom:
                        changed, now = changed | atom, now | reads
                now |= later & ~changed
                if now != needed[step]:
                    needed[step], growing = now, True
        return needed

    def _effect(self, step: Step) -> tuple[int, list[tuple[int, int]]]:
        """The atoms that a step tests; and each that it changes, with those it is made of."""
        sources = self._sources.get(step, {}).items()
        tested = self._related(step.condition) if isinstance(step, Test) else 0
        return tested, [(1 << index, self._related(source)) for index, source in sources]

    def _related(self, condition: Term) -> int:
        indexes = (self._atoms[atom] for atom in atoms_of(condition) if atom in self._atoms)
        return reduce(or_, (self._kin[index][0] for index in indexes), 0)

    def assuming(self, condition: Term, needed: int) -> int:
        return self.diagrams.forget(self.sides(condition)[0], self._related(condition) & ~needed)

    def learnt(self, step: Step, side: int, later: int) -> int:
        """What holds after a step, of the atoms that it tests or that are needed later."""
        diagrams = self.diagrams
        known = self.sides(step.condition)[side] if isinstance(step, Test) else TRUE
        for index, source in self._sources.get(step, {}).items():
            if later >> index & 1:  # nothing else is known of it: it was not needed before
                chosen = diagrams.choose(diagrams.variable(index), *self.sides(source))
                known = diagrams.both(known, chosen)
        return known

    def sides(self, condition: Term) -> tuple[int, int]:
        """What is known if a condition holds, and if it does not."""
        if condition not in self._sides:
            self._sides[condition] = self._find_sides(condition)
        return self._sides[condition]

    def _find_sides(self, condition: Term) -> tuple[int, int]:
        diagrams = self.diagrams
        if isinstance(condition, int):
            return (TRUE, FALSE) if condition else (FALSE, TRUE)
        if isinstance(condition, Operation) and condition.symbol in CONNECTIVES:
            holds, fails = zip(*map(self.sides, condition.operands), strict=True)
            if condition.symbol == "!":
                return fails[0], holds[0]
            if condition.symbol == "&&":
                return reduce(diagrams.both, holds), reduce(diagrams.either, fails)
            return reduce(diagrams.either, holds), reduce(diagrams.both, fails)
        if condition not in self._atoms:
            return TRUE, TRUE
        index = self._atoms[condition]
        atom, consistent = diagrams.variable(index), self._kin[index][1]
        return diagrams.both(atom, consistent), diagrams.choose(atom, FALSE, consistent)

    def _comparisons(self) -> dict[Term, list[Comparison]]:
        """The atoms by the quantity that they compare with a constant."""
        groups: dict[Term, list[Comparison]] = defaultdict(list)
        for atom, index in self._atoms.items():
            if isinstance(atom, Operation) and (test := type_test(atom.symbol)):
                groups[Operation(test[0])].append((index, test[1], test[1].__eq__))
                continue
            if not isinstance(atom, Operation) or atom.symbol not in ("<", "=="):
                groups[atom].append((index, 0, (0).__ne__))
                continue
            (left, added), (other, right) = map(without_offset, atom.operands)
            right -= added
            mirrored = left is None or Operation("-", (other, left)) in groups
            if mirrored:
                left, other, right = other, left, -right
            if other is not None:
                left = Operation("-", (left, other))
            below = right.__lt__ if mirrored else right.__gt__
            groups[left].append((index, right, right.__eq__ if atom.symbol == "==" else below))
        return groups

    def _consistent(self, quantity: Term, group: list[Comparison]) -> int:
        """What holds anyway: `n > 64` implies `n >= 64`."""
        diagrams = self.diagrams
        samples = {0} | {threshold + near for _, threshold, _ in group for near in (-1, 0, 1)}
        types = quantity.types if isinstance(quantity, Object) else ()
        if types and all(type.integer and not type.integer.signed for type in types):
            samples = {sample for sample in samples if sample >= 0}
        rule = FALSE
        for sample in sorted(samples):
            case = TRUE
            for index, _, holds in reversed(group):
                atom = diagrams.variable(index)
                case = diagrams.both(atom if holds(sample) else diagrams.negated(atom), case)
            rule = diagrams.either(rule, case)
        return rule
