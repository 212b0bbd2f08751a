"""`ascendlint server`."""

import argparse
import gc
import os
import sys

from ascendlint.lsp import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--debounce",
        type=int,
        default=150,
        metavar="MS",
        help="wait for this pause in typing before diagnostics are pushed (default: %(default)s)",
    )
    parser.add_argument("--stdio", action="store_true", help="accepted, since some editors add it")


def run(arguments: argparse.Namespace) -> int:
    gc.set_threshold(50_000, 10, 10)  # shorter pauses than a batch run can afford
    # The protocol keeps standard output to itself: a stray print goes to standard error.
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return serve(sys.stdin.buffer, protocol, arguments.debounce / 1000)
