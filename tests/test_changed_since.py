"""--changed-since, against real git repositories."""

import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("probe_rules")


@pytest.fixture
def commit(git):
    def commit(folder="."):
        git("-C", folder, "add", "--all")
        git("-C", folder, "commit", "--message", "change")

    return commit


@pytest.fixture(autouse=True)
def repository(write, git, commit):
    """Each operator has a fault in a file that no test changes."""
    for name in "add", "mul", "算 子":
        write({f"{name}/op_kernel/old.cpp": "int FAULT;", f"{name}/op_host/host.cpp": "int a;"})
    write({"common/outer.h": '#include "inner.h"', "common/inner.h": "int b;"})
    write({"mul/op_kernel/user.cpp": '#include "outer.h"'})
    commit()
    git("branch", "base")


@pytest.fixture
def touched(lint):
    def touched(files, *arguments):
        report = lint(files, "--changed-since", "base", *arguments)
        return [finding["path"].partition("/")[0] for finding in report["findings"]]

    return touched


def test_nothing_changed_is_success(write, cli):
    write({"add/README.md": "words"})
    text = cli("--changed-since", "base")
    assert text.code == 0
    assert text.out.startswith("Nothing to check: no operator changed since base.")
    for name in "json", "sarif":
        outcome = cli("--changed-since", "base", "--output-format", name)
        assert outcome.code == 0
        assert "no operator changed since base" in outcome.err


def test_unstaged_staged_committed_and_untracked_changes_count(touched, git, commit):
    assert touched({"算 子/op_host/host.cpp": "int c;"}) == ["算 子"]
    git("add", "--all")
    assert touched({}) == ["算 子"]
    commit()
    assert touched({"add/op_host/new.h": ""}) == ["add", "算 子"]
    assert touched({}, "add", "mul") == ["add"]


def test_later_commits_of_the_ref_do_not_count(write, touched, git, commit):
    git("checkout", "base")
    write({"add/op_host/host.cpp": "int c;"})
    commit()
    git("checkout", "-")
    assert touched({"mul/op_host/host.cpp": "int c;"}) == ["mul"]


def test_a_rename_touches_both_operators(touched, git, commit):
    git("mv", "add/op_host/host.cpp", "mul/op_host/other.cpp")
    commit()
    assert touched({}) == ["add", "mul"]


def test_a_shared_header_touches_its_includers_even_when_deleted(touched):
    assert touched({"common/inner.h": "int c;"}) == ["mul"]
    os.remove("common/inner.h")
    assert touched({}) == ["mul"]


def test_a_header_that_moves_as_far_again_touches_its_includers(touched, git):
    git("mv", "common", "shared")
    assert touched({}) == ["mul"]


def test_it_works_from_a_folder_below(touched, monkeypatch):
    monkeypatch.chdir("mul")
    assert touched({"common/inner.h": "int c;"}) == ["op_kernel"]


def test_a_new_inner_repository_counts_as_a_whole(write, touched, git):
    write({"inner/sub/op_kernel/old.cpp": "int FAULT;"})
    git("init", "inner")
    assert touched({}) == ["inner"]


@pytest.mark.parametrize("name", ["impl.tpp", "impl"])
def test_an_included_file_of_any_ending_counts_even_when_deleted(write, touched, git, commit, name):
    write({"common/inner.h": f'#include "{name}"', f"common/{name}": "int b;"})
    commit()
    git("branch", "--force", "base")
    assert touched({f"common/{name}": "int c;"}) == ["mul"]
    os.remove(f"common/{name}")
    assert touched({}) == ["mul"]


@pytest.mark.parametrize(
    ("link", "target", "spelling"),
    [
        ("add/op_kernel/own.h", "../../far/real.h", "own.h"),
        ("add/op_kernel/linked", "../../far", "linked/real.h"),
    ],
)
def test_a_change_behind_a_link_or_of_the_link_counts(
    write, touched, git, commit, link, target, spelling
):
    write({"far/real.h": "", "near/real.h": "", "add/op_kernel/k.cpp": f'#include "{spelling}"'})
    os.symlink(target, link)
    commit()
    git("branch", "--force", "base")
    assert touched({"far/real.h": "int c;"}) == ["add"]
    write({"far/real.h": ""})
    os.remove(link)
    os.symlink(target.replace("far", "near"), link)
    assert touched({}) == ["add"]


def test_a_change_in_a_submodule_touches_its_users(write, touched, git, commit):
    write({"third/f.h": '#include "g.h"', "third/g.h": ""})
    write({"add/op_kernel/k.cpp": '#include "../../third/f.h"'})
    git("init", "third")
    commit("third")
    git("submodule", "add", "./third", "third")
    git("config", "submodule.third.ignore", "dirty")
    commit()
    git("branch", "--force", "base")
    assert touched({}) == []
    assert touched({"third/g.h": "int c;"}, "add", "mul") == ["add"]
    commit("third")
    assert touched({}) == ["add"]


def test_a_cmake_file_touches_the_kernels_that_may_take_their_chip_from_it(
    write, touched, git, commit
):
    write({"add/op_kernel/k.cpp": "__global__ void k() {}"})
    commit()
    git("branch", "--force", "base")
    assert touched({"CMakeLists.txt": "set(SOC_VERSION Ascend910B1)"}) == ["add"]


def test_a_finding_in_a_shared_header_comes_with_the_touched_operator(write, touched, git, commit):
    write({"common.h": "int SHARED;"})
    commit()
    git("branch", "--force", "base")
    assert touched({"add/op_kernel/k.cpp": "int USES;"}) == ["add", "common.h"]


def test_untouched_operators_keep_their_baseline_entries(cli, lint):
    cli("--write-baseline", "old.json")
    flags = "--changed-since", "base", "--baseline", "old.json"
    summary = lint({"add/op_kernel/old.cpp": "int mended;"}, *flags)["summary"]
    assert (summary["baselined"], summary["baseline_fixed"]) == (0, 1)


def refusal(cli, ref):
    outcome = cli(f"--changed-since={ref}")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    return outcome.err


@pytest.mark.parametrize("ref", ["mian", "--all", "base..HEAD", "0" * 40])
def test_a_bad_ref_is_refused(cli, ref):
    assert f"--changed-since {ref}: no such commit" in refusal(cli, ref)


def test_it_needs_git_and_a_repository(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "cannot run git" in refusal(cli, "base")
    os.rename(".git", "was-git")
    assert "not in a git repository" in refusal(cli, "base")


def test_a_shallow_clone_is_named(write, cli, monkeypatch, git, commit):
    write({"add/op_host/host.cpp": "int c;"})
    commit()
    git("clone", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), "clone")
    monkeypatch.chdir("clone")
    for ref in "origin/base", "HEAD~1":
        assert "the clone is shallow" in refusal(cli, ref)
    assert cli("--changed-since", "HEAD").code == 0
