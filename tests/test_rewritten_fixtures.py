"""All the rules on the fixtures, saved in other forms, rewritten or damaged.

A normal run takes a sample. With ASCENDLINT_TEST_EFFORT=40 it takes every case, several times.
"""

import codecs
import json
import re
import shutil
from random import Random

import pytest
from rewrites import EFFORT, by_token, damaged, reformatted, renamed, with_comments
from test_fixtures import CASES, expectations_in, files_of

from ascendlint.project.folder import is_source
from ascendlint.rules import all_rules
from ascendlint.source import Source

STRIDE = 40
ROUNDS = max(EFFORT // STRIDE, 1)
READS_NAMES = {"core-guard-off-by-one"}  # as its page says


def sample(offset, stride=STRIDE):
    stride = stride // EFFORT if EFFORT < STRIDE else 1
    cases = CASES[offset % stride :: stride]
    return pytest.mark.parametrize("case", cases, ids=lambda c: f"{c.parent.name}/{c.name}")


@pytest.fixture
def texts(case):
    files = files_of(case).items()
    return {path: Source.decode(path, data).text for path, data in files if is_source(path)}


@pytest.fixture
def check(case, write, cli):
    def check(files, *flags):
        write(files_of(case))
        write({p: t if isinstance(t, bytes) else t.encode() for p, t in files.items()})
        flags = *expectations_in(files_of(case)).flags, "--select", ",".join(all_rules()), *flags
        outcome = cli("check", "--no-cache", "--output-format", "json", *flags)
        assert outcome.code in (0, 1), (outcome.err, files)
        return json.loads(outcome.out)

    return check


def gbk_with_a_stray_byte(text):
    # The second byte of this character is a backslash, which must not join two lines.
    return re.sub(r"(?m)(//.*[^\\\r\n])$", r"\1 誠", text).encode("gb18030") + b"\n// \xff"


FORMS = {
    "UTF-8 with BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "GBK": gbk_with_a_stray_byte,
    "stray bytes": lambda text: text.encode() + b"\n// \xe9t\xe9 \xff",
    "CRLF": lambda text: re.sub(r"\r?\n", "\r\n", text),
    "tabs": lambda text: re.sub(r"(?m)^ +", lambda blanks: "\t" * len(blanks[0]), text),
    "form feeds": lambda text: re.sub(r"(?m)^$", "\f", text),
    "continuations": lambda text: re.sub(r"(?m)^([^/#\n]*[,;{])$(?!\n\s*#)", r"\1 \\", text),
    "no final newline": str.rstrip,
}


@sample(0, STRIDE * 2)
def test_the_form_of_a_file_changes_nothing(texts, check):
    def shown(report):
        places = ("path", "line", "column", "end_line", "end_column")
        keys = (*places, "rule", "severity", "message", "verdict", "notes")
        findings = [[finding[key] for key in keys] for finding in report["findings"]]
        return findings, [(skip["path"], skip["line"]) for skip in report["skipped"]]

    expected = shown(check(texts))
    for name, form in FORMS.items():
        assert shown(check({path: form(text) for path, text in texts.items()})) == expected, name


@sample(10)
def test_comments_change_no_finding(texts, check):
    expected = by_token(check(texts, "--ignore", "unused-suppression"), texts)
    for seed in range(ROUNDS):
        commented = with_comments(texts, Random(seed))
        assert by_token(check(commented, "--ignore", "unused-suppression"), commented) == expected


@pytest.mark.skipif(not shutil.which("clang-format"), reason="needs clang-format")
@sample(15)
def test_reformatting_changes_no_finding(texts, check):
    if any("NOLINT" in text for text in texts.values()):
        pytest.skip("such a comment belongs to its line")
    new = reformatted(texts)
    assert by_token(check(new), new) == by_token(check(texts), texts)


@sample(20)
def test_renaming_changes_no_finding(texts, check):
    flags, new = ("--ignore", ",".join(READS_NAMES)), renamed(texts)
    assert by_token(check(new, *flags), new) == by_token(check(texts, *flags), texts)


@sample(30)
def test_damaged_files_make_nothing_fail(texts, check):
    for seed in range(3 * ROUNDS):
        random = Random(seed)
        path = random.choice(sorted(texts))
        check(texts | {path: damaged(texts[path], random)})
