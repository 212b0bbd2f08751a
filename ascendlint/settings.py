"""Settings: the defaults, then a settings file, then the flags."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from ascendlint import rules
from ascendlint.errors import Unanalysable, UserError
from ascendlint.finding import Severity
from ascendlint.patterns import Patterns
from ascendlint.phrases import did_you_mean
from ascendlint.project.chips import SOC_NAMES, Chip, chip_named
from ascendlint.project.folder import settings_file_in
from ascendlint.project.options import BuildOptions
from ascendlint.project.walk import folders_upward
from ascendlint.source import Source, digest
from ascendlint.validation import validated

SEVERITIES = {severity.label: severity for severity in sorted(Severity, reverse=True)}

_TABLE = "[tool.ascendlint]"
_DEFINE = re.compile(r"([A-Za-z_]\w*)(?:=(.*))?", re.S)


class _Table(msgspec.Struct, rename="kebab"):
    """What a settings file says. Paths are relative to its folder."""

    select: list[str] | UnsetType = UNSET
    extend_select: list[str] = []
    ignore: list[str] = []
    exclude: list[str] = []
    fail_on: str = "warning"
    strict: bool = False
    confirm: bool = True
    include_dirs: list[str] = []
    defines: list[str] = []
    soc: str | list[str] = []
    severity: dict[str, str] = {}
    per_file_ignores: dict[str, list[str]] = {}
    baseline: Annotated[str, msgspec.Meta(min_length=1)] = ""


_KEYS = _Table.__struct_encode_fields__


class Flags(msgspec.Struct, frozen=True):
    """What the command line says. Paths are relative to the working directory."""

    config: str | None = None
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    fail_on: Severity | None = None
    strict: bool | None = None
    confirm: bool | None = None
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    socs: tuple[str, ...] = ()
    baseline: str | None = None
    no_baseline: bool = False
    baseline_may_be_new: bool = False  # it is about to be written
    cache_dir: str | None = None  # None: no cache


class Settings(msgspec.Struct, frozen=True, dict=True):
    """What holds for one project."""

    root: str
    rules: frozenset[str]
    fail_on: Severity = Severity.WARNING
    strict: bool = False
    confirm: bool = True
    build: BuildOptions = msgspec.field(default_factory=BuildOptions)
    exclude: tuple[Patterns, ...] = ()
    severities: Mapping[str, Severity] = {}
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...] = ()
    baseline: str | None = None
    notices: tuple[str, ...] = ()  # what the user asked for in vain

    @cached_property
    def fingerprint(self) -> str:
        """All that an operator's analysis depends on. The rest applies to its result."""
        ignores = [(patterns, sorted(names)) for patterns, names in self.per_file_ignores]
        return digest(repr((sorted(self.rules), self.confirm, self.build, self.exclude, ignores)))

    def excludes(self, path: str) -> bool:
        return any(patterns.matches(path, self.root) for patterns in self.exclude)

    def ignores(self, rule: str, path: str) -> bool:
        return any(
            rule in ignored and patterns.matches(path, self.root)
            for patterns, ignored in self.per_file_ignores
        )


def load_settings(root: str, flags: Flags) -> Settings:
    settings = Settings(root, rules.default_rules())
    path = flags.config or next(filter(None, map(settings_file_in, folders_upward(root))), None)
    if path:
        with _errors_under(path):
            table, unread = _read_table(path)
            settings = _with_table(settings, table, _folder_of(path))
        notices = [
            *settings.notices,
            *(f"`{key}` is outside {_TABLE}, and unused" for key in unread),
        ]
        settings = replace(settings, notices=tuple(f"{path}: {each}" for each in notices))
    return _with_flags(settings, flags)


def _with_table(settings: Settings, table: _Table, folder: str) -> Settings:
    selected = [] if table.select is UNSET else table.select
    with _errors_under("select"):
        enabled = settings.rules if table.select is UNSET else rules.selected_by(selected)
    with _errors_under("extend-select"):
        enabled |= rules.selected_by(table.extend_select)
    with _errors_under("ignore"):
        enabled -= rules.matching(table.ignore)
    with _errors_under("exclude"):
        exclude = (Patterns(folder, table.exclude),) if table.exclude else ()
    with _errors_under("fail-on"):
        fail_on = _severity(table.fail_on)
    with _errors_under("defines"):
        defines = _defines(table.defines)
    with _errors_under("soc"):
        chips = _chips([table.soc] if isinstance(table.soc, str) else table.soc)
    with _errors_under("severity"):
        severities = _severities(table.severity)
    with _errors_under("per-file-ignores"):
        per_file_ignores = tuple(
            (Patterns(folder, [pattern]), rules.matching(selectors))
            for pattern, selectors in table.per_file_ignores.items()
        )
    return replace(
        settings,
        rules=enabled,
        fail_on=fail_on,
        strict=table.strict,
        confirm=table.confirm,
        build=BuildOptions(
            include_dirs=_absolute(folder, table.include_dirs), defines=defines, chips=chips
        ),
        exclude=exclude,
        severities=severities,
        per_file_ignores=per_file_ignores,
        baseline=_absolute(folder, [table.baseline])[0] if table.baseline else None,
        notices=_idle_prefixes([*selected, *table.extend_select]),
    )


def _with_flags(settings: Settings, flags: Flags) -> Settings:
    enabled = settings.rules if flags.select is None else rules.selected_by(flags.select)
    build = settings.build
    baseline = os.path.abspath(flags.baseline) if flags.baseline else settings.baseline
    return replace(
        settings,
        rules=enabled - rules.matching(flags.ignore),
        fail_on=flags.fail_on or settings.fail_on,
        strict=settings.strict if flags.strict is None else flags.strict,
        confirm=settings.confirm if flags.confirm is None else flags.confirm,
        baseline=None if flags.no_baseline else baseline,
        exclude=(*settings.exclude, *map(_shell_pattern, flags.exclude)),
        notices=settings.notices + _idle_prefixes(flags.select or ()),
        build=BuildOptions(
            include_dirs=_absolute(os.getcwd(), flags.include_dirs) + build.include_dirs,
            defines=tuple(dict(build.defines + _defines(flags.defines)).items()),
            chips=_chips(flags.socs) or build.chips,
        ),
    )


def _idle_prefixes(selectors: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        f"`{each}` selects no rule: one that is off by default needs its full name, "
        f"such as `{min(rules.matching([each]))}`"
        for each in selectors
        if not rules.selected_by([each])
    )


@contextmanager
def _errors_under(heading: str) -> Iterator[None]:
    try:
        yield
    except (UserError, Unanalysable) as error:
        raise UserError(f"{heading}: {error}") from error


def _read_table(path: str) -> tuple[_Table, list[str]]:
    """The settings, and the keys that look like settings but lie outside their table."""
    document = table = _parse_toml(re.sub(r"\r\n?", "\n", Source.read(path).text))
    unread = []
    if "tool" in document or os.path.basename(path) == "pyproject.toml":
        with _errors_under("tool"):
            tools = validated(document.get("tool", {}), dict[str, object])
        if "ascendlint" not in tools:
            others = ", but others under [tool]" if tools else ""
            raise UserError(f"there is no {_TABLE} table{others}")
        with _errors_under("tool.ascendlint"):
            table = validated(tools["ascendlint"], dict[str, object])
        unread = [key for key in document if key in _KEYS]
    for key in table:
        if key not in _KEYS:
            raise UserError(f"{key}: unknown setting{did_you_mean(key, _KEYS)}")
    return validated(table, _Table), unread


def _parse_toml(text: str) -> dict[str, object]:
    if sys.version_info >= (3, 11):  # imported here, since most projects have no settings
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(str(error)) from error


def _severity(label: str) -> Severity:
    if label not in SEVERITIES:
        raise UserError(f"expected one of {', '.join(SEVERITIES)}, not {label!r}")
    return SEVERITIES[label]


def _severities(table: dict[str, str]) -> dict[str, Severity]:
    """A longer selector is more exact, so it comes later and wins."""
    return {
        rule: _severity(table[selector])
        for selector in sorted(table, key=len)
        for rule in rules.matching([selector])
    }


def _chips(socs: Iterable[str]) -> tuple[Chip, ...]:
    chips = []
    for soc in socs:
        if (chip := chip_named(soc)) is None:
            raise UserError(f"unknown chip `{soc}`; the known ones are {', '.join(SOC_NAMES)}")
        chips.append(chip)
    return tuple(dict.fromkeys(chips))


def _defines(texts: Iterable[str]) -> tuple[tuple[str, str], ...]:
    defines = []
    for text in texts:
        if (match := _DEFINE.fullmatch(text)) is None:
            raise UserError(f"bad define `{text}`: expected NAME or NAME=VALUE")
        defines.append((match[1], "1" if match[2] is None else match[2]))
    return tuple(defines)


def _folder_of(path: str) -> str:
    return os.path.dirname(os.path.abspath(path))


def _absolute(base: str, folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(os.path.normpath(os.path.join(base, os.path.expanduser(f))) for f in folders)


def _shell_pattern(pattern: str) -> Patterns:
    """In a shell, `/a`, `./a` and `../a` name one place; anything else is a pattern."""
    if not os.path.isabs(pattern) and not pattern.startswith(("./", "../")):
        return Patterns(os.getcwd(), [pattern])
    folder = re.sub(r"([*?[\]])", r"\\\1", os.getcwd())
    return Patterns(os.sep, [os.path.normpath(os.path.join(folder, pattern))])
