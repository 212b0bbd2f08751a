"""Path conditions: which guards hold, kept up to date through tests and assignments."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce

from ascendlint.flow.bdd import FALSE, TRUE, Diagrams
from ascendlint.flow.graph import Assume, Clobber, Step, Store, Test
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import Operation, Term, storage_of, substitute, without_offset
from ascendlint.project.dtypes import type_test

MAX_ATOMS = 160
MAX_COPIES = 6  # how many assignments a guard is followed back through
MAX_DIAGRAM_WORK = 400_000

_CONNECTIVES = ("!", "&&", "||")

Comparison = tuple[int, int, Callable[[int], bool]]  # an atom, its threshold, and its meaning


class Predicates:
    """Each atom is a comparison or a flag. Those that are not tracked may go either way."""

    def __init__(self, stores: Mapping[Object, Sequence[Store]]) -> None:
        self.diagrams = Diagrams(MAX_DIAGRAM_WORK)
        self._stores = stores
        self._atoms: dict[Term, int] = {}
        self._readers: dict[Object, set[Term]] = defaultdict(set)
        # For each atom, those about the same quantity, and how they hang together.
        self._kin: dict[int, tuple[frozenset[int], int]] = {}
        self._sources: dict[Step, dict[int, Term]] = {}

    @property
    def is_full(self) -> bool:
        return len(self._atoms) >= MAX_ATOMS

    def track(self, condition: Term, copies: int = MAX_COPIES) -> None:
        """Track a condition, and what it would be before each assignment to its variables."""
        for atom in atoms_of(condition):
            whole = storage_of(atom)
            indexed = any(each.name == ANY_ELEMENT for each in whole)
            if atom in self._atoms or self.is_full or indexed:
                continue
            self._atoms[atom] = len(self._atoms)
            for each in whole:
                self._readers[each].add(atom)
            for variable in sorted(whole, key=repr) if copies else ():
                for store in self._stores.get(variable, ()):
                    self.track(_before(store, atom), copies - 1)

    def is_informed_by(self, step: Step) -> bool:
        if isinstance(step, Assume):
            return any(atom in self._atoms for atom in atoms_of(step.condition))
        return bool(self._changed(step))

    def _changed(self, step: Step) -> set[Term]:
        if isinstance(step, Store):
            return self._readers.get(step.variable, set())
        if isinstance(step, Clobber):
            return {a for each, atoms in self._readers.items() if step.changes(each) for a in atoms}
        return set()

    def needed_at(self, steps: Slice) -> dict[Step, frozenset[int]]:
        """The atoms that a later test may still depend on. Call it when all is tracked."""
        for quantity, group in self._comparisons().items():
            kin = frozenset(index for index, _, _ in group), self._consistent(quantity, group)
            self._kin.update(dict.fromkeys(kin[0], kin))
        for step in steps.next:
            changed = self._changed(step)
            self._sources[step] = {self._atoms[atom]: _before(step, atom) for atom in changed}
        needed: dict[Step, frozenset[int]] = dict.fromkeys(steps.next, frozenset())
        growing = bool(self._atoms)
        while growing:
            growing = False
            for step, following in reversed(steps.next.items()):
                later, sources = (
                    frozenset().union(*map(needed.__getitem__, following)),
                    self._sources[step],
                )
                reads = [step.condition] if isinstance(step, Test) else []
                reads += [source for index, source in sources.items() if index in later]
                now = later.difference(sources).union(*map(self._related, reads))
                growing |= now != needed[step]
                needed[step] = now
        return needed

    def _related(self, condition: Term) -> frozenset[int]:
        indexes = [self._atoms[atom] for atom in atoms_of(condition) if atom in self._atoms]
        return frozenset().union(*(self._kin[index][0] for index in indexes))

    def assuming(self, condition: Term, needed: frozenset[int]) -> int:
        return self.diagrams.forget(self.sides(condition)[0], self._related(condition) - needed)

    def across(
        self, step: Step, side: int, known: int, needed: frozenset[int], later: frozenset[int]
    ) -> int:
        """What is known after a step, of the atoms that are needed later."""
        diagrams, sources = self.diagrams, self._sources[step]
        if isinstance(step, Test):
            known = diagrams.both(known, self.sides(step.condition)[side])
        for index in later.intersection(sources):
            chosen = diagrams.choose(diagrams.variable(index), *self.sides(sources[index]))
            known = diagrams.both(known, chosen)  # nothing is known of `index`: it was not needed
        return diagrams.forget(known, needed - later)

    def sides(self, condition: Term) -> tuple[int, int]:
        """What is known if a condition holds, and if it does not."""
        diagrams = self.diagrams
        if isinstance(condition, int):
            return (TRUE, FALSE) if condition else (FALSE, TRUE)
        if isinstance(condition, Operation) and condition.symbol in _CONNECTIVES:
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


def _before(step: Step, atom: Term) -> Term:
    """What an atom that a step changes amounts to before that step."""
    if not isinstance(step, Store) or step.variable in storage_of(step.value):
        return None
    return substitute(atom, step.variable, step.value)


def atoms_of(condition: Term) -> Iterator[Term]:
    if isinstance(condition, Operation) and condition.symbol in _CONNECTIVES:
        for operand in condition.operands:
            yield from atoms_of(operand)
    elif isinstance(condition, Operation | Object):
        yield condition
