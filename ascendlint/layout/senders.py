"""Which of a host's fills go with a kernel, and with each of its keys."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ascendlint.keys.host_keys import host_keys
from ascendlint.keys.template_requests import REQUEST, requests_in
from ascendlint.layout.fills import Fill, Fills, block_around
from ascendlint.layout.sides import kernels_of
from ascendlint.opdef.host_roles import HostRoles
from ascendlint.project import Operator
from ascendlint.project.chips import Chip, chip_of_folder
from ascendlint.source import Place

KeyPattern = tuple[frozenset[int] | None, ...]  # a plain key has one part; None is any value

_NO_KEY: KeyPattern = (frozenset({0}),)
_ARCH = re.compile(r"arch\d+")


class Sent(NamedTuple):
    fills: Sequence[Fill]
    guesses: Sequence[str] = ()  # why they may not go with the key


class _Near(NamedTuple):
    fills: Sequence[Fill]
    is_sure: bool


class Senders:
    def __init__(self, operator: Operator, fills: Fills) -> None:
        self._operator, self._fills = operator, fills
        self._setters: dict[tuple[str, bool], list[tuple[KeyPattern, _Near]]] = {}
        self._served: dict[str, list[Fill]] = {}

    def sent_with(self, kernel: str, key: KeyPattern | None, is_template: bool) -> Sent:
        """All but those seen to go with other keys. None for a key that other code must set."""
        own = self._serving(kernel)
        is_one_struct = len({fill.spelling for fill in own}) < 2
        if key is None or not own:
            return Sent(own if is_one_struct else [])
        if (kernel, is_template) not in self._setters:
            setters = self._requests if is_template else self._plain_keys(kernel)
            self._setters[kernel, is_template] = [
                (pattern, self._beside(at, own))
                for pattern, at in setters
                if self._is_for_chip(at.path, kernel)
            ]
        paired = self._setters[kernel, is_template]
        matching = [(pattern, near) for pattern, near in paired if _overlap(pattern, key)]
        guesses = []
        is_set = any(any(pattern) for pattern, _ in matching) if paired else _overlap(_NO_KEY, key)
        if not is_set:
            guesses.append("the host is not seen to set this key")
        if is_one_struct:
            return Sent(own if matching or not paired else [], guesses)
        wanted = {fill for _, near in matching for fill in near.fills or own}
        others = {fill for _, near in paired for fill in near.fills} - wanted
        if others and not all(near.is_sure for _, near in matching):
            guesses.append("the struct is paired with the key only since one file has both")
        return Sent([fill for fill in own if matching and fill not in others], guesses)

    def _serving(self, kernel: str) -> list[Fill]:
        """The fills of the host code for a kernel's operator and chips."""
        if kernel not in self._served:
            found = [fill for fill in self._fills.all if self._is_for_chip(fill.place.path, kernel)]
            own_chips = {self._chip_of(path) for path in self._operator.host_files}
            has_own_host = own_chips.issuperset(self._operator.chips_of(kernel))
            if has_own_host and not any(self._chip_of(fill.place.path) for fill in found):
                found = []  # the chip's own host fills it through code that is out of sight
            self._served[kernel] = [fill for fill in found if self._is_for_operator(fill, kernel)]
        return self._served[kernel]

    def _chip_of(self, path: str) -> Chip | None:
        """By an `archNN` in its folder or its name."""
        named = _ARCH.search(os.path.relpath(path, self._operator.project.folder_of(path)))
        return chip_of_folder(named[0]) if named else None

    def _is_for_chip(self, path: str, kernel: str) -> bool:
        return self._chip_of(path) in (None, *self._operator.chips_of(kernel))

    def _is_for_operator(self, fill: Fill, kernel: str) -> bool:
        operator, path = self._operator, fill.place.path
        if len({definition.type for definition in operator.definitions}) < 2:
            return path == kernel or path not in kernels_of(operator)
        function = operator.project.file(path).function_at(fill.offset)
        served = self._roles.served_by(function) if function else []
        return not served or any(each.type in served for each in operator.definitions_of(kernel))

    @cached_property
    def _roles(self) -> HostRoles:
        return HostRoles(self._operator)

    def _plain_keys(self, kernel: str) -> list[tuple[KeyPattern, Place]]:
        return [
            ((None if each.key is None else frozenset({each.key}),), each.place)
            for each in host_keys(self._operator, kernel)
        ]

    @cached_property
    def _requests(self) -> list[tuple[KeyPattern, Place]]:
        operator = self._operator
        roots = (root for root in operator.roots_mentioning(REQUEST) if root in self._fills.paths)
        return [
            (tuple(map(_numbers, request.values)), request.call.place)
            for root in roots
            for request in requests_in(operator.unit(root, None))
        ]

    def _beside(self, setter: Place, fills: Sequence[Fill]) -> _Near:
        """The fills on the way to a key, or those of the one struct in its function or file."""
        file = self._operator.project.file(setter.path)
        offset = file.source.offset(setter.line, setter.column)
        function = file.function_at(offset)
        stem = os.path.splitext(setter.path)[0]
        in_file = [fill for fill in fills if os.path.splitext(fill.place.path)[0] == stem]
        here = [fill for fill in in_file if fill.place.path == setter.path]
        in_function = [
            fill for fill in here if function and file.function_at(fill.offset) is function
        ]
        blocks = {fill: block_around(file.bare, fill.offset) for fill in in_function}
        if starts := [block.start for block in blocks.values() if offset in block]:
            return _Near([f for f, block in blocks.items() if block.start == max(starts)], True)
        near = in_function or in_file
        if len({fill.spelling for fill in near}) != 1:
            return _Near((), True)
        # A tiling class sets its key in one method, and saves its struct in another.
        users = (self._operator.project.file(f.place.path).function_at(f.offset) for f in near)
        classes = {each.class_name if each else "" for each in (function, *users)}
        return _Near(near, bool(in_function) or (len(classes) == 1 and "" not in classes))


def _numbers(values: frozenset[int | None]) -> frozenset[int] | None:
    known = frozenset(value for value in values if value is not None)
    return known if known == values else None


def _overlap(one: KeyPattern, other: KeyPattern) -> bool:
    return all(a is None or b is None or a & b for a, b in zip(one, other, strict=False))
