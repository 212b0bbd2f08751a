"""Read the calls that set and wait for flags, hand out their ids, and switch the atomic mode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ascendlint.model import names, storage
from ascendlint.model.cells import Cell, Value
from ascendlint.model.devices import FLAG_CALLS, FLAG_SETTERS, ID_CALLS
from ascendlint.model.flags import Flags, label
from ascendlint.model.values import VOID, Number, Unknown, constant
from ascendlint.project.scope import Bound
from ascendlint.project.sdk_classes import ATOMIC_ENDS, ATOMIC_OPERATIONS, CORE_INITS

if TYPE_CHECKING:
    from ascendlint.model.resources import Call


def event(made: Call) -> Value | None:
    if made.name in ("event_t", "TEventID") and len(made.arguments) == 1:
        return storage.scalars(made.frame, made.arguments, made.node)[0]
    if _resets_pipe(made):
        for each in made.core.events.values():
            each.reserved.clear()
    if made.name not in (*FLAG_CALLS, *ID_CALLS):
        if any("HardEvent" in text for text in made.node.template_arguments):
            made.frame.machine.guess(f"what `{made.name}` does with its event is out of sight")
        return None
    if not (flags := _flags(made)):
        made.frame.machine.guess(reason := f"the event of a `{made.name}` is not known")
        made.is_beyond_the_model(reason)
        return Unknown(reason)
    if made.name in ID_CALLS:
        made.is_beyond_the_model("the model does not judge how ids are handed out")
    if made.name in ("FetchEventID", "AllocEventID"):
        return constant(flags.fetch(reserves=made.name == "AllocEventID"))
    id = next(iter(storage.scalars(made.frame, made.arguments[-1:], made.node)), VOID)
    if not isinstance(id, Number):
        flags.lose(f"an id of `{flags.name}` is not known")
        made.done(flags)
        return VOID
    made.frame.machine.steer(made.node, id.value, id.tangled)
    if made.name == "ReleaseEventID":
        flags.reserved.discard(id.value)
    elif made.name in FLAG_SETTERS:
        flags.set(made.use(), id.value)
    else:
        flags.wait(made.use(), id.value)
    made.done(flags, f"of {label(id.value)}")
    return VOID


def _resets_pipe(made: Call) -> bool:
    return made.name == "Reset" and made.kind in ("", "TPipe")


def _flags(made: Call) -> Flags | None:
    """An event is one `HardEvent`, or the two pipes that it goes between."""
    frame, receiver = made.frame, made.receiver
    bounds: Sequence[Bound] = [Bound(text, frame.scope) for text in made.node.template_arguments]
    if isinstance(receiver, Cell) and receiver.type and made.kind == "TQueSync":
        bounds = receiver.type.arguments
    values = [names.read(frame, bound) for bound in bounds] or made.arguments[:2]
    spelled = [
        names.spelling(frame, each, made.node) for each in storage.scalars(frame, values, made.node)
    ]
    if not spelled or not all(spelled):
        return None
    return made.core.flags("_".join(each.removeprefix("PIPE_") for each in spelled))


def atomic(made: Call) -> Value | None:
    mode = made.core.atomic
    if made.name in ATOMIC_OPERATIONS:
        mode.setters.append(made.use())
    elif made.name in ATOMIC_ENDS:
        mode.setters.clear()
    else:
        if mode.setters and (_resets_pipe(made) or made.name in CORE_INITS):
            mode.lose(f"`{made.name}` ends the atomic mode on most chips")
        return None
    made.done(mode)
    return VOID
