"""Boolean functions as binary decision diagrams: equal conditions are equal numbers."""

import sys

FALSE, TRUE = 0, 1


class TooComplex(Exception):
    pass


class Diagrams:
    """A set of variables is an integer, with a bit for each."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._nodes = [(sys.maxsize, FALSE, FALSE), (sys.maxsize, TRUE, TRUE)]
        self._supports = [0, 0]  # the variables that each node depends on
        self._unique: dict[tuple[int, int, int], int] = {}
        self._choices: dict[tuple[int, int, int], int] = {}
        self._forgotten: dict[tuple[int, int], int] = {}

    def variable(self, index: int) -> int:
        return self._node(index, FALSE, TRUE)

    def both(self, first: int, second: int) -> int:
        return first if first == second else self.choose(first, second, FALSE)

    def either(self, first: int, second: int) -> int:
        return first if first == second else self.choose(first, TRUE, second)

    def negated(self, function: int) -> int:
        return self.choose(function, FALSE, TRUE)

    def choose(self, test: int, then: int, otherwise: int) -> int:
        if test == TRUE or then == otherwise:
            return then
        if test == FALSE:
            return otherwise
        if then == TRUE and otherwise == FALSE:
            return test
        key = (test, then, otherwise)
        if (chosen := self._choices.get(key)) is None:
            if len(self._choices) > self._limit:
                raise TooComplex
            a, b, c = self._nodes[test], self._nodes[then], self._nodes[otherwise]
            top = min(a[0], b[0], c[0])
            _, test_low, test_high = a if a[0] == top else (top, test, test)
            _, then_low, then_high = b if b[0] == top else (top, then, then)
            _, other_low, other_high = c if c[0] == top else (top, otherwise, otherwise)
            low = self.choose(test_low, then_low, other_low)
            high = self.choose(test_high, then_high, other_high)
            chosen = self._choices[key] = self._node(top, low, high)
        return chosen

    def forget(self, function: int, variables: int) -> int:
        """What still holds when the variables may take any value."""
        variables &= self._supports[function]
        if not variables:
            return function
        if (rest := self._forgotten.get((function, variables))) is None:
            index, low, high = self._nodes[function]
            low, high = self.forget(low, variables), self.forget(high, variables)
            rest = (
                self.either(low, high) if variables >> index & 1 else self._node(index, low, high)
            )
            self._forgotten[function, variables] = rest
        return rest

    def _node(self, index: int, low: int, high: int) -> int:
        if low == high:
            return low
        node = (index, low, high)
        if (number := self._unique.get(node)) is None:
            number = self._unique[node] = len(self._nodes)
            self._nodes.append(node)
            self._supports.append(1 << index | self._supports[low] | self._supports[high])
        return number
