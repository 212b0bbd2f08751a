"""The reference model: it runs the code that a finding is about, and judges the finding.

A scenario is told the operator and a place, and nothing of what the rule concluded. Each is
imported when it is first needed, so a run with no finding pays nothing.
"""

import importlib
from collections.abc import Callable

from msgspec.structs import replace

from ascendlint.finding import Finding, Replay, Severity, Verdict
from ascendlint.project import Operator
from ascendlint.project.memo import once
from ascendlint.source import Place

Scenario = Callable[[Operator, Place], Replay | None]

SCENARIOS: dict[str, tuple[str, str]] = {  # rule: (module, function)
    "tiling-field-misaligned": ("ascendlint.model.tiling_padding", "replay_padding"),
    "tiling-key-else": ("ascendlint.model.keys", "replay_else"),
    "matmul-async-workspace": ("ascendlint.model.kernel", "replay_call"),
    "conv-first-iter-reset": ("ascendlint.model.kernel", "replay_call"),
    "matmul-wait": ("ascendlint.model.kernel", "replay_wait"),
    "conv-call-order": ("ascendlint.model.kernel", "replay_order"),
    "queue-tensor-leak": ("ascendlint.model.kernel", "replay_leak"),
    "queue-protocol": ("ascendlint.model.kernel", "replay_queue"),
    "event-unpaired": ("ascendlint.model.kernel", "replay_event"),
    "atomic-not-reset": ("ascendlint.model.kernel", "replay_atomic"),
}


def replay(operator: Operator, finding: Finding) -> Replay | None:
    """None if the finding's rule has no model."""
    if finding.rule not in SCENARIOS:
        return None
    if finding.unresolved:  # the model reads the code with the same eyes
        return Replay(Verdict.INCONCLUSIVE, finding.unresolved[0].reason)
    module, function = SCENARIOS[finding.rule]
    scenario: Scenario = getattr(importlib.import_module(module), function)
    replays = _replays(operator)
    if (scenario, finding.place) not in replays:
        replays[scenario, finding.place] = scenario(operator, finding.place)
    seen = replays[scenario, finding.place]
    if seen and seen.verdict is Verdict.REFUTED and finding.severity is Severity.INFO:
        # Such a finding says that the code works today, so a clean run is no evidence against it.
        return replace(seen, verdict=Verdict.INCONCLUSIVE)
    return seen


@once
def _replays(_: Operator) -> dict[tuple[Scenario, Place], Replay | None]:
    """Each chip and each instantiation may give the same finding."""
    return {}
