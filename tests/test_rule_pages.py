"""A rule's docstring is its page: the examples in it are true, and docs/rules/ is current."""

import re
import runpy
from pathlib import Path

import pytest

from ascendlint.rules import all_rules

CHECKOUT = Path(__file__).parents[1]
each_rule = pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())


def example(rule, heading):
    """The files of a section. A block that starts with `// some/path.h` is that file."""
    section = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", rule.docstring, re.M | re.S)
    assert section, f"the docstring has no `## {heading}` section"
    files = {}
    for block in re.findall(r"^```cpp\n(.*?)^```", section[1], re.M | re.S):
        named = re.match(r"// *([\w./-]+\.\w+) *\n", block)
        path = named[1] if named else "example.cpp"
        files[path] = files.get(path, "") + block
    assert files, f"`## {heading}` has no cpp block"
    return files


@each_rule
def test_the_bad_example_gives_the_rule(rule, lint):
    files = example(rule, "Bad")
    suppressed = re.findall(r"NOLINT\((.*?)\)", "".join(files.values()))
    report = lint(files, "--select", ",".join([rule.name, *suppressed]))
    assert {finding["rule"] for finding in report["findings"]} == {rule.name}
    assert all(finding["help"] for finding in report["findings"])


@each_rule
def test_the_good_example_gives_nothing(rule, lint):
    settings = {"ascendlint.toml": f'extend-select = ["{rule.name}"]'}
    files = example(rule, "Good")
    assert files.keys() == example(rule, "Bad").keys(), "without a file, the rule may not even look"
    report = lint(files | settings)
    assert (report["findings"], report["skipped"]) == ([], [])


@each_rule
def test_the_module_is_named_after_its_rule(rule):
    assert rule.check.__module__ == "ascendlint.rules." + rule.name.replace("-", "_")


def test_the_pages_are_current():
    generated = runpy.run_path(str(CHECKOUT / "scripts/rule_pages.py"))["pages"]()
    saved = {path.name: path.read_text("utf-8") for path in CHECKOUT.glob("docs/rules/*.md")}
    assert saved == generated, "run `make docs`"
