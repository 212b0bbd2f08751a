"""The command line.

A command is a module of this package with `add_arguments(parser)` and `run(arguments) -> int`,
and one line in `COMMANDS`. Only the command that runs is imported.
"""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ascendlint import __version__
from ascendlint.errors import UserError

COMMANDS = {
    "check": "Find faults in files, operators or repositories. This is the default command.",
    "confirm": "Replay findings in the reference model and show each run, refuted ones too.",
    "layout": "Show the offsets, sizes and padding of tiling structs.",
    "rule": "List the rules, or explain one.",
    "server": "Run the language server for an editor, on standard input and output.",
}

EXIT_CLEAN = 0
EXIT_FINDINGS = 1
EXIT_TROUBLE = 2
EXIT_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    # By default, much time goes into searching live trees for garbage. A short run now never does.
    gc.set_threshold(500_000, 3, 3)
    try:
        if argv is None and sys.getfilesystemencoding() == "ascii" and sys.executable:
            # Else no Chinese path would equal its spelling in an include, a setting or a baseline.
            os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
        return _run_guarded(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    finally:
        if argv is None:
            gc.freeze()  # the process ends now, and need not take its objects apart first


def _run_guarded(words: list[str]) -> int:
    # These load the whole analyser: here, Ctrl-C during the load is caught too.
    from ascendlint.cli.output import complain
    from ascendlint.engine.analyse import describe
    from ascendlint.syntax.nesting import room_to_recurse

    try:
        with room_to_recurse():
            return _run(words)
    except UserError as error:
        complain(f"error: {error}")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        complain(f"internal error: {describe(error)}")
    return EXIT_TROUBLE


def _run(words: list[str]) -> int:
    if words[:1] in (["-h"], ["--help"]):
        print(_overview())
        return EXIT_CLEAN
    name = words.pop(0) if words and words[0] in COMMANDS else "check"
    command = importlib.import_module(f"{__name__}.{name}")
    parser = _Parser(f"ascendlint {name}", description=COMMANDS[name], allow_abbrev=False)
    parser.add_argument("-V", "--version", action="version", version=f"ascendlint {__version__}")
    command.add_arguments(parser)
    # Intermixed parsing lets flags stand between paths, but mishandles `--`.
    arguments = parser.parse_args(words) if "--" in words else parser.parse_intermixed_args(words)
    exit_code: int = command.run(arguments)
    return exit_code


def _overview() -> str:
    return "\n".join(
        [
            "usage: ascendlint [--version] [COMMAND] [FLAG...] [PATH...]",
            "",
            "Finds faults in Ascend C operators from source alone.",
            "",
            "commands:",
            *(f"  {name:<8} {summary}" for name, summary in COMMANDS.items()),
            "",
            "`ascendlint COMMAND --help` lists the flags of a command.",
        ]
    )


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `{self.prog} --help`")
