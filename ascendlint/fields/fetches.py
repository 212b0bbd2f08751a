"""Whether an operator's kernels need any tiling data."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from ascendlint.finding import Unresolved
from ascendlint.keys.built import keys_of
from ascendlint.layout.guesses import open_conditions, unless_built
from ascendlint.layout.reads import Read, reads_in
from ascendlint.layout.registrations import READS
from ascendlint.layout.sides import kernels_of
from ascendlint.project import Operator
from ascendlint.project.bodies import Unreadable
from ascendlint.project.op_def import Definition
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function


def may_fetch(operator: Operator) -> bool:
    """False only if every entry is in sight, and none makes use of its last parameter."""
    units = [unit for root in kernels_of(operator) for unit in operator.variants(root)]
    entries = [(unit, each) for unit in units for each in unit.functions if each.is_entry]
    return not entries or any(_uses_tiling(unit, entry) for unit, entry in entries)


def _uses_tiling(unit: Unit, entry: Function) -> bool:
    """The project template's kernel fetches its tiling data, and does nothing with it."""
    if not entry.parameters:
        return True
    try:
        body = unit.body(entry)
    except Unreadable:
        return entry.parameters[-1].name in unit.words(entry)
    nodes = list(n.walk(body.block))
    names = Counter(node.plain for node in nodes if isinstance(node, n.Name))
    calls = (node for node in nodes if isinstance(node, n.Call) and node.name in READS)
    fetched = [name for call in calls for name in call.arguments[-2:-1]]
    idle = [name for name in fetched if isinstance(name, n.Name) and names[name.plain] == 1]
    has_unseen_macro = any(name and name.isupper() and name not in READS for name in names)
    return names[entry.parameters[-1].name] > (0 if has_unseen_macro else len(idle))


def used_fetches(
    operator: Operator, definition: Definition
) -> Iterator[tuple[Place, list[Unresolved]]]:
    """Where the kernels of a definition fetch tiling data that they go on to use."""
    for root in dict.fromkeys(b.path for b in operator.kernel_builds if b.definition is definition):
        for unit in operator.variants(root):
            for read in (each for each in _reads(unit) if each.uses):
                place = read.body.place(read.node)
                yield place, [*unless_built(operator, unit, place), *_unless_run(read, unit, place)]


def _reads(unit: Unit) -> Iterator[Read]:
    for function in unit.functions:
        if function.is_entry or not unit.words(function).isdisjoint(READS):
            with suppress(Unreadable):  # the rules about kernels list it
                yield from reads_in(unit.body(function))


def _unless_run(read: Read, unit: Unit, place: Place) -> Iterator[Unresolved]:
    keys, function = keys_of(unit), read.body.function
    yield from open_conditions(place, keys.conditions_around(read.body, read.node))
    if keys.uses or keys.are_templates or not function.is_entry:
        yield Unresolved(place, f"the keys with which `{function.name}` uses it are not followed")
    if not any(use.field for use in read.uses):
        yield Unresolved(place, "the kernel hands the struct on, and may read no field")
