"""One interprocedural typestate analysis. A rule describes a protocol, and gets its violations."""

from ascendlint.flow.analysis import Violation, traces, violations
from ascendlint.flow.graph import Act, Call
from ascendlint.flow.objects import Object
from ascendlint.flow.protocol import ANY, Effect, Protocol, Sight
from ascendlint.flow.roots import Root
from ascendlint.flow.trace import Trace

__all__ = [
    "ANY",
    "Act",
    "Call",
    "Effect",
    "Object",
    "Protocol",
    "Root",
    "Sight",
    "Trace",
    "Violation",
    "traces",
    "violations",
]
