"""Whether a fault needs values that the search chose, and that no real launch may have."""

from collections.abc import Iterator

import msgspec

from ascendlint.model.machine import Run
from ascendlint.model.values import Guess, Input, Setter
from ascendlint.syntax import nodes as n

Turn = tuple[n.Node, int]  # a branch, and the way that it went


class Evidence(msgspec.Struct):
    """What the runs of one search show.

    An assumed value may lead a run to the suspect, and round the loops that hold it: code is there
    to be run. Any other turn that such a value decides has to be shown not to matter.
    """

    has_host: bool  # the launch is set by code that the model does not run
    first: Run | None = None  # that shows the fault
    needed: set[Turn] = set()  # the assumed turns that all such runs take
    is_avoidable: bool = False  # some run passes the suspect with no fault

    def confirms(self, faulty: Run) -> bool:
        turns = set(self._assumed_turns(faulty))
        self.needed = self.needed & turns if self.first else turns
        self.first = self.first or faulty
        return not turns or not (self.needed or self.is_avoidable)

    def passes(self, run: Run) -> None:
        self.is_avoidable |= run.reached and not run.doubt and not run.stopped

    def _assumed_turns(self, run: Run) -> Iterator[Turn]:
        around = {d.node for d in run.decisions if d.toward and isinstance(d.node, n.Loop)}
        for decision in run.decisions:
            leads = bool(decision.toward) or decision.node in around
            inputs = (each.input for each in decision.depends if not isinstance(each, Guess))
            if any(self._is_assumed(each, leads) for each in inputs):
                yield decision.node, decision.outcome

    def _is_assumed(self, input: Input, leads: bool) -> bool:
        if input.setter is Setter.UNSEEN:
            return True
        is_set = input.setter is Setter.BUILD or (input.setter is Setter.HOST and self.has_host)
        return is_set and not leads
