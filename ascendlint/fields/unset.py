"""Which fields no host function stores to. Functions are parsed only while some are left."""

import re
from collections import Counter
from collections.abc import Sequence

from ascendlint.fields.escapes import escaped_fields
from ascendlint.fields.host import Host
from ascendlint.fields.stores import stores
from ascendlint.fields.structs import TilingField
from ascendlint.layout import Struct
from ascendlint.source import Place
from ascendlint.syntax.declarations import Function, Variable

_STORE = re.compile(r"[.>](?<!this->)\s*(?:set_(\w+)\s*\(|(\w+)\s*=(?!=))")
_ZERO = re.compile(r"[\s{}(),=]*(?:(?:0[.0]*[a-zA-Z]*|false)[\s{}(),]*)*")


def spellings(field: TilingField) -> tuple[str, ...]:
    """The words by which the host can reach a field."""
    return (f"set_{field.name}", f"get_{field.name}") if field.struct.is_macro else (field.name,)


class Filling:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._seen: set[Function] = set()
        self._set: set[TilingField] = set()
        self._places: dict[TilingField, Place] = {}  # of the stores that are surely to one field

    def never_set(self, fields: Sequence[TilingField]) -> set[TilingField]:
        host = self._host
        plainly_set = self._plainly_set()
        left = [f for f in fields if f.name not in plainly_set and not self._may_be_generated(f)]
        wanted = {word for field in left for word in spellings(field)}
        likely_first = sorted(host.mentioning(wanted), key=lambda f: -len(self._stored_names(f)))
        for function in likely_first:
            if any(word in host.words(function) for field in left for word in spellings(field)):
                self._read(function)
                left = [field for field in left if field not in self._set]
        unset = {field for field in left if not self._is_set_otherwise(field)}
        # A struct can be filled whole, or by a macro that pastes names, without a field's name.
        for function in host.functions:
            if unset <= self._set:
                break
            self._read(function)
        return unset - self._set

    def place_for(self, field: TilingField) -> Place | None:
        """A store to a neighbour of the field; None if the host does not fill its struct."""
        structs = self._host.structs
        for struct in (field.struct, *structs.by_place.values()):
            neighbours = structs.within(struct)
            if field in neighbours and (stored := [f for f in neighbours if f in self._places]):
                return self._places[stored[0]]
        return None

    def is_blank(self, struct: Struct) -> bool:
        """Whether nothing in a struct is set. Ask after `never_set` has found a field."""
        return self._set.isdisjoint(self._host.structs.within(struct))

    def _may_be_generated(self, field: TilingField) -> bool:
        """The SDK fills its own structs in many ways, but the host must name the field for that."""
        host = self._host
        return field.is_sdk_struct and not host.forgotten.issuperset(host.mentioning([field.name]))

    def _plainly_set(self) -> set[str]:
        """Most fields need no parsing: a store names them, and no other class has that name."""
        host = self._host
        live = (function for function in host.functions if function not in host.forgotten)
        stored = {name for function in live for name in self._stored_names(function)}
        members = Counter(
            each.name
            for file in host.files.values()
            for each in file.declarations
            if isinstance(each, Variable) and each.owner
        )
        members.update(field.name for field in host.structs.fields if field.struct.is_macro)
        return {name for name in stored if members[name] == 1}

    def _stored_names(self, function: Function) -> list[str]:
        code = self._host.files[function.path].bare
        found = (pair for span in function.body for pair in _STORE.findall(code, *span))
        return [setter or assigned for setter, assigned in found]

    def _read(self, function: Function) -> None:
        if function in self._seen:
            return
        self._seen.add(function)
        code = self._host.code(function)
        if not code or function in self._host.forgotten or self._is_idle_accessor(function):
            return
        self._set.update(escaped_fields(self._host, code))
        for store in stores(self._host, code):
            fields = [slot for slot in store.slots if isinstance(slot, TilingField)]
            self._set.update(fields)
            if fields and store.value and len(store.slots) == 1:
                self._places.setdefault(fields[0], code.body.place(store.node))

    def _is_idle_accessor(self, function: Function) -> bool:
        """A plain struct may come with methods for each field, whether or not they are called."""
        host, owner = self._host, function.owner
        if not owner or not function.name.startswith(("set_", "get_")):
            return False
        return not host.mentioning([function.name, function.name[:4]])  # `set_##name` may call it

    def _is_set_otherwise(self, field: TilingField) -> bool:
        if self._host.is_used_elsewhere(field.struct, field.name):
            return True
        return not field.struct.is_macro and self._has_default(field) and self._is_built(field)

    def _has_default(self, field: TilingField) -> bool:
        file, values = self._host.files.get(field.field.place.path), list[str | None]()
        for each in file.declarations if file else ():
            if isinstance(each, Variable) and each.name == field.name:
                values.append(each.value)
            elif isinstance(each, Function) and each.class_name == field.struct.name:
                values += (text for name, text in each.initialisers if name == field.name)
        return any(value and not _ZERO.fullmatch(value) for value in values)

    def _is_built(self, field: TilingField) -> bool:
        """Whether the host constructs the field's struct, or one around it."""
        if self._host.entries:
            return True  # a launcher is given no buffer
        structs = self._host.structs
        names = [s.name for s in structs.by_place.values() if field in structs.within(s)]
        name = f"(?:{'|'.join(map(re.escape, names))})"
        built = re.compile(
            rf"(?<!struct )(?<!class )\b{name}(?:\s+\w+\s*[;={{(]|\s*[{{(])|make_\w+<{name}>"
        )
        files = self._host.files.values()
        return any(built.search(f.code) for f in files if f.path != field.struct.place.path)
