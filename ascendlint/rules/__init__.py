"""The registry. Each module of the top-level `rules/` folder is one rule, and ships in here."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

import msgspec

from ascendlint.errors import UserError
from ascendlint.finding import Finding, Skip
from ascendlint.phrases import did_you_mean
from ascendlint.project import Operator

# A wheel holds the rule modules in this folder; a checkout keeps them at its top.
_checkout = Path(__file__).resolve().parents[2]
if (_checkout / "pyproject.toml").is_file() and (_checkout / "rules").is_dir():
    __path__.append(str(_checkout / "rules"))


class RuleModule(msgspec.Struct, frozen=True):
    name: str
    default: bool
    check: Callable[[Operator], Iterator[Finding | Skip]]
    docstring: str
    compares_sides: bool

    @property
    def summary(self) -> str:
        return self.docstring.partition("\n")[0]

    @property
    def page(self) -> str:
        """The rule's documentation, in Markdown."""
        return f"# {self.name}\n\n{self.docstring}\n"


@cache
def all_rules() -> Mapping[str, RuleModule]:
    """Every rule by name, sorted. A module whose name starts with `_` is shared code, no rule."""
    found = {}
    for entry in pkgutil.iter_modules(__path__):
        if not entry.name.startswith("_"):
            module = importlib.import_module(f"{__name__}.{entry.name}")
            rule, docstring = module.RULE, inspect.getdoc(module) or ""
            found[rule.name] = RuleModule(
                rule.name, rule.default, module.check, docstring, rule.compares_sides
            )
    if not found:
        raise UserError("this installation holds no rules: install ascendlint again")
    return dict(sorted(found.items()))


def rule_named(name: str) -> RuleModule:
    if name not in all_rules():
        raise _unknown(name)
    return all_rules()[name]


def default_rules() -> frozenset[str]:
    return frozenset(rule.name for rule in all_rules().values() if rule.default)


def matching(selectors: Iterable[str]) -> frozenset[str]:
    """The rules with these names or prefixes."""
    names: set[str] = set()
    for selector in selectors:
        if selector in all_rules():
            names.add(selector)
        elif selector and (found := [name for name in all_rules() if name.startswith(selector)]):
            names.update(found)
        else:
            raise _unknown(selector)
    return frozenset(names)


def selected_by(selectors: Iterable[str]) -> frozenset[str]:
    """As `matching`, but only its full name turns on a rule that is off by default."""
    wanted = set(selectors)
    return matching(sorted(wanted)) & (default_rules() | wanted)


def _unknown(name: str) -> UserError:
    hint = did_you_mean(name, all_rules()) or "; `ascendlint rule` lists the rules"
    return UserError(f"unknown rule `{name}`{hint}")
