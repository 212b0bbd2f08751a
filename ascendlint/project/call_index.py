"""Which functions may call which, judged by their words before any is parsed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from ascendlint.closure import closure
from ascendlint.syntax.declarations import Function

if TYPE_CHECKING:
    from ascendlint.project.unit import Unit

_ASSIGNED = re.compile(
    r"\b(\w+)\s*(?:\[[^;]*?\]\s*)?(?:[-+*/%&|^]?=(?!=)|<<=|>>=|\+\+|--)"
    r"|(?:\+\+|--)\s*(?:\w+(?:\.|->))*(\w+)"
)
_VIRTUAL = re.compile(r"virtual\s[^;{}(]*?(\w+)\s*\(")
_OF_ANOTHER = re.compile(r"(?:\.|->(?<!this->)|::)\s*(?:template\s+)?(\w+)")


class CallIndex:
    """Calls by name: more than really happen, never fewer."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._named: dict[str, list[Function]] = defaultdict(list)
        self._callees: dict[Function, list[Function]] = {}
        self._foreign: dict[Function, set[str]] = {}
        self._assigned: dict[Function, frozenset[str]] = {}
        self._assigned_directly: dict[Function, set[str]] = {}
        files = unit.preprocessed.files.values()
        self.virtual = {name for file in files for name in _VIRTUAL.findall(file.code)}
        for function in unit.functions:
            self._named[function.name.lstrip("~")].append(function)  # a class names its destructor

    def defines(self, name: str) -> bool:
        """Whether some function or method of this name has a body."""
        return name in self._named

    def _names_of_others(self, function: Function) -> set[str]:
        """The members that a function uses on objects other than `this`."""
        if function not in self._foreign:
            text = self._unit.text_with_macros(function)
            self._foreign[function] = set(_OF_ANOTHER.findall(text))
        return self._foreign[function]

    def _own(self, function: Function, word: str) -> list[Function]:
        """The methods of a function's own class that a word can only mean."""
        own = [f for f in self._named.get(word, ()) if f.class_name == function.class_name != ""]
        if not own or word in self.virtual or word in self._names_of_others(function):
            return []
        return own

    def callees(self, function: Function) -> list[Function]:
        if function not in self._callees:
            words = sorted(self._unit.words(function) & self._named.keys())
            self._callees[function] = [
                callee
                for word in words
                for callee in self._own(function, word) or self._named[word]
            ]
        return self._callees[function]

    def leading_to(self, words: Collection[str]) -> set[Function]:
        """The functions that use one of the words, themselves or through their calls."""
        return self.callers_of(
            function
            for function in self._unit.functions
            for word in self._unit.words(function).intersection(words)
            if not self._own(function, word)
        )

    def callers_of(self, functions: Iterable[Function]) -> set[Function]:
        """These functions, and all that may call them."""
        return set(closure(functions, self._callers.__getitem__))

    @cached_property
    def _callers(self) -> dict[Function, list[Function]]:
        callers = defaultdict(list)
        for function in self._unit.functions:
            for callee in self.callees(function):
                callers[callee].append(function)
        return callers

    def led_to_by(self, words: Iterable[str]) -> set[Function]:
        """The functions with these names, and all that they may call."""
        named = [function for word in words for function in self._named.get(word, ())]
        return set(closure(named, self.callees))

    def assigned_by(self, function: Function) -> frozenset[str]:
        """The names that a function, or any it may call, assigns."""
        if function not in self._assigned:
            functions = closure([function], self.callees)
            self._assigned[function] = frozenset().union(*map(self._assigned_in, functions))
        return self._assigned[function]

    def _assigned_in(self, function: Function) -> set[str]:
        if function not in self._assigned_directly:
            found = _ASSIGNED.findall(self._unit.text_with_macros(function))
            self._assigned_directly[function] = {before or after for before, after in found}
        return self._assigned_directly[function]
