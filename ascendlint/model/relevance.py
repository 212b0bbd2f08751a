"""Which names and functions of a unit can bear on one kind of fault, wherever the suspect is."""

import re
from functools import cached_property

from ascendlint.model.devices import CORE_CALLS, Watch
from ascendlint.project.memo import once
from ascendlint.project.sdk_classes import CONV_SETTERS, MATMUL_INPUTS, REGISTRATIONS
from ascendlint.project.unit import Unit
from ascendlint.syntax.declarations import Function

# The names that change whether a later call is a fault.
DECISIVE = frozenset(
    {"Init", "SetWorkspace", "Iterate", "IterateAll", "IterateNBatch", "isFirstIter_"}
    | {"SetSingleShape", "SetStartPosition", "SetStartIdx", *REGISTRATIONS}
)
_ALSO_DECISIVE = {
    Watch.STATE: frozenset(),
    Watch.WAITS: MATMUL_INPUTS
    | {
        "IterateBatch",
        "WaitIterateAll",
        "WaitIterateBatch",
        "GetTensorC",
        "GetBatchTensorC",
        "SetBias",
    },
    Watch.ORDER: CONV_SETTERS | {"SetWeight", "SetInput", "SetFmap", "GetTensorC", "End"},
}
_IMPLICIT = re.compile(r"~|operator\b(?!\(\))")
_ADDRESSED = re.compile(r"[(,<={]\s*&\s*(?:\w+\s*(?:<[^;(){}&]*>\s*)?::\s*)*(\w+)\s*[,)>;}]")
_RECEIVER = re.compile(r"\b(\w+)\s*(?:\.|->)\s*(?:template\s+)?(?:(?:Wait)?Iterate|SetWorkspace)")
_QUEUE = re.compile(r"\b(\w+)\s*(?:\.|->)\s*(?:template\s+)?(?:AllocTensor|DeQue)\b")
_ARGUMENT = re.compile(r"[(,]\s*[&*]?\s*(?:\w+(?:\.|->))*(\w+)\s*(?=[,)])")


class Relevance:
    def __init__(self, unit: Unit, watch: Watch) -> None:
        self._unit, self._watch = unit, watch
        if watch in CORE_CALLS:
            self.decisive = CORE_CALLS[watch].union(REGISTRATIONS)
        else:
            self.decisive = DECISIVE | _ALSO_DECISIVE[watch]

    @cached_property
    def functions(self) -> set[Function]:
        """Those that may act on an SDK object or hand one on, themselves or through calls."""
        unit = self._unit
        handing_on = (
            function
            for function in unit.functions
            if not self.objects.isdisjoint(unit.words(function))
            if not self.objects.isdisjoint(_ARGUMENT.findall(unit.text_with_macros(function)))
        )
        acting = unit.calls.leading_to(self.decisive | self.unseen_methods)
        return acting | unit.calls.callers_of(handing_on)

    @cached_property
    def objects(self) -> set[str]:
        """The names under which code may hand an SDK object to other code."""
        files = self._unit.preprocessed.files.values()
        if self._watch in (Watch.LEAKS, Watch.QUEUES):
            codes = (file.code for file in files if "Que" in file.code)
            return {"this"}.union(*map(_QUEUE.findall, codes))
        if self._watch in CORE_CALLS:
            return set()
        codes = (file.code for file in files if "Iterate" in file.code or "SetWork" in file.code)
        return {"this"}.union(*map(_RECEIVER.findall, codes))

    @cached_property
    def unseen_methods(self) -> set[str]:
        """Methods that are only declared, and so may do anything to their object."""
        declared = {
            each.name
            for file in self._unit.preprocessed.files.values()
            for each in file.declarations
            if isinstance(each, Function) and each.owner and "static" not in each.head
        }
        return declared - {function.name for function in self._unit.functions}

    @cached_property
    def unrun(self) -> dict[str, str]:
        """Code that matters and that no call names, by the class whose objects may run it."""
        acting = self._unit.calls.leading_to(self.decisive)
        hidden = sorted((f.class_name, f.name) for f in acting if _IMPLICIT.match(f.name))
        reasons = {owner: f"`{name}` is not run by the model" for owner, name in hidden}
        texts = (self._unit.text_with_macros(function) for function in self._unit.functions)
        addressed = set().union(*(_ADDRESSED.findall(text) for text in texts if "&" in text))
        if pointed := addressed & {function.name for function in acting}:
            reasons[""] = f"`{min(pointed)}` may be called through a pointer"
        return reasons


@once
def relevance_by_watch(unit: Unit) -> dict[Watch, Relevance]:
    return {watch: Relevance(unit, watch) for watch in Watch}
