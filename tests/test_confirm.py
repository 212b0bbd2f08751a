"""What the engine and the reports make of the model's verdicts."""

import json
import os
import re
import textwrap
from pathlib import Path

import pytest

from ascendlint import model
from ascendlint.finding import Note, Picture, Replay, Verdict


def scenario(operator, place):
    """The operator's text says what the model sees."""
    text = "".join(Path(path).read_text("utf-8") for path in operator.files)
    if "BROKEN" in text:
        raise KeyError("planted")
    verdict = next((each for each in Verdict if each.name in text), Verdict.CONFIRMED)
    picture = Picture("tiles", (("1", "1"), ("1", "[b]切")), (("1", "10"),), "times computed")
    summary = f"ran {os.path.basename(operator.folder)}"
    return Replay(verdict, summary, (("batch", "2"),), (Note(place, "it fails"),), picture, 3)


@pytest.fixture(autouse=True)
def probe_model(probe_rules, monkeypatch):
    for rule in "probe-fault", "probe-doubt":
        monkeypatch.setitem(model.SCENARIOS, rule, (__name__, "scenario"))


def verdicts(report):
    return [finding["verdict"] for finding in report["findings"]]


def test_check_drops_and_counts_the_refuted(lint, cli):
    report = lint({"a/k.cpp": "int FAULT, REFUTED;", "b/k.cpp": "int DOUBT, INCONCLUSIVE;"})
    assert verdicts(report) == ["inconclusive"]
    counts = {"errors": 0, "warnings": 1, "confirmed": 0, "inconclusive": 1, "refuted": 1}
    assert counts.items() <= report["summary"].items()
    assert (
        cli("a").out == "No findings. In the model: 1 refuted. 1 file checked, 0 places skipped.\n"
    )


def test_confirm_shows_the_refuted_and_they_do_not_fail_it(write, cli):
    write({"a/k.cpp": "int FAULT, REFUTED;", "b/k.cpp": "int FAULT;"})
    both = cli("confirm", "--output-format", "json")
    assert (both.code, verdicts(json.loads(both.out))) == (1, ["refuted", "confirmed"])
    assert json.loads(both.out)["summary"]["errors"] == 1
    alone = cli("confirm", "a")
    assert alone.code == 0
    assert "refuted in the model: ran a" in alone.out


def test_an_info_finding_is_never_dropped(lint):
    assert verdicts(lint("int REMARK, REFUTED;")) == ["inconclusive"]


def test_the_model_can_be_turned_off(lint, cli):
    assert verdicts(lint("int FAULT, REFUTED;", "--no-confirm")) == [None]
    assert verdicts(lint({"ascendlint.toml": "confirm = false"})) == [None]
    assert "refuted in the model" in cli("confirm").out


def test_the_setting_is_a_boolean(write, cli):
    write({"k.cpp": "", "ascendlint.toml": 'confirm = "no"'})
    assert "confirm: expected `bool`, got `str`" in cli().err


def test_a_rule_with_no_model_has_no_verdict(lint, cli):
    assert verdicts(lint("int NIT;", "--select", "probe-picky")) == [None]
    assert "this rule has no model" in cli("confirm", "--select", "probe-picky").out


def test_a_suppressed_finding_is_not_replayed(lint):
    assert lint("int FAULT, BROKEN; // NOLINT(probe-fault)")["failures"] == []


def test_a_crash_of_the_model_keeps_the_finding(write, cli):
    write("int FAULT, BROKEN;")
    outcome = cli("--output-format", "json")
    assert (outcome.code, verdicts(json.loads(outcome.out))) == (2, ["inconclusive"])
    assert "the model of probe-fault failed on example.cpp: KeyError" in outcome.err


def test_a_telling_that_stands_beats_a_graver_one_that_is_refuted(lint):
    files = {
        "common.h": "int SHARED;",
        "a/op_kernel/k.cpp": "int USES, GRAVE, REFUTED;",
        "b/op_kernel/k.cpp": "int USES, INCONCLUSIVE;",
        "c/op_kernel/k.cpp": "int USES;",
    }
    report = lint(files)
    assert [finding["message"] for finding in report["findings"]] == ["seen from c"]
    assert report["summary"]["refuted"] == 0


def test_check_gives_the_verdict_one_line(write, cli):
    write({"a/k.cpp": "int FAULT;"})
    assert "  = confirmed in the model: ran a (with batch = 2)\n" in cli().out
    first = cli("--output-format", "concise").out.splitlines()[0]
    assert first == "a/k.cpp:1:5: error: found FAULT (confirmed in the model) [probe-fault]"


def test_confirm_shows_the_whole_run(write, cli, monkeypatch):
    write({"a/k.cpp": "int FAULT;"})
    plain = cli("confirm").out
    assert plain.partition("  |\nconfirmed")[2] == textwrap.dedent("""\
         in the model: ran a (3 runs)
        inputs:
          batch = 2
        steps:
           1. it fails
              a/k.cpp:1:5 | int FAULT;
        tiles:
          expected  |  actual
          1 [1]     |  1 [10]
         [1][[b]切] |
          times computed; [ ] marks what differs

        Found 1 error. In the model: 1 confirmed. 1 file checked, 0 places skipped.
        """)
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = cli("confirm").out
    assert coloured != plain
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


def test_the_replay_in_json(lint):
    [finding] = lint({"a/k.cpp": "int FAULT;"})["findings"]
    step = {"path": "a/k.cpp", "line": 1, "column": 5, "message": "it fails"}
    assert finding["replay"] == {
        "summary": "ran a",
        "inputs": [{"name": "batch", "value": "2"}],
        "steps": [step | {"source": "int FAULT;"}],
        "picture": {
            "caption": "tiles",
            "expected": [["1", "1"], ["1", "[b]切"]],
            "actual": [["1", "10"]],
            "legend": "times computed",
        },
        "runs": 3,
    }
