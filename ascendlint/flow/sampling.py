"""What a huge entry leaves out. It may instantiate a kernel class for each of hundreds of keys."""

import re

from ascendlint.finding import Skip, SkipKind
from ascendlint.flow.frame import Frame
from ascendlint.flow.graph import Test
from ascendlint.flow.objects import Object
from ascendlint.flow.terms import Operation, Term
from ascendlint.syntax import nodes as n

STEPS_BEFORE_SAMPLING = 5_000
STEPS_BEFORE_LAST_BUILD = 25_000

_BUILD_SYMBOL = re.compile(r"TILING_KEY|DTYPE|^<\w+>$")  # the last is a template parameter


def leaves_out_object(frame: Frame, variable: Object) -> bool:
    definition = variable.types[0].definition if variable.types else None
    if not frame.protocol.samples or not definition or variable.is_indirect:
        return False
    if definition in frame.graph.acted_in and frame.graph.size > STEPS_BEFORE_SAMPLING:
        variable.left_out = variable.lost = True
        place = frame.scope.unit.place(definition)
        reason = f"`{definition.name}` has too many instantiations: only the first are followed"
        frame.run.context.skipped.add(Skip.at(place, reason, SkipKind.LIMIT))
    return variable.left_out


def leaves_out_branch(frame: Frame, branch: n.Branch) -> bool:
    """Asked right after its test. Only a branch that dispatches to a build of its own may go."""
    test, active = frame.graph.tail, [each.function for each in frame.run.calls.values()]
    if not frame.protocol.samples or frame.graph.size <= STEPS_BEFORE_LAST_BUILD:
        return False
    if not active or any(function.class_name for function in active):
        return False
    is_open_arm = isinstance(branch.condition, n.BuildCondition)
    if not is_open_arm and not (isinstance(test, Test) and _is_about_build(test.condition)):
        return False
    place = frame.scope.unit.place(active[0])
    reason = f"`{active[0].name}` is too large: its later keys and data types are not followed"
    frame.run.context.skipped.add(Skip.at(place, reason, SkipKind.LIMIT))
    return True


def _is_about_build(term: Term) -> bool:
    if not isinstance(term, Operation):
        return False
    return bool(_BUILD_SYMBOL.search(term.symbol)) or any(map(_is_about_build, term.operands))
