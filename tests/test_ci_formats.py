"""SARIF, GitHub, GitLab, JUnit and --statistics."""

import json
import os
from pathlib import Path
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
ODD_NAME = b'a: b,%#<&"\r\n\x1b\xff\xef\xbf\xbf{0}[x](1).cpp'
SOURCE = "/* 😀 */ int FAULT, FAULT;\nint ORIGIN, REMARK;\nint MURKY;\n"

probed = pytest.mark.usefixtures("probe_rules")


@pytest.fixture
def report(write, cli):
    def report(name, files, *arguments):
        write(files)
        return cli("--output-format", name, *arguments).out

    return report


@probed
def test_sarif(report):
    log = json.loads(report("sarif", {"算子/a b.cpp": SOURCE}))
    (run,) = log["runs"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert [result["level"] for result in run["results"]] == ["error", "error", "note"]
    first = run["results"][0]
    assert first["message"] == {"text": "found FAULT\nhelp: remove it"}
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "%E7%AE%97%E5%AD%90/a%20b.cpp"},
        "region": {"startLine": 1, "startColumn": 13, "endLine": 1, "endColumn": 18},
    }
    assert [each["message"]["text"] for each in first["relatedLocations"]] == ["it starts here"]
    rule = run["tool"]["driver"]["rules"][first["ruleIndex"]]
    assert rule["id"] == first["ruleId"] == "probe-fault"
    assert rule["help"]["markdown"].startswith("# probe-fault\n")
    (invocation,) = run["invocations"]
    (skip,) = invocation["toolExecutionNotifications"]
    assert invocation["executionSuccessful"]
    assert skip["message"]["text"] == "skipped: too murky"
    assert skip["locations"][0]["physicalLocation"]["region"] == {"startLine": 3}


@probed
@pytest.mark.parametrize(
    ("data", "hashes"),
    [
        (b"int FAULT;\n", ["6e05ed08e40fe2cb:1"]),
        (b"\n\r\tint  FAULT ;\r\n", ["6e05ed08e40fe2cb:1"]),
        (b"int FAULT;\n" * 13, ["d9e3de7c3d24d920:1", "d9e3de7c3d24d920:2"]),
        ("int FAULT; // 切分 😀".encode(), ["2b32b1e4e87f90e1:1"]),
        ("int FAULT; // 切分".encode("gbk"), ["86e2af264bd474b0:1"]),
    ],
)
def test_sarif_has_the_line_hashes_of_github(report, data, hashes):
    results = json.loads(report("sarif", data))["runs"][0]["results"]
    assert [r["partialFingerprints"]["primaryLocationLineHash"] for r in results[:2]] == hashes


def test_sarif_descriptions_fit_the_limit_of_github(report):
    for rule in json.loads(report("sarif", {}))["runs"][0]["tool"]["driver"]["rules"]:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024


def test_sarif_shows_the_replay_as_a_code_flow(report, lint):
    operator = EXAMPLES / "scaled_matmul"
    (finding,) = lint({}, operator)["findings"]
    (result,) = json.loads(report("sarif", {}, operator))["runs"][0]["results"]
    steps = [each["location"] for each in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    lines = [step["physicalLocation"]["region"]["startLine"] for step in steps]
    assert lines == [step["line"] for step in finding["replay"]["steps"]]
    assert result["properties"] == {"verdict": "confirmed"}


@probed
def test_github(report):
    assert report("github", SOURCE, "--verbose").splitlines()[1:] == [
        "::error file=example.cpp,line=1,endLine=1,col=20,endColumn=25,title=probe-fault::"
        "example.cpp:1:20: found FAULT%0Aexample.cpp:2:5: note: it starts here%0Ahelp: remove it",
        "::notice file=example.cpp,line=2,endLine=2,col=13,endColumn=19,title=probe-doubt::"
        "example.cpp:2:13: found REMARK",
        "::notice file=example.cpp,line=3,title=skipped::example.cpp:3: skipped: too murky",
        "Found 2 errors, 1 info. 1 file checked, 1 place skipped.",
    ]


@probed
def test_gitlab_and_what_it_has_no_room_for(write, cli):
    write(SOURCE)
    outcome = cli("--output-format", "gitlab", "--verbose")
    issue = json.loads(outcome.out)[2]
    assert issue.pop("fingerprint")
    assert issue == {
        "check_name": "probe-doubt",
        "description": "found REMARK",
        "severity": "info",
        "location": {"path": "example.cpp", "lines": {"begin": 2, "end": 2}},
    }
    assert outcome.code == 1
    assert outcome.err.startswith("example.cpp:3: skipped: too murky\nFound 2 errors")


@probed
def test_fingerprints_are_unique_and_stable(report, monkeypatch):
    def fingerprints(files):
        return [issue["fingerprint"] for issue in json.loads(report("gitlab", files))]

    before = fingerprints({".git/HEAD": "", "op/a.cpp": SOURCE, "op/b.cpp": SOURCE})
    assert len(set(before)) == 6
    monkeypatch.chdir("op")
    assert fingerprints({"op/a.cpp": "\n\n" + SOURCE.replace(" ", "\n")}) == before
    results = json.loads(report("sarif", {}))["runs"][0]["results"]
    assert [result["partialFingerprints"]["ascendlint/v1"] for result in results] == before


@probed
def test_junit_fails_what_fails_the_run(report):
    (suite,) = ElementTree.fromstring(report("junit", SOURCE))
    assert [case[0].tag for case in suite] == ["failure", "failure", "system-out", "skipped"]
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("4201")
    assert len({case.get("name") for case in suite}) == 4
    assert "example.cpp:2:5: note: it starts here" in suite[0][0].text
    assert ElementTree.fromstring(report("junit", {}, "--fail-on", "info")).get("failures") == "3"


@probed
def test_a_clean_run_and_a_broken_one_differ(report):
    (suite,) = ElementTree.fromstring(report("junit", "int fine;"))
    assert [list(case) for case in suite] == [[]]
    assert json.loads(report("gitlab", {})) == []
    assert json.loads(report("sarif", {}))["runs"][0]["results"] == []
    assert ElementTree.fromstring(report("junit", "int CRASH;")).get("errors") == "1"
    assert not json.loads(report("sarif", {}))["runs"][0]["invocations"][0]["executionSuccessful"]


@probed
def test_an_odd_file_name_stays_text(report):
    files = {os.fsdecode(ODD_NAME): "int FAULT, ORIGIN;"}
    annotation, _ = report("github", files).splitlines()
    assert annotation.startswith('::error file=a%3A b%2C%25#<&"%0D%0A\\x1b\\udcff')
    assert '::a: b,%25#<&"%0D%0A\\x1b' in annotation

    (case,) = ElementTree.fromstring(report("junit", {}).encode()).iter("testcase")
    assert case.get("file") == 'a: b,%#<&"\\r\\n\\x1b\\udcff\\uffff{0}[x](1).cpp'

    (result,) = json.loads(report("sarif", {}))["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote_to_bytes(uri) == ODD_NAME
    assert set(uri).isdisjoint(": #<[{")

    (issue,) = json.loads(report("gitlab", {}))
    assert issue["location"]["path"].encode() == ODD_NAME.replace(b"\xff", rb"\udcff")


@probed
def test_sarif_messages_hold_no_placeholder_or_link(report):
    files = {"{0}[x](1)/op_kernel/a.cpp": "int USES;", "common.h": "int SHARED;"}
    (result,) = json.loads(report("sarif", files))["runs"][0]["results"]
    assert result["message"]["text"] == r"seen from {{0}}\[x\](1)"


@probed
def test_statistics(write, cli):
    write("int FAULT, DOUBT, REMARK;\n" + "int DOUBT;\n" * 9)
    outcome = cli("--statistics")
    assert outcome.code == 1
    assert outcome.out.splitlines() == [
        "10  warning  probe-doubt",
        " 1  info     probe-doubt",
        " 1  error    probe-fault",
        "Found 1 error, 10 warnings, 1 info. 1 file checked, 0 places skipped.",
    ]
    beside_json = cli("--statistics", "--output-format", "json")
    assert len(json.loads(beside_json.out)["findings"]) == 12
    assert beside_json.err == outcome.out
