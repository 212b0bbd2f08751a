"""`ascendlint layout`."""

import argparse

from ascendlint import engine
from ascendlint.cli import EXIT_CLEAN
from ascendlint.cli.flags import add_project_flags, project_flags
from ascendlint.cli.output import complain, emit, use_colour
from ascendlint.errors import UserError
from ascendlint.layout import Struct
from ascendlint.layout.listing import structs_named, tiling_structs
from ascendlint.phrases import counted
from ascendlint.report.layout import render_json, render_text
from ascendlint.report.text import display_path

_HINT = (
    "A plain struct counts once a registration, a GET_TILING_DATA macro or GetTilingData<T> "
    "reaches it; `--struct NAME` shows any struct."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--struct", metavar="NAME", help="show only this struct, which need not be tiling data"
    )
    output = parser.add_argument_group("output")
    output.add_argument(
        "--output-format", choices=("full", "json"), default="full", help="default: full"
    )
    output.add_argument("--output-file", metavar="FILE", help="write the report here")
    add_project_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    name, output_file = arguments.struct, arguments.output_file
    structs: list[Struct] = []
    files = 0
    for target in engine.open_projects(arguments.paths, project_flags(arguments)):
        project, paths = target.project, target.reported
        files += len(paths)
        structs += structs_named(project, paths, name) if name else tiling_structs(project, paths)
        for path in sorted(paths):
            if reason := project.file(path).refusal:
                complain(f"{display_path(path)} is skipped: {reason}")
    searched = counted(files, "source file")
    if name and not structs:
        raise UserError(f"no struct named `{name}` in {searched}")

    if arguments.output_format == "json":
        emit(render_json(structs), output_file)
        if not structs:
            complain(f"no tiling struct in {searched}")
    elif structs:
        emit(render_text(structs, use_colour(output_file)), output_file)
    else:
        emit(f"No tiling struct in {searched}.\n{_HINT}\n", output_file)
    return EXIT_CLEAN
