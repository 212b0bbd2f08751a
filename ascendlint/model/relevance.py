"""Which names and functions of a unit can bear on one kind of fault, wherever the suspect is."""

import re
from functools import cached_property

from ascendlint.model.devices import CORE_CALLS, Watch
from ascendlint.project.memo import once
from ascendlint.project.scope import Scope
from ascendlint.project.sdk_calls import is_sdk_procedure
from ascendlint.project.sdk_classes import CONV_SETTERS, MATMUL_INPUTS, REGISTRATIONS, SDK_CLASSES
from ascendlint.project.unit import Unit
from ascendlint.syntax.declarations import Function, Variable
from ascendlint.syntax.text import IDENTIFIER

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
_WATCHED_CLASSES = SDK_CLASSES | {"TQue", "TQueBind", "TSCM"}
_EFFECT = re.compile(r"\w\s*(?:<[^;]*>\s*)?\(|[^=!<>]=(?!=)|\+\+|--|\b[A-Z_]{2,}\s*;")
_DEFAULTED = re.compile(r"[^;]*=\s*(?:default|delete)\s*;")
_PROCEDURE = re.compile(
    r"(?:^|[;{})]|\belse\b)\s*(?:\w+(?:\.|->|::))*(\w+)(?=\s*(?:<[^;(){}]*>\s*)?[(;])"
)
_KEYWORDS = {"if", "for", "while", "switch", "return", "sizeof", "break", "continue"}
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
    def is_shared(self) -> bool:
        """Whether any code can reach what is watched: it is the core's, or it may be a global."""
        unit = self._unit
        return self._watch in (Watch.EVENTS, Watch.ATOMICS) or any(
            not type.builtin_size and (type.definition or type.name in _WATCHED_CLASSES)
            for file in unit.preprocessed.files.values()
            for each in file.outline.declarations
            if isinstance(each, Variable) and not each.constant and unit.compiles(each)
            for type in Scope.at(unit, each).types(each.type)
        )

    @cached_property
    def names(self) -> frozenset[str]:
        """Of the calls and classes that may matter in themselves."""
        return self.decisive.union(self.unseen_methods, self.unseen_helpers, self.acting_classes)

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
        acting = unit.calls.leading_to(self.names)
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
    def unseen_helpers(self) -> set[str]:
        """What statements call, though neither the unit nor the SDK is seen to define it."""
        unit = self._unit
        texts = map(unit.text_with_macros, unit.functions)
        names = set().union(*map(_PROCEDURE.findall, texts)) - _KEYWORDS
        return {
            name
            for name in names
            if self.is_shared or name.isupper()
            if not (is_sdk_procedure(name) or unit.calls.defines(name))
            if not unit.preprocessed.may_define(name)
        }

    @cached_property
    def unseen_lifetimes(self) -> set[str]:
        """The classes whose constructor or destructor is only declared."""
        return {
            each.name.lstrip("~")
            for file in self._unit.preprocessed.files.values()
            for each in file.declarations
            if isinstance(each, Function) and each.name in self.unseen_methods
            if each.is_constructor or each.name.startswith("~")
            if not _DEFAULTED.match(file.code, each.start)
        }

    @cached_property
    def implicit(self) -> dict[str, str]:
        """By class, a function with effects that runs though no call names it."""
        functors = (function for function in self._acting if function.name == "operator()")
        unit = self._unit
        return {
            function.class_name: f"`{function.name}` is not followed by the model"
            for function in (*functors, *filter(_is_implicit, unit.functions))
            if function.initialisers or _EFFECT.search(unit.text_with_macros(function))
            if function.class_name
        }

    @cached_property
    def acting_classes(self) -> set[str]:
        """Those for which it may matter that an object is made."""
        return {*(f.class_name for f in self._acting if f.is_constructor), *self.implicit}

    @cached_property
    def untraceable(self) -> str:
        """Why code that matters may run anywhere; empty if none may."""
        unit = self._unit
        texts = map(unit.text_with_macros, unit.functions)
        addressed = set().union(*(_ADDRESSED.findall(text) for text in texts if "&" in text))
        reasons = (
            f"`{function.name}` may be called through a pointer or an operator"
            for function in self._acting
            if function.name in addressed or (function.is_operator and not function.class_name)
        )
        return min(reasons, default="")

    @cached_property
    def _acting(self) -> set[Function]:
        return self._unit.calls.leading_to(self.decisive)


def _is_implicit(function: Function) -> bool:
    """A destructor, an operator other than a call, or a constructor that copies."""
    if function.is_constructor:
        types = [each.type for each in function.parameters]
        return len(types) == 1 and function.name in IDENTIFIER.findall(types[0])
    return function.name.startswith("~") or (function.is_operator and function.name != "operator()")


@once
def relevance_by_watch(unit: Unit) -> dict[Watch, Relevance]:
    return {watch: Relevance(unit, watch) for watch in Watch}
