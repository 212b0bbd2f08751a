"""Output formats. Each is a module whose `render(result, colour)` gives the whole text."""

from collections.abc import Callable, Mapping
from importlib import import_module

from ascendlint.engine import Result

Render = Callable[[Result, bool], str]
Formats = Mapping[str, Render]


def _loaded_on_use(module: str, function: str = "render") -> Render:
    """A run needs one format, and some are slow to load."""

    def render(result: Result, colour: bool) -> str:
        real: Render = getattr(import_module(f"{__name__}.{module}"), function)
        return real(result, colour)

    return render


FORMATS: Formats = {
    name: _loaded_on_use(name)
    for name in ("full", "concise", "json", "sarif", "github", "gitlab", "junit")
}
# The formats for CI have no way to say that a finding is refuted.
CONFIRM_FORMATS: Formats = {
    "full": _loaded_on_use("full", "render_replays"),
    "concise": FORMATS["concise"],
    "json": FORMATS["json"],
}
