"""Host code is often shared: it has paths for data types and chips that an operator lacks.

`guards` decides each test that it can trace to a tensor or to the platform. This module rules out
further paths by what their other tests compare with. It only ever takes findings away.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf

from msgspec.structs import replace

from ascendlint.keys.host_chips import REGISTER_BASED
from ascendlint.keys.host_paths.outcomes import Outcome
from ascendlint.keys.host_paths.states import KEY, Constant, State
from ascendlint.project.chips import ALL_CHIPS, Chip, chip_named
from ascendlint.project.operator import Operator
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import IDENTIFIER

_DATA_TYPE = re.compile(r"\bDT_\w+")
_INPUT = re.compile(r"\([^()]*\.Get(?:Optional)?Input\w+,(\d+)\)")


def declared_only(found: list[Outcome], operator: Operator, kernel: str) -> list[Outcome]:
    files = [operator.project.file(each.path) for each in operator.definitions_of(kernel)]
    lists = [each for file in files for each in _type_lists(file)] if found else []
    allowed = _allowed_types(found, [each for _, each in lists])
    chips = [chip for each in operator.definitions_of(kernel) for chip in each.chips or ALL_CHIPS]
    chip_types = {t for a, one in lists for b, other in lists if a == b for t in one - other}
    configs = (c for each in operator.definitions_of(kernel) for c in each.configs)
    counts = [inf if config.inputs is None else len(config.inputs) for config in configs]
    found = [each for each in found if _inputs_needed(each.state) <= max(counts, default=inf)]
    return [
        replace(each, state=each.state.doubted()) if _sums_for(chip_types, each.state) else each
        for each in found
        if _has_one_of(allowed, each.state) and _is_on_one_of(chips or ALL_CHIPS, each.state)
    ]


def is_left_over_pairing(state: State) -> bool:
    """One tensor's type is none of those listed, given another's. Few pairings are declared."""
    typed = [
        fact
        for fact in state.facts.values()
        if any(_DATA_TYPE.match(str(each)) for each in fact.among or fact.excluded)
    ]
    return len(typed) > 1 and any(len(fact.excluded) > 1 for fact in typed)


def is_left_over_type(state: State) -> bool:
    """A data type that no build decides is none of those that it was compared with."""
    return any(
        "GetDataType" in quantity or any(_DATA_TYPE.match(str(each)) for each in fact.excluded)
        for quantity, fact in state.facts.items()
        if fact.excluded and not fact.among
    )


def _sums_for(types: set[Constant], state: State) -> bool:
    """A type that only some chips declare adds a term, perhaps in the code of another chip."""
    is_sum = KEY in state.values and state.values[KEY].is_sum
    return is_sum and any(fact.among and fact.among <= types for fact in state.facts.values())


def _type_lists(file: SourceFile) -> Iterator[tuple[str, set[Constant]]]:
    """Each input and output with its data types, written in the call or in a variable."""
    tensor = ""
    for call in file.invocations("Input|Output|DataType(?:List)?"):
        text = " ".join(argument.text for argument in call.arguments)
        if not call.name.startswith("DataType"):
            tensor = call.name + text
            continue
        if IDENTIFIER.fullmatch(text):
            text = " ".join(re.findall(rf"\b{text}\s*[={{(][^;]*", file.code))
        yield tensor, set(_DATA_TYPE.findall(text))


def _allowed_types(
    found: Iterable[Outcome], lists: Sequence[set[Constant]]
) -> dict[str, set[Constant]]:
    """A tested quantity is taken for the tensor that has most of the types it is compared with."""
    compared: dict[str, set[Constant]] = defaultdict(set)
    for outcome in found:
        for quantity, fact in outcome.state.facts.items():
            compared[quantity].update(fact.among or fact.excluded)
    allowed = {}
    for quantity, types in compared.items():
        best = max((len(each & types) for each in lists), default=0)
        if best or (any(lists) and any(_DATA_TYPE.match(str(each)) for each in types)):
            allowed[quantity] = set[Constant]().union(*(e for e in lists if len(e & types) == best))
    return allowed


def _inputs_needed(state: State) -> int:
    """How many inputs there must be, for those that a path found to be present."""
    present = (_INPUT.fullmatch(name) for name, fact in state.facts.items() if not fact.allows(0))
    return max((int(each[1]) + 1 for each in present if each), default=0)


def _has_one_of(allowed: Mapping[str, set[Constant]], state: State) -> bool:
    facts = ((fact, allowed[name]) for name, fact in state.facts.items() if name in allowed)
    return all(any(map(fact.allows, types)) for fact, types in facts)


def _is_on_one_of(chips: Sequence[Chip], state: State) -> bool:
    for quantity, fact in state.facts.items():
        named = [chip_named(str(each)) for each in fact.among or ()]
        if named and all(chip and chip not in chips for chip in named):
            return False
        if (
            "regbase" in quantity.lower()
            and not fact.allows(0)
            and REGISTER_BASED.isdisjoint(chips)
        ):
            return False
    return True
