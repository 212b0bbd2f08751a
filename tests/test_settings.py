"""Settings files, and flags over them."""

import os

import pytest

from ascendlint.project.chips import chip_named
from ascendlint.settings import Flags, load_settings

pytestmark = pytest.mark.usefixtures("probe_rules")

EVERYTHING = "int FAULT, DOUBT, NIT;\n"


def column(report, key):
    return [finding[key] for finding in report["findings"]]


@pytest.mark.parametrize(
    ("settings", "flags", "expected"),
    [
        ("", "", "fault doubt"),
        ("", "--select probe", "fault doubt"),
        ("", "--select probe-picky,probe-f", "fault picky"),
        ("", "--select probe-picky --select probe-doubt", "doubt picky"),
        ("", "--select probe-fault --ignore probe", ""),
        ('select = ["probe-doubt"]', "", "doubt"),
        ("select = []", "", ""),
        ('extend-select = ["probe-picky"]\nselect = ["probe-f"]', "", "fault picky"),
        ('ignore = ["probe-fault"]', "", "doubt"),
        ('ignore = ["probe-fault"]', "--ignore probe-doubt", ""),
        ('ignore = ["probe-fault"]\nextend-select = ["probe-picky"]', "--select probe-f", "fault"),
    ],
)
def test_selection(lint, settings, flags, expected):
    report = lint({"a.cpp": EVERYTHING, "ascendlint.toml": settings}, *flags.split())
    assert column(report, "rule") == [f"probe-{name}" for name in expected.split()]


IDLE = "`probe-p` selects no rule: one that is off by default needs its full name, such as"


@pytest.mark.parametrize(
    ("settings", "flags", "notice"),
    [
        ("", "--select probe-f,probe-p", f"ascendlint: {IDLE}"),
        ("", "--select probe-f,probe-p --diff", f"ascendlint: {IDLE}"),
        ('extend-select = ["probe-p"]', "", f"ascendlint.toml: {IDLE}"),
        ("ignore = []\n[tool.ascendlint]", "", "`ignore` is outside [tool.ascendlint], and unused"),
    ],
)
def test_a_setting_without_effect_is_named(write, cli, settings, flags, notice):
    write({"a.cpp": "", "ascendlint.toml": settings})
    outcome = cli(*flags.split())
    assert (outcome.code, outcome.err.count(notice)) == (0, 1)


def test_a_prefix_with_one_default_rule_needs_no_notice(write, cli):
    write({"a.cpp": ""})
    assert cli("--select", "probe,probe-picky").err == ""


def test_settings_are_found_upward_past_the_root(lint):
    files = {"pyproject.toml": '[tool.ascendlint]\nignore = ["probe-fault"]', "p/.git": ""}
    assert column(lint(files | {"p/a/x.h": EVERYTHING}, "p/a"), "rule") == ["probe-doubt"]


def test_our_own_file_comes_before_pyproject_and_config_before_both(lint):
    files = {
        "a.cpp": EVERYTHING,
        "pyproject.toml": "[tool.ascendlint]\nselect = []",
        "ascendlint.toml": 'select = ["probe-doubt"]',
        "ci/other.toml": 'select = ["probe-picky"]\nexclude = ["vendor/old"]',
    }
    assert column(lint(files), "rule") == ["probe-doubt"]
    report = lint({"vendor/old/b.cpp": EVERYTHING}, "--config", "ci/other.toml")
    assert column(report, "rule") == ["probe-picky"]


def test_each_project_has_its_own_settings(write, cli):
    write({"one/ascendlint.toml": 'fail-on = "error"', "one/a.h": "int DOUBT;"})
    write({"two/ascendlint.toml": 'ignore = ["probe-doubt"]', "two/a.h": "int DOUBT;"})
    outcome = cli("one", "two")
    assert (outcome.code, "one/a.h" in outcome.out, "two/a.h" in outcome.out) == (0, True, False)
    assert cli(".", "--fail-on", "warning").code == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_settings_are_read_as_editors_save_them(lint, encoding):
    text = '# 不检查旧算子\r\n[tool.ascendlint]\r\nexclude = ["旧算子"]\r\n'
    files = {
        "pyproject.toml": text.encode(encoding),
        "旧算子/a.h": "int FAULT;",
        "b.h": "int FAULT;",
    }
    assert column(lint(files), "path") == ["b.h"]


def test_severity_can_be_changed(lint, cli):
    settings = '[severity]\nprobe-doubt = "error"\nprobe = "info"'
    report = lint({"a.cpp": EVERYTHING, "ascendlint.toml": settings})
    assert column(report, "severity") == ["info", "error"]
    assert cli("--select", "probe-fault").code == 0


def test_rules_can_be_ignored_by_path(lint):
    settings = '[per-file-ignores]\n"old/" = ["probe-fault"]\n"*.inc" = ["probe"]'
    report = lint({"ascendlint.toml": settings, "old/a.h": EVERYTHING, "new/b.inc": EVERYTHING})
    assert (column(report, "path"), column(report, "rule")) == (["old/a.h"], ["probe-doubt"])


def test_exclude_holds_for_named_files_and_the_flag_adds_to_it(lint):
    names = ["vendor/a.h", "src/gen/b.h", "src/c.h"]
    files = dict.fromkeys(names, "int FAULT;") | {"ascendlint.toml": 'exclude = ["vendor"]'}
    report = lint(files, *names, "--exclude", "gen")
    assert (column(report, "path"), report["summary"]["files"]) == (["src/c.h"], 1)


@pytest.mark.parametrize("pattern", ["./gen", "../p*/gen/", "./g*"])
def test_the_exclude_flag_takes_paths_as_a_shell_writes_them(write, cli, monkeypatch, pattern):
    write({"p[1]/gen/a.h": "int FAULT;", "p[1]/src/gen/b.h": "int FAULT;"})
    monkeypatch.chdir("p[1]")
    out = cli("--exclude", pattern).out
    assert "a.h" not in out
    assert "b.h" in out


def test_build_options_come_from_both_and_flags_win(write):
    settings = 'include-dirs = ["inc"]\ndefines = ["A", "B=2", "E="]\nsoc = "Ascend310P3"'
    write({"p/ascendlint.toml": settings})
    root = os.path.abspath("p")
    assert load_settings(root, Flags()).build.chips == (chip_named("ascend310p"),)
    flags = Flags(include_dirs=("sdk",), defines=("B=x=y",), socs=("ascend910b", "ascend910_93"))
    build = load_settings(root, flags).build
    assert build.include_dirs == (os.path.abspath("sdk"), os.path.abspath("p/inc"))
    assert dict(build.defines) == {"A": "1", "B": "x=y", "E": ""}
    assert build.chips == (chip_named("ascend910b"),)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("fail_on = 'error'", "fail_on: unknown setting; did you mean `fail-on`?"),
        ("fail-on = 'fatal'", "fail-on: expected one of error, warning, info"),
        ("fail-on = []", "fail-on: expected `str`, got `array`"),
        ("strict = 1", "strict: expected `bool`, got `int`"),
        ("baseline = ''", "baseline: expected `str` of length >= 1"),
        ("tool = 1", "tool: expected `object`"),
        ("tool.ascendlint = 1", "tool.ascendlint: expected `object`"),
        ("select = 'probe'", "select: expected `array`, got `str`"),
        ("exclude = [1]", "exclude[0]: expected `str`, got `int`"),
        ("exclude = ['!']", "exclude: bad path pattern"),
        ("ignore = ['probe-fualt']", "unknown rule `probe-fualt`; did you mean `probe-fault`?"),
        ("ignore = ['']", "ignore: unknown rule"),
        ("soc = ['h100']", "soc: unknown chip `h100`"),
        ("defines = ['1=2']", "defines: bad define"),
        ("severity = 'error'", "severity: expected `object`, got `str`"),
        ("[severity]\nnope = 'info'", "severity: unknown rule"),
        ("[per-file-ignores]\nold = 'probe'", "per-file-ignores[...]: expected `array`"),
        ("[tool.ruff]", "there is no [tool.ascendlint] table"),
        ("select = [\n\n}", "line 3"),
        ("\0", "not a text file"),
    ],
)
def test_a_bad_setting_is_one_line(write, cli, settings, message):
    write({"ascendlint.toml": settings, "a.cpp": ""})
    outcome = cli()
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert "ascendlint.toml: " in outcome.err
    assert message in outcome.err
