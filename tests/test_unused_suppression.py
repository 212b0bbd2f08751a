"""A suppression is called unused only when nothing can have been missed."""

import os

from ascendlint import engine
from ascendlint.engine.analyse import analyse
from ascendlint.settings import Flags

HEADER = "common/step.h"
FILES = {
    ".git/HEAD": "",
    HEADER: """\
        template <class T> __aicore__ inline void Step(T &mm) {
            mm.SetWorkspace(workspace, 64);
            mm.template Iterate<false>(); // NOLINT(matmul-async-workspace)
        }
        """,
    "add/op_kernel/add.cpp": """\
        #include "step.h"
        __global__ __aicore__ void add() { Matmul<A, B, C> mm; Step(mm); }
        """,
}


def test_it_is_reported_at_the_name_and_does_not_fail_the_run(lint, cli):
    (finding,) = lint(FILES, HEADER)["findings"]
    assert (finding["line"], finding["column"], finding["end_column"]) == (3, 45, 67)
    assert cli().code == 0


def test_the_named_rule_must_have_run_on_the_file(lint):
    assert lint(FILES, "--select", "unused-suppression")["findings"] == []
    assert lint({"ascendlint.toml": '[per-file-ignores]\n"common/" = ["matmul"]'})["findings"] == []


def test_a_skipped_caller_counts_even_outside_the_given_paths(lint):
    caller = FILES["add/op_kernel/add.cpp"].replace("Step(mm);", "Step(mm); int a = = 1;")
    findings = lint(FILES | {"add/op_kernel/add.cpp": caller}, HEADER)["findings"]
    assert [finding["rule"] for finding in findings] == ["syntax-error"]


def test_every_operator_that_compiles_the_file_must_be_analysed(write):
    write(FILES)
    (target,) = engine.open_projects([HEADER], Flags())
    own, user = (analyse(target, os.path.abspath(folder)) for folder in ("common", "add"))
    assert engine.result_of([(target, [own])]).findings == []
    assert len(engine.result_of([(target, [own, user])]).findings) == 1
