"""Whether the guards on the way let a step run at all."""

import msgspec

from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.graph import Step
from ascendlint.flow.roots import Root
from ascendlint.flow.slicing import Slice
from ascendlint.flow.states import Solution

MAX_STEPS_TO_CLEAR = 2_500  # behind more steps, guards are not followed just to lift a doubt


class _Reaching(msgspec.Struct, frozen=True):
    """A machine with one state."""

    goal: Step
    first: bool = True

    def concerns(self, step: Step) -> bool:
        return step is self.goal

    def is_judged_at(self, step: Step) -> bool:
        return step is self.goal

    def moved(self, state: bool, step: Step) -> list[bool]:
        return [state]


def is_reached(root: Root, step: Step, outline: Slice) -> bool:
    """Raises `TooComplex` if too many guards bear on it."""
    solution = Solution(root, _Reaching(step), outline)
    return all(solution.before.get(step) for _ in solution.refinements(True))


def may_run(root: Root, step: Step, outline: Slice | None = None) -> bool:
    try:
        return is_reached(root, step, outline or root.steps)
    except TooComplex:
        return True
