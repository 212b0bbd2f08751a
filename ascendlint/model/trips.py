"""When a few trips of a loop stand for any number of them.

A loop that an input ends can run without bound. A few trips are enough if all that steers them is
counters that move by one, compared with constants or with inputs, and if the trips come to repeat.
"""

from collections.abc import Hashable, Mapping
from itertools import pairwise

import msgspec

from ascendlint.model.values import Dependences, Guess, Input, Number, Tangle, Threshold
from ascendlint.syntax import nodes as n

_TRIPS_TRIED = 3  # how often a comparison with a counter may ask for one more trip
_LONGEST_WARM_UP = 10  # trips before they must repeat
_LONGEST_DRIFT = 64  # no queue has more buffers


class OpenLoop(msgspec.Struct):
    started: int  # the step
    bound: Input | None = None
    last: int = 0  # the value of the bound that would make this trip the last
    marks: list[int] = []  # where each trip starts in the trace
    states: list[Hashable] = []  # of the core, as each trip starts
    distances: dict[n.Node, list[int]] = {}


class Trips:
    def __init__(self, inputs: Mapping[Input, int]) -> None:
        self._inputs = inputs
        self._trace: list[tuple[n.Node, int]] = []
        self.loops: list[OpenLoop] = []

    def record(self, node: n.Node, value: int) -> None:
        if self.loops:
            self._trace.append((node, value))

    def start_trip(self, test: Dependences) -> None:
        loop = self.loops[-1]
        loop.marks.append(len(self._trace))
        bounds = [each for each in test if not isinstance(each, Guess)]
        if loop.bound is None and bounds:
            loop.bound = min((each.input for each in bounds), key=lambda each: each.name)
        known = [e.value for e in bounds if isinstance(e, Threshold) and e.input == loop.bound]
        loop.last = max(known, default=loop.last + 1)

    def drift(self, test: Dependences) -> Dependences:
        """Asks for a longer innermost loop while each trip leaves the core in a new state."""
        states = self.loops[-1].states
        if len(states) < 2 or states[-1] in states[-3:-1]:
            return frozenset()
        bounds = {each.input for each in test if not isinstance(each, Guess)}
        values = {each: self._inputs[each] for each in bounds & self._inputs.keys()}
        longer: set[Threshold | Tangle] = set()
        if len(states) <= _LONGEST_DRIFT:
            longer.update(Threshold(each, 2 * value) for each, value in values.items())
        for each, value in values.items():
            is_open = len(states) > _LONGEST_WARM_UP or Tangle(each) in test
            longer.add(Tangle(each) if is_open else Threshold(each, value + 1))
        return frozenset(longer)

    def finish(self) -> Dependences:
        """Ends the innermost loop, and asks for a longer one if its trips did not repeat."""
        loop = self.loops.pop()
        marks = [*loop.marks[-4:], len(self._trace)]
        trips = [self._trace[start:end] for start, end in pairwise(marks)]
        repeats = any(trip in trips[index + 1 : index + 3] for index, trip in enumerate(trips))
        if not loop.bound or loop.bound.domain or repeats or len(trips) < 4:
            return frozenset()
        if len(loop.marks) > _LONGEST_WARM_UP:
            return frozenset({Tangle(loop.bound)})
        return frozenset({Threshold(loop.bound, self._inputs[loop.bound] + 1)})

    def stored(self, node: n.Node, value: Number, born: int, step: int | None) -> Number:
        """A value that is assigned to a variable. `step` is given if it comes from the old one."""
        bounds = {loop.bound for loop in self.loops if loop.bound and born < loop.started}
        if not bounds:
            return value
        if step is None:
            if not (value.counts or value.input or any(type(d) is Tangle for d in value.depends)):
                self.record(node, value.value)
            return value
        bound = next(iter(bounds))
        if (
            abs(step) == 1
            and len(bounds) == 1
            and not bound.domain
            and value.counts in (None, bound)
        ):
            return Number(
                value.integer, value.depends, value.input, value.sign, value.origin, bound
            )
        return Number(value.integer, value.tangled | set(map(Tangle, bounds)))

    def compared(self, node: n.Node, left: Number, right: Number, result: Number) -> Number:
        """A comparison in which a counter takes part."""
        counter, other = (left, right) if left.counts else (right, left)
        bound, distance = counter.counts, abs(left.value - right.value)
        loop = next((each for each in reversed(self.loops) if each.bound == bound), None)
        if bound is None or other.counts not in (None, bound):
            return result.also(left.tangled | right.tangled)
        earlier = loop.distances.setdefault(node, []) if loop else []
        against_input = bool(counter.input or other.input)
        is_near = len(earlier) < _TRIPS_TRIED or (not against_input and distance < earlier[-1])
        earlier.append(distance)
        if not is_near:
            tangles = {each for each in result.depends if isinstance(each, Tangle)}
            return Number(result.integer, left.depends | right.depends | tangles)
        if against_input and loop:
            return result
        if against_input:  # after the loop, the counter stands for the bound
            return result.also(left.tangled | right.tangled)
        now = loop.last if loop else self._inputs[bound]
        targets = (now + distance, now + distance + 1, *(() if loop else (now - distance,)))
        return result.also(frozenset(Threshold(bound, target) for target in targets))
