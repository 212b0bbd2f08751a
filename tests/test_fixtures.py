"""Runs each case in fixtures/<rule>/: one source file, or a folder that is a small project.

It is checked with the folder's rule and those that it names. Anything more or less than its
comments expect fails:

    // expect: <rule> <severity>    a finding starts on this line; separate several with `;`
    // expect: <rule> <severity> <verdict>    and the model says so; `check` drops the `refuted`
    // expect: skipped              this line is listed as skipped
    // note: <text>                 some finding has a note on this line that holds the text
    // flags: <arguments>           added to the command line

One line may carry several of these, each after its own `//`.
"""

import json
import re
import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from ascendlint.project.folder import is_source
from ascendlint.rules import all_rules
from ascendlint.source import Source

FIXTURES = Path(__file__).parent / "fixtures"
CASES = sorted(FIXTURES.glob("*/*"))
MARKER = re.compile(r"//\s*(expect|note|flags):(.*?)(?=//\s*(?:expect|note|flags):|$)")


@dataclass
class Expectations:
    reports: Counter = field(default_factory=Counter)
    notes: list = field(default_factory=list)
    flags: list = field(default_factory=list)


def files_of(case):
    if case.is_file():
        return {case.name: case.read_bytes()}
    paths = sorted(path for path in case.rglob("*") if path.is_file())
    return {path.relative_to(case).as_posix(): path.read_bytes() for path in paths}


def expectations_in(files):
    expected = Expectations()
    for path, data in files.items():
        lines = re.split(r"\r\n?|\n", Source.decode(path, data).text)
        for number, line in enumerate(lines, start=1):
            for kind, text in MARKER.findall(line):
                if kind == "expect":
                    items = (" ".join(item.split()) for item in text.split(";"))
                    expected.reports.update((path, number, item) for item in items)
                elif kind == "note":
                    expected.notes.append((path, number, text.strip()))
                else:
                    expected.flags += shlex.split(text)
    return expected


def mismatches(expected, report):
    details = {}
    for finding in report["findings"]:
        key = finding["path"], finding["line"], f"{finding['rule']} {finding['severity']}"
        judged = *key[:2], f"{key[2]} {finding['verdict']}"
        if finding["verdict"] == "refuted" or expected.reports[judged] > len(
            details.get(judged, ())
        ):
            key = judged
        replay = finding["replay"]
        said = f" ({finding['verdict']}: {replay['summary']})" if replay else ""
        details.setdefault(key, []).append(finding["message"] + said)
    for skip in report["skipped"]:
        details.setdefault((skip["path"], skip["line"], "skipped"), []).append(skip["reason"])
    actual = Counter({key: len(texts) for key, texts in details.items()})

    for path, line, what in expected.reports - actual:
        yield f"{path}:{line}: missing {what}"
    for path, line, what in actual - expected.reports:
        yield f"{path}:{line}: surplus {what}: {' | '.join(details[path, line, what])}"
    notes = [note for finding in report["findings"] for note in finding["notes"]]
    for path, line, text in expected.notes:
        here = [note["message"] for note in notes if (note["path"], note["line"]) == (path, line)]
        if not any(text in message for message in here):
            yield f"{path}:{line}: missing note {text!r}; the line has {here}"


def as_parameter(case):
    known_miss = pytest.mark.xfail(case.name.startswith("missed_"), reason="a miss", strict=True)
    return pytest.param(case, id=f"{case.parent.name}/{case.name}", marks=known_miss)


@pytest.mark.parametrize("case", [as_parameter(case) for case in CASES])
def test_case(case, lint, cli):
    files = files_of(case)
    expected = expectations_in(files)
    text = "".join(Source.decode(path, data).text for path, data in files.items())
    selected = {case.parent.name, *(rule for rule in all_rules() if rule in text)}
    expected.flags[:0] = "--select", ",".join(selected)
    report = lint(files, *expected.flags)
    assert report["summary"]["files"], "the case holds no source file"
    if any(what.endswith(" refuted") for _, _, what in expected.reports):
        checked = report["findings"]
        report = json.loads(cli("confirm", "--output-format", "json", *expected.flags).out)
        assert checked == [each for each in report["findings"] if each["verdict"] != "refuted"]
    if problems := list(mismatches(expected, report)):
        pytest.fail("\n".join(problems), pytrace=False)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.is_dir()], ids=lambda c: f"{c.parent.name}/{c.name}"
)
def test_a_file_alone_gets_all_that_the_whole_says_of_its_operator(case, lint):
    files = files_of(case)
    flags = "--no-confirm", "--select", case.parent.name, *expectations_in(files).flags
    whole = lint({**files, ".git/HEAD": ""}, *flags)
    for path in filter(is_source, files):
        alone = lint({}, path, *flags)
        operator = re.match(r"(.*)op_(?:host|kernel)/", path)
        own = tuple(f"{operator[1]}op_{side}/" for side in ("host", "kernel")) if operator else path
        for key in "findings", "skipped":
            due = [each for each in whole[key] if each["path"].startswith(own)]
            assert [each for each in due if each not in alone[key]] == []
            assert [each for each in alone[key] if each not in whole[key]] == []


def test_the_harness_checks_verdicts(lint):
    padded = (
        "BEGIN_TILING_DATA_DEF(Data)\nTILING_DATA_FIELD_DEF(uint8_t, mode);\n"
        "TILING_DATA_FIELD_DEF(uint16_t, rows); // expect: tiling-field-misaligned warning {}\n"
        "END_TILING_DATA_DEF;\n"
    )
    for verdict, problems in ("", 0), ("confirmed", 0), ("inconclusive", 2), ("refuted", 2):
        files = {"a.h": padded.format(verdict).encode()}
        assert len(list(mismatches(expectations_in(files), lint(files)))) == problems


def test_every_rule_has_cases():
    assert set(all_rules()) <= {case.parent.name for case in CASES}


@pytest.mark.usefixtures("probe_rules")
def test_the_harness_tells_missing_from_surplus(lint):
    files = {
        "a.cpp": b"int FAULT; // expect: probe-fault error // note: elsewhere\n"
        b"int ORIGIN; // note: starts here\n"
        b"int DOUBT;\n"
        b"int fine; // expect: probe-fault error; skipped\n"
    }
    assert list(mismatches(expectations_in(files), lint(files))) == [
        "a.cpp:4: missing probe-fault error",
        "a.cpp:4: missing skipped",
        "a.cpp:3: surplus probe-doubt warning: found DOUBT",
        "a.cpp:1: missing note 'elsewhere'; the line has []",
    ]
