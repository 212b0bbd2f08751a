"""For each key that reaches a read of the tiling data: what is read, registered and filled."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import msgspec

from ascendlint.finding import Skip, Unresolved
from ascendlint.keys.built import KEY_VARIABLE, keys_of
from ascendlint.keys.dispatch import Dispatch
from ascendlint.keys.template_keys import template_keys
from ascendlint.keys.template_reach import TemplateReach, Test, tests_before
from ascendlint.layout.fills import Fills
from ascendlint.layout.guesses import open_conditions, unless_built
from ascendlint.layout.reads import Read, Use, reads_in
from ascendlint.layout.records import Struct
from ascendlint.layout.registrations import (
    READ_DEFAULT,
    Registration,
    covers,
    kernel_calls,
    key_expression,
    macro_structs_named,
    registered_for,
    struct_text,
)
from ascendlint.layout.senders import KeyPattern, Senders
from ascendlint.layout.sides import kernels_of
from ascendlint.layout.tiling_uses import plain_structs_at
from ascendlint.project import Operator
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.macro_calls import MacroCall
from ascendlint.project.memo import once
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax.conditions import contradict
from ascendlint.syntax.declarations import Class, Function
from ascendlint.syntax.nodes import Expression
from ascendlint.syntax.text import IDENTIFIER

_SPARE_BYTES = 8
_MEMBER = re.compile(r"(?:\.|->(?<!this->))\s*([A-Za-z_]\w*)")
_POINTER_CAST = re.compile(r"__gm__\s+(?:const\s+)?([\w:]+)\s*\*\s*[>)]")


class Named(msgspec.Struct, frozen=True):
    """A struct, and a place that registers or fills it."""

    struct: Struct
    place: Place


class Exchange(msgspec.Struct, frozen=True):
    place: Place  # of the read
    function: str
    read: Struct
    by_default: bool  # it is read by plain `GET_TILING_DATA`
    key: str  # as shown; empty if the keys are not told apart
    registered: Sequence[Named]  # several: rivals in different builds
    is_own: bool  # registered for this key, not by default
    is_keyed: bool  # the struct that is read is registered for some key
    filled: Sequence[Named]  # each that the host may send; none if that is not known
    is_known_to_host: bool  # the host knows the struct that is read, so it is no mirror
    fields: frozenset[str] | None  # those used on the spot; None if the struct is handed on
    members: frozenset[str]  # every name after a `.` or `->` in the kernel
    shared_members: frozenset[str]  # the names that several structs of the kernel have
    capacity: int | None  # of the buffer that the host is given, where the kernel's structs set it
    unresolved: Sequence[Unresolved]  # whether the read runs
    unresolved_fills: Sequence[Unresolved]  # whether `filled` goes with the key

    def is_surely_used(self, path: Sequence[str]) -> bool:
        """Away from the read, a field is known by its name only."""
        is_on_the_spot = self.fields is not None
        return self.is_used(path) and (is_on_the_spot or path[-1] not in self.shared_members)

    def is_used(self, path: Sequence[str]) -> bool:
        if self.fields is None:
            return path[-1] in self.members
        return path[0] in self.fields and (len(path) == 1 or path[-1] in self.members)


class _Key(msgspec.Struct, frozen=True):
    shown: str
    pattern: KeyPattern | None
    own: tuple[MacroCall | Registration, ...] = ()


@once
def exchanges(operator: Operator) -> list[Exchange | Skip]:
    fills, roots = Fills(operator), kernels_of(operator)
    senders = Senders(operator, fills)
    kernels = (
        _Kernel(operator, u, fills, senders) for root in roots for u in operator.variants(root)
    )
    return [each for kernel in kernels for each in kernel.exchanges()]


class _Kernel:
    def __init__(self, operator: Operator, unit: Unit, fills: Fills, senders: Senders) -> None:
        self._operator, self._unit, self._fills, self._senders = operator, unit, fills, senders
        self._calls, self._keys = kernel_calls(unit), keys_of(unit)
        uses_host = self._calls.uses_macro_structs
        self._host = registered_for(operator, unit) if uses_host else []
        self._named, self._is_followed = cache(self._structs_of), cache(self._is_near_key_tests)
        self._sent_with = cache(self._filled)
        self._is_read_only_by_rivals = cache(self._only_rivals_read)
        self._reach, self._passing = cache(TemplateReach), cache(self._selected)
        self._layouts: dict[tuple[object, str], list[Struct]] = {}

    def exchanges(self) -> Iterator[Exchange | Skip]:
        if not (self._calls.reads or self._casts) or not self._may_disagree():
            return
        files = self._unit.preprocessed.files
        functions = [files[call.place.path].function_at(call.offset) for call in self._calls.reads]
        if self._casts:
            functions += [f for f in files[self._unit.root].functions if f.is_entry]
        for function in filter(self._unit.compiles, filter(None, dict.fromkeys(functions))):
            try:
                body = self._unit.body(function)
            except Unreadable as failure:
                yield failure.skip
                continue
            for read in reads_in(body):
                yield from self._of(read)

    @cached_property
    def _casts(self) -> set[str]:
        """The types, other than numbers, that the kernel file casts global memory to."""
        found = _POINTER_CAST.findall(self._unit.preprocessed.files[self._unit.root].code)
        return {name for name in map(_bare, found) if self._definitions(name)}

    def _may_disagree(self) -> bool:
        """Most operators have one struct, defined once, and nothing need be parsed for them."""
        texts = [call.arguments[0] for call in self._calls.reads if call.name != READ_DEFAULT]
        texts += map(struct_text, self._calls.defaults)
        texts += [each.struct for each in self._host]
        names = set(map(_bare, texts)) | self._keyed_names | self._casts
        filled = {_bare(fill.spelling) for fill in self._fills.all if fill.spelling}
        if len(self._operator.definitions) == 1 or not names & filled:
            names |= filled
        return len(names) > 1 or any(self._definitions(name) > 1 for name in names)

    def _definitions(self, name: str) -> int:
        project = self._operator.project
        definition = re.compile(rf"{re.escape(name)}(?<=\W{re.escape(name)})\s*(?:final\s*)?[{{:;]")
        paths = dict.fromkeys([*self._unit.preprocessed.files, *self._fills.paths])
        texts = (project.file(path) for path in paths)
        plain = sum(name in f.source.text and bool(definition.search(f.code)) for f in texts)
        return plain + any(path in paths for path in project.files_defining(name))

    def _of(self, read: Read) -> Iterator[Exchange]:
        structs = self._read_as(read)
        if len(structs) != 1:
            return
        (struct,), uses = structs, self._uses_by_key(read)
        known = {s.place for fill in self._fills.all for s in self._fills.structs(fill)}
        is_sent_unseen = self._fills.is_declared_unfilled(struct)
        for key, fields in uses.items():
            registered = [
                named for each in key.own or self._defaults for named in self._named(each)
            ]
            if self._host and any(self._serves_rival(each.struct, read) for each in registered):
                registered = []
            place, (filled, guesses) = read.body.place(read.node), self._sent_with(key.pattern)
            yield Exchange(
                place,
                read.body.function.name,
                struct,
                read.spelling is None,
                key.shown,
                registered if key.pattern else (),
                bool(key.own),
                struct.name in self._keyed_names,
                () if is_sent_unseen else filled,
                struct.is_macro or struct.place in known,
                None if None in fields else frozenset(filter(None, fields)),
                self._members,
                self._shared_members,
                self._capacity,
                list(self._guesses(read, key)),
                [Unresolved(place, reason) for reason in guesses],
            )

    def _guesses(self, read: Read, key: _Key) -> Iterator[Unresolved]:
        place = read.body.place(read.node)
        around = self._keys.conditions_around(read.body, read.node)
        yield from open_conditions(place, (text for text in around if KEY_VARIABLE not in text))
        yield from unless_built(self._operator, self._unit, place)
        function, has_keys = read.body.function, self._keys.uses or self._keys.are_templates
        if not key.pattern and (has_keys or not function.is_entry):
            yield Unresolved(place, f"the keys that reach `{function.name}` are not followed")

    @cached_property
    def _capacity(self) -> int | None:
        """The build takes the largest struct that is bound to a key, and adds a little."""
        if not self._calls.defaults:
            return None
        bound = [self._named(call) for call in (*self._calls.defaults, *self._keyed_calls)]
        sizes = [named.struct.size for each in bound for named in each]
        if not all(bound) or None in sizes:
            return None
        return max(size or 0 for size in sizes) + _SPARE_BYTES

    @cached_property
    def _shared_members(self) -> frozenset[str]:
        files = self._unit.preprocessed.files.values()
        mentions = Counter(word for file in files for word in IDENTIFIER.findall(file.code))
        names = Counter(
            field.name
            for file in files
            for each in file.declarations
            if isinstance(each, Class) and each.keyword == "struct" and mentions[each.name] > 1
            for field in each.fields
        )
        generated = {n.struct.name: n.struct for each in self._host for n in self._named(each)}
        default = {each.struct for each in self._host if each.key is None}
        has_default = any(call.name == READ_DEFAULT for call in self._calls.reads)
        for name, struct in generated.items():
            is_read = mentions[name] or (has_default and name in default)
            if is_read and not self._unit.named(name):
                names.update(field.name for each in struct.with_nested() for field in each.fields)
        return frozenset(name for name, count in names.items() if count > 1)

    def _serves_rival(self, struct: Struct, read: Read) -> bool:
        """The host has one table for all chips and data types, whose kernels may share a key."""
        around = self._keys.conditions_around(read.body, read.node)
        here = frozenset(text for text in around if KEY_VARIABLE not in text)
        return self._is_read_only_by_rivals(struct.name, here)

    def _only_rivals_read(self, name: str, here: frozenset[str]) -> bool:
        readers = {
            unit is self._unit and not contradict(call.conditions | here)
            for root in kernels_of(self._operator)
            for unit in self._operator.variants(root)
            for call in kernel_calls(unit).reads
            if call.arguments[0] == name
        }
        return readers == {False}

    @cached_property
    def _keyed_calls(self) -> Sequence[MacroCall]:
        """Those that bind a struct to some keys."""
        if self._calls.defaults and (keys := template_keys(self._unit)).selections:
            return keys.structs
        return self._calls.keyed

    @cached_property
    def _keyed_names(self) -> set[str]:
        """Of the structs that are registered for some keys."""
        names = {_bare(struct_text(call)) for call in self._keyed_calls}
        return names | {each.struct for each in self._host if each.key is not None}

    @cached_property
    def _members(self) -> frozenset[str]:
        files = self._unit.preprocessed.files.values()
        texts = (text for f in files for text in (f.code, *(each.text for each in f.directives)))
        return frozenset(name for text in texts for name in _MEMBER.findall(text))

    @cached_property
    def _defaults(self) -> Sequence[MacroCall | Registration]:
        return self._calls.defaults or [each for each in self._host if each.key is None]

    def _read_as(self, read: Read) -> list[Struct]:
        if read.spelling is None:
            found = {n.struct.place: n.struct for each in self._defaults for n in self._named(each)}
            return list(found.values())
        key = read.body.function, read.spelling
        if key not in self._layouts:
            path, offset = read.body.file.path, read.body.offset(read.node)
            structs = plain_structs_at(self._unit, path, offset, read.spelling)
            generated = (each for each in self._host if each.struct == read.spelling)
            self._layouts[key] = structs or list(
                {n.struct.place: n.struct for each in generated for n in self._named(each)}.values()
            )
        return self._layouts[key]

    def _structs_of(self, source: MacroCall | Registration) -> list[Named]:
        path = source.place.path
        if isinstance(source, MacroCall):
            structs = plain_structs_at(self._unit, path, source.offset, struct_text(source))
        else:
            structs = macro_structs_named(self._operator, source.struct, path)
        return [Named(struct, source.place) for struct in structs]

    def _filled(self, key: KeyPattern | None) -> tuple[list[Named], Sequence[str]]:
        fills, guesses = self._senders.sent_with(self._unit.root, key, self._keys.are_templates)
        if not all(map(self._fills.structs, fills)):
            return [], ()
        return [Named(s, fill.place) for fill in fills for s in self._fills.structs(fill)], guesses

    def _uses_by_key(self, read: Read) -> dict[_Key, set[str | None]]:
        found: dict[_Key, set[str | None]] = {}
        for use in read.uses:
            reaching = self._template_keys if self._keys.are_templates else self._plain_keys
            for key in reaching(read.body, use):
                found.setdefault(key, set()).add(use.field)
        return found

    @cached_property
    def _dispatch(self) -> Dispatch:
        return Dispatch(self._keys, self._keys.builds())

    def _plain_keys(self, body: Body, use: Use) -> Iterator[_Key]:
        if not self._keys.uses or not self._is_followed(body.function):
            yield _Key("", None)
            return
        numbers = {build.key for build in self._dispatch.reaching(body, use.node)}
        for key in sorted(number for number in numbers if isinstance(number, int)):
            own: list[MacroCall | Registration] = [e for e in self._host if e.key == key]
            own += [call for call, test in self._expressions if covers(test, key)]
            yield _Key(f"key {key}", (frozenset({key}),), tuple(own))

    def _is_near_key_tests(self, function: Function) -> bool:
        """Callers are matched by name, so further away every key would seem to arrive."""
        testing = self._keys.functions
        if function.is_entry or function in testing:
            return True
        has_namesakes = sum(each.name == function.name for each in self._unit.functions) > 1
        return not has_namesakes and any(function.name in self._unit.words(f) for f in testing)

    def _is_launched(self, function: Function) -> bool:
        """One operator's entry may be a mere helper in another's kernel."""
        entries = (each for each in self._unit.functions if each.is_entry and each is not function)
        return function.is_entry and all(function.name not in self._unit.words(f) for f in entries)

    @cached_property
    def _expressions(self) -> list[tuple[MacroCall, Expression]]:
        return [(call, test) for call in self._calls.keyed if (test := key_expression(call))]

    def _template_keys(self, body: Body, use: Use) -> Sequence[_Key]:
        around = self._keys.conditions_around(body, use.node)
        return self._passing(body, tests_before(body, use.node), around)

    def _selected(self, body: Body, tests: Sequence[Test], around: frozenset[str]) -> list[_Key]:
        """One combination that passes the tests, for each struct that the selections bind."""
        keys = template_keys(self._unit)
        declaration = keys.declaration_for(around)
        if not declaration or not self._is_launched(body.function):
            return [_Key("", None)]
        found: dict[str, _Key] = {}
        for selection in keys.selections:
            struct = struct_text(selection.struct) if selection.struct else ""
            if struct in found or selection.varies or contradict(selection.conditions | around):
                continue
            if not struct and not selection.conditions <= around:
                continue  # it may be meant for a chip with another default
            chosen = self._reach(self._unit, body, declaration).combination(tests, selection)
            if chosen is not None:
                values = {each.name: each.numbers for each in selection.parameters}
                values |= {name: frozenset({value}) for name, value in chosen.items()}
                pattern = tuple(values.get(each.name) for each in declaration.parameters)
                shown = ", ".join(f"{name}={value}" for name, value in chosen.items())
                own = (selection.struct,) if selection.struct else ()
                found[struct] = _Key(shown or "a selected key", pattern, own)
        return list(found.values())


def _bare(spelling: str) -> str:
    return spelling.partition("<")[0].rpartition(":")[2].strip()
