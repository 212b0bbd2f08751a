"""Record the integer variables that code out of sight may take by reference, and change."""

import re
from collections.abc import Sequence

from ascendlint.finding import Unresolved
from ascendlint.flow.frame import Frame
from ascendlint.flow.graph import Loan
from ascendlint.flow.objects import Object
from ascendlint.flow.terms import Term
from ascendlint.flow.unseen_code import (
    has_unseen_base,
    is_spelled_as_sdk,
    is_stub,
    is_unseen,
    lacks_header,
)
from ascendlint.project.sdk_calls import is_sdk_procedure
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

_REPORTS = re.compile(r"print|assert|dump|(?:^|_)log", re.IGNORECASE)
_COMPUTES = re.compile(r"min|max|ceil|floor|align|round|div|^get", re.IGNORECASE)


def to_function(frame: Frame, arguments: Sequence[Term], call: n.Call, used: bool) -> None:
    """For a function or macro that lookup does not find."""
    is_qualified = isinstance(call.callee, n.Name) and len(call.callee.name.segments) > 1
    if is_qualified or not is_sdk_procedure(call.name):
        _to_undeclared(frame, arguments, call, used)


def to_method(
    frame: Frame, receiver: Object, arguments: Sequence[Term], call: n.Call, used: bool
) -> None:
    """For a method that the receiver's classes are not seen to have."""
    is_foreign = any(is_unseen(type) or has_unseen_base(type) for type in receiver.types)
    if is_foreign and not is_sdk_procedure(call.name):
        _to_undeclared(frame, arguments, call, used)


def to_prototypes(
    frame: Frame, declared: Sequence[Function], arguments: Sequence[Term], call: n.Call
) -> None:
    for function in declared:
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            is_writable = not parameter.constant and parameter.type.endswith(("&", "*"))
            if is_writable and not is_stub(function):
                _lend(frame, argument, call, hides_code=True)


def _to_undeclared(frame: Frame, arguments: Sequence[Term], call: n.Call, used: bool) -> None:
    """A call whose result is used more likely only reads what it is given."""
    if not lacks_header(frame.scope.unit) or is_spelled_as_sdk(call):
        return
    if _REPORTS.search(call.name) or (used and _COMPUTES.search(call.name)):
        return
    for argument, written in zip(arguments, call.arguments, strict=True):
        if isinstance(written, n.Name | n.Member | n.Unary):
            _lend(frame, argument, call, hides_code=not used)


def _lend(frame: Frame, argument: Term, call: n.Call, hides_code: bool) -> None:
    site = frame.site(call)
    if site and isinstance(argument, Object) and (argument.is_scalar or argument.integer):
        reason = f"`{call.name}` is out of sight, and may change `{argument.name}`"
        frame.graph.add(Loan(argument, Unresolved(site.place, reason, hides_code)))
