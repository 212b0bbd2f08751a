"""Which files belong to which project."""

import os

import pytest

from ascendlint.engine import open_projects
from ascendlint.project.discovery import discover
from ascendlint.settings import Flags

GIT = {".git/HEAD": ""}


def empty(*names):
    return dict.fromkeys(names, "")


def relative(paths):
    return sorted(os.path.relpath(path) for path in paths)


def trees(*paths):
    found = discover([os.path.abspath(path) for path in paths])
    return {os.path.relpath(tree.root): tree for tree in found if tree.files or tree.unreadable}


def given(*paths):
    return relative(path for target in open_projects(paths, Flags()) for path in target.reported)


def test_sources_are_known_by_extension_in_any_case(write):
    write(GIT | empty("a.cpp", "b.H", "c.Asc", "d/e.cce", "f.py", "g.h.in", ".git/h.cpp"))
    assert relative(trees(".")["."].files) == ["a.cpp", "b.H", "c.Asc", "d/e.cce"]


def test_the_whole_project_is_read_but_only_the_given_paths_are_reported(write):
    write(GIT | empty("add/a.cpp", "add_v2/b.cpp", "mul/c.cpp", "mul/d.cpp", "README.md"))
    tree = trees("add", "mul/c.cpp", "README.md")["."]
    assert len(tree.files) == 4
    assert given("add", "mul/c.cpp", "README.md") == ["add/a.cpp", "mul/c.cpp"]


def test_the_sources_are_those_that_git_lists(write, git):
    write(
        {
            ".gitignore": "build/\n*.pb.h\n!keep.pb.h\nops/*\n!ops/mine\nlog/\n临时/\n",
            "a/.gitignore": "!build/\n/local.h\n",
            ".git/info/exclude": "out/",
        }
        | empty("x.pb.h", "a/keep.pb.h", "build/b.h", "a/build/b.h", "a/local.h", "a/b/local.h")
        | empty("ops/mine/k.h", "ops/other/k.h", "log/tracked.h", "log/other.h", "out/o.h")
        | empty("临时/t.h", "only/x.pb.h")
    )
    git("add", "--force", "log/tracked.h")
    listed = git("ls-files", "--cached", "--others", "--exclude-standard", "*.h").splitlines()
    assert {"ops/mine/k.h", "log/tracked.h"} < set(listed)
    assert relative(trees(".")["."].files) == sorted(listed)


def test_a_project_inside_a_repository_has_its_rules(write, git):
    write({".gitignore": "*.pb.h\nscratch/"} | empty("p/ascendlint.toml", "p/x.h", "p/x.pb.h"))
    write(empty("scratch/q/ascendlint.toml", "scratch/q/y.h"))
    assert given(".") == ["p/x.h"]
    assert given("scratch/q") == ["scratch/q/y.h"]


def test_what_is_named_is_taken_though_ignored(write, git):
    write({".gitignore": "build/\n*.pb.h"})
    operator = ["build/add/op_host/a.h", "build/add/op_kernel/b.h"]
    write(empty("x.pb.h", *operator))
    assert given("x.pb.h") == ["x.pb.h"]
    assert given("build") == operator
    assert relative(trees(operator[0])["."].files) == operator


@pytest.mark.parametrize("root", ["ascendlint.toml", ".git/HEAD"])
def test_outside_a_repository_nothing_is_ignored(write, cli, root):
    write({".gitignore": "log/"} | empty(root, "log/x.h"))
    assert given(".") == ["log/x.h"]
    assert cli().err == ""


@pytest.mark.parametrize("trouble", ["cannot run git", "git ls-files failed"])
def test_if_git_gives_no_answer_all_is_checked_and_the_run_says_so(
    write, git, cli, monkeypatch, trouble
):
    write({".gitignore": "log/"} | empty("x.h", "log/y.h"))
    assert "1 file checked" in cli().out
    if trouble == "cannot run git":
        monkeypatch.setenv("PATH", "")
    else:
        write({".git/index": "damaged"})
    outcome = cli()
    assert "2 files checked" in outcome.out
    assert f"the files that git ignores are checked too: {trouble}" in outcome.err


GENERATED = [
    "add/build_out/op_kernel/binary/ascend910b/src",
    "add/op_host/.ipynb_checkpoints",
    "add/op_kernel/kernel_meta_Add_12",
    "cceprint",
    "build/auto_gen/kernels",
    "build/lib.linux-aarch64-cpython-39/ops",
    "lib/site-packages/ops",
    "vendors/mine/op_impl/ai_core/tbe/mine_impl/dynamic",
    "configured/op_kernel",
    "environment/include",
]
MARKS = GIT | empty("configured/CMakeCache.txt", "environment/pyvenv.cfg")


@pytest.mark.parametrize("folder", GENERATED)
def test_a_generated_folder_is_read_only_on_purpose(write, cli, monkeypatch, folder):
    copy = f"{folder}/copy.cpp"
    write(MARKS | empty("add/op_host/add.cpp", copy))
    for paths in ["."], [copy], [copy, "add/op_host/add.cpp"]:
        assert relative(trees(*paths)["."].files) == ["add/op_host/add.cpp"]
    outcome = cli(copy)
    assert (outcome.code, outcome.err.count("are generated; to check them, name that")) == (0, 1)
    assert given(folder) == [copy]
    monkeypatch.chdir(folder)
    assert given("copy.cpp") == ["copy.cpp"]


def test_a_named_generated_folder_is_taken_whole(write):
    write(GIT | empty("build_out/op_kernel/CMakeFiles/x.cpp", "build_out/autogen/y.cpp"))
    assert len(given("build_out")) == 2


def test_sources_that_only_look_generated_stay(write):
    sources = ["add/op_kernel/autogen/a.h", "build/b.h", "in_source/c.h", "kernel_metadata/d.h"]
    write(GIT | empty(*sources, "in_source/CMakeCache.txt", "in_source/CMakeLists.txt"))
    assert given(".") == sources


@pytest.mark.parametrize(
    "marker",
    [
        {"p/.git": "gitdir: elsewhere"},
        {"p/ascendlint.toml": ""},
        {"p/pyproject.toml": "[tool.ascendlint]"},
        {"p/pyproject.toml": "[tool.ascendlint.severity]"},
    ],
)
def test_the_nearest_marked_folder_is_the_root(write, marker):
    write(GIT | marker | empty("p/a/x.h", "p/y.h", "z.h"))
    write({"p/a/pyproject.toml": "[tool.ascendlint-plugin]\nnot even toml"})
    assert relative(trees("p/a/x.h")["p"].files) == ["p/a/x.h", "p/y.h"]


def test_without_a_root_the_project_is_the_given_paths_and_their_operators(write):
    write(empty("add/op_host/a.h", "add/op_kernel/b.h", "mul/op_kernel/c.h", "sub/op_host/d.h"))
    write(empty("loose.h", "loose.cpp"))
    assert len(trees("add/op_host/a.h")["add"].files) == 2
    assert relative(trees("loose.cpp")["."].files) == ["loose.cpp"]
    assert relative(trees("loose.h")["."].files) == ["loose.cpp", "loose.h"]
    assert len(trees("add/op_kernel", "mul")["."].files) == 3


@pytest.mark.parametrize("paths", [["."], ["one", "two", "loose.h"], [".", "one/a.h", "two"]])
def test_each_repository_is_a_project_of_its_own(write, paths):
    write(empty("one/.git/HEAD", "one/a.h", "two/.git/HEAD", "two/b.h", "loose.h"))
    write(empty("two/vendor/.git", "two/vendor/c.h"))
    assert sorted(relative(target.reported) for target in open_projects(paths, Flags())) == [
        ["loose.h"],
        ["one/a.h"],
        ["two/b.h"],
        ["two/vendor/c.h"],
    ]


def test_links_are_followed_to_new_ground_only(write):
    write(empty("p/.git", "p/a/x.h", "outside/y.h"))
    links = {"p/a/up": "..", "p/same": "a", "p/out": "../outside", "p/out2": "../outside"}
    for link, target in (links | {"outside/back": "../p", "p/top": "..", "p/me": "me"}).items():
        os.symlink(target, link)
    assert relative(trees("p")["p"].files) == ["p/a/x.h", "p/out/y.h"]


def test_what_cannot_be_entered_is_listed(write, monkeypatch):
    write(GIT | empty("locked/x.h"))
    os.symlink("nowhere", "broken.h")
    os.mkfifo("pipe.h")
    scandir = os.scandir

    def refusing(folder):  # permissions would not stop a test that runs as root
        if folder.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        tree = trees(".")["."]
    assert relative(skip.path for skip in tree.unreadable) == ["broken.h", "locked", "pipe.h"]
    assert tree.files == ()
