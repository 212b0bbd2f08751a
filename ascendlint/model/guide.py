"""What the text alone says about the way to the suspect place. It steers the search, not a run."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ascendlint.keys.built import keys_of
from ascendlint.model.contents import Contents, ContentsIndex, contents_index
from ascendlint.model.devices import Watch
from ascendlint.model.relevance import DECISIVE, relevance_by_watch
from ascendlint.project.bodies import Body
from ascendlint.project.memo import once
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.integers import IntegerType


@once
def built_keys(unit: Unit) -> tuple[int, ...]:
    built = (build.key for build in keys_of(unit).builds())
    return tuple(sorted({key for key in built if isinstance(key, int)}))


class Guide:
    def __init__(
        self,
        unit: Unit,
        suspect: Place | None,
        field_types: Mapping[str, IntegerType] | None = None,
        watch: Watch = Watch.STATE,
    ) -> None:
        self.unit, self.suspect, self.field_types = unit, suspect, field_types or {}
        self.watch, self.relevance = watch, relevance_by_watch(unit)[watch]
        # What names mean is the same in every run. It is not shared with other replays, since
        # enumerators are numbered as they are met.
        self.memo: dict[tuple[object, ...], Any] = {}
        self._acts: dict[n.Node, bool] = {}
        self._leads: dict[n.Node, bool] = {}
        self._offset = -1
        self.homes: list[Function] = []
        if suspect and suspect.path in unit.preprocessed.files:
            source = unit.preprocessed.files[suspect.path].source
            self._offset = source.offset(suspect.line, suspect.column)
            self.homes = [
                function
                for function in unit.functions
                if function.path == suspect.path
                and any(start <= self._offset < end for start, end in function.body)
            ]

    @cached_property
    def leading(self) -> set[Function]:
        """The functions from which the suspect may be reached."""
        return self.unit.calls.callers_of(self.homes)

    @cached_property
    def relevant(self) -> set[Function]:
        return self.relevance.functions | self.leading

    @cached_property
    def _leading_names(self) -> set[str]:
        return {function.name for function in self.leading}

    @cached_property
    def acting_names(self) -> set[str]:
        return {function.name for function in self.relevant}

    @cached_property
    def _relevant_names(self) -> set[str]:
        return self.acting_names | self.relevance.names

    @cached_property
    def contents(self) -> ContentsIndex:
        return contents_index(self.unit)

    def is_suspect(self, body: Body, node: n.Node) -> bool:
        return body.function in self.homes and body.offset(node) == self._offset

    def is_at_suspect(self, place: Place) -> bool:
        at, start = self.suspect, (place.path, place.line, place.column)
        return at is not None and (at.path, at.line, at.column) == start

    def _holds_suspect(self, body: Body, root: n.Node) -> bool:
        if body.function not in self.homes:
            return False
        return body.offset(root) <= self._offset < body.expanded.origin(root.end - 1)[1]

    def acts(self, body: Body, root: n.Node) -> bool:
        """Whether a piece of code may act on an SDK object, itself or through calls."""
        if root not in self._acts:
            found = self.contents.of(root)
            self._acts[root] = (
                self._holds_suspect(body, root)
                or not self._relevant_names.isdisjoint(found.assigned & DECISIVE | found.called)
                or not self.relevance.acting_classes.isdisjoint(found.types)
                or not self.relevance.objects.isdisjoint(found.passed)
            )
        return self._acts[root]

    def leads(self, body: Body, scope: Scope, root: n.Node) -> bool:
        """Whether the suspect may be reached from a piece of code."""
        if root not in self._leads:
            found = self.contents.of(root)
            self._leads[root] = self._holds_suspect(body, root) or any(
                self._call_leads(call, found, scope)
                for call in found.calls
                if call.name in self._leading_names
            )
        return self._leads[root]

    def _call_leads(self, call: n.Call, around: Contents, scope: Scope) -> bool:
        """Many classes have a `Process`, so look at the class of an object declared nearby."""
        owner = call.callee.owner if isinstance(call.callee, n.Member) else None
        declared = around.declared.get(owner.plain or "") if isinstance(owner, n.Name) else None
        insides = [type.inside for type in scope.types(declared)] if declared else [None]
        return any(
            inside is None or any(f.declaration in self.leading for f in inside.member(call.name))
            for inside in insides
        )
