"""A guess never makes an error."""

import pytest

from ascendlint.engine import remember

pytestmark = pytest.mark.usefixtures("probe_rules")


def test_a_guess_makes_a_warning_that_says_why(lint):
    (finding,) = lint("int GUESSED;", "--select", "probe-guess")["findings"]
    assert finding["severity"] == "warning"
    assert [note["message"] for note in finding["notes"]] == ["not certain: `f` is murky"]


def test_a_guess_that_hides_code_makes_a_skip(lint):
    report = lint("int HIDDEN;", "--select", "probe-guess")
    assert report["findings"] == []
    reason = "`probe-guess` cannot be decided: `f` is murky"
    assert report["skipped"] == [
        {"path": "example.cpp", "line": 1, "reason": reason, "kind": "unresolved"}
    ]


def test_ignoring_a_rule_in_a_file_accepts_its_skips_there(lint):
    files = {"a.cpp": "int HIDDEN;", "b.cpp": "int HIDDEN;"}
    files["ascendlint.toml"] = '[per-file-ignores]\n"a.cpp" = ["probe-guess"]'
    assert [skip["path"] for skip in lint(files, "--select", "probe-guess")["skipped"]] == ["b.cpp"]


def test_guesses_and_skips_come_back_from_the_cache(lint, monkeypatch):
    first = lint({".git/HEAD": "", "a.cpp": "int GUESSED, HIDDEN;"}, "--select", "probe-guess")
    assert first["findings"] and first["skipped"]
    monkeypatch.setattr(remember, "analyse", lambda *_: pytest.fail("it is analysed again"))
    assert lint({}, "--select", "probe-guess") == first
