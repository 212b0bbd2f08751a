"""`ascendlint rule`."""

import argparse

from ascendlint.cli import EXIT_CLEAN
from ascendlint.cli.output import emit, use_colour
from ascendlint.report.text import Painter
from ascendlint.rules import RuleModule, all_rules, rule_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")


def run(arguments: argparse.Namespace) -> int:
    colour = use_colour()
    emit(_listing(colour) if arguments.name is None else _page(rule_named(arguments.name), colour))
    return EXIT_CLEAN


def _listing(colour: bool) -> str:
    paint, width = Painter(colour), max(map(len, all_rules()))
    return "".join(
        f"{paint(name.ljust(width), 'bold')}  {rule.summary}"
        f"{'' if rule.default else paint(' (off by default)', 'dim')}\n"
        for name, rule in all_rules().items()
    )


def _page(rule: RuleModule, colour: bool) -> str:
    if not colour:
        return rule.page
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(color_system="256", markup=False, emoji=False, highlight=False)
    with console.capture() as capture:
        console.print(Markdown(rule.page))
    return capture.get()
