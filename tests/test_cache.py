"""The cache saves work, and never changes a result."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ascendlint.cache import stamps, store, walks
from ascendlint.engine import remember
from ascendlint.source import Source

EXAMPLES = Path(__file__).parents[1] / "examples"
STRUCT = """
{include}
namespace optiling {{
BEGIN_TILING_DATA_DEF({name})
TILING_DATA_FIELD_DEF(uint8_t, mode);
TILING_DATA_FIELD_DEF({type}, rows); {comment}
END_TILING_DATA_DEF;
}}
"""
KERNEL = """
#include "{header}"
__global__ __aicore__ void run(GM_ADDR workspace) {{
    Matmul<A, B, C> mm;
    Prepare(mm, workspace);
    if (TILING_KEY_IS(1)) {{ mm.Iterate<false>(); }} {rest}
}}
"""
PREPARES = "template <class T> void Prepare(T& mm, GM_ADDR workspace) {{ {body} }}\n"


@pytest.fixture(autouse=True)
def stamps_are_trusted_at_once(monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_NANOSECONDS", 0)
    monkeypatch.setattr(stamps, "_RENEWALS_WORTH_A_SAVE", 0)


@pytest.fixture
def analysed(monkeypatch):
    """The names of the operators that were analysed, not recalled."""
    names, analyse = [], remember.analyse

    def noting(target, folder):
        names.append(os.path.basename(folder))
        return analyse(target, folder)

    monkeypatch.setattr(remember, "analyse", noting)
    return names


@pytest.fixture
def check(cli, git, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    return lambda *flags: cli("check", "--output-format", "json", "--jobs", 1, *flags)


def entries(cache_dir):
    return [path for path in cache_dir.glob("*/*") if len(path.name) == 32]


def test_a_warm_run_analyses_nothing(check, analysed):
    cold = check()
    assert analysed and json.loads(cold.out)["findings"]
    analysed.clear()
    assert (check(), analysed) == (cold, [])


def test_a_warm_run_loads_one_result_and_lists_no_plain_folder(check, monkeypatch, tmp_path):
    check()
    loaded, load = [], store.Store.load
    monkeypatch.setattr(store.Store, "load", lambda *args: loaded.append(args[1]) or load(*args))
    listed, list_folder = [], walks.list_folder
    monkeypatch.setattr(walks, "list_folder", lambda path: listed.append(path) or list_folder(path))
    check()
    assert [name.partition("\n")[0] for name in loaded] == ["walk", "files", "all"]
    assert listed == [str(tmp_path)]


def test_an_edit_costs_one_operator_and_reads_no_other(check, analysed, monkeypatch):
    check()
    with open("add_bias/op_kernel/add_bias.cpp", "a") as file:
        file.write("// edited\n")
    read, real = [], Source.read
    monkeypatch.setattr(Source, "read", lambda path: read.append(path) or real(path))
    analysed.clear()
    check("--output-format", "concise")
    assert analysed == ["add_bias"]
    assert read and all("add_bias" in path for path in read if os.path.exists(path))


def test_a_hook_and_a_whole_run_share_their_results(check, analysed):
    check("add_bias/op_kernel/add_bias.cpp")
    assert analysed == ["add_bias"]
    check()
    assert analysed.count("add_bias") == 1
    analysed.clear()
    hook = "row_reduce/op_kernel/row_reduce.cpp", "add_bias/op_host"
    assert (check(*hook), analysed[:]) == (check(*hook, "--no-cache"), [])


def test_a_file_that_git_starts_to_track_is_noticed(lint, git):
    assert lint({".gitignore": "log/", "log/x.h": ""})["summary"]["files"] == 0
    git("add", "--force", "log/x.h")
    assert lint({})["summary"]["files"] == 1


def test_an_edit_that_keeps_size_and_time_is_noticed(check):
    check()
    path = Path("row_reduce/op_kernel/row_reduce.cpp")
    before, cold = path.stat(), check()
    path.write_text(" " * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cold != check() == check("--no-cache")


@pytest.mark.parametrize(
    "change",
    [
        {"a/op_host/local.h": "using Count = uint8_t;"},  # an ignored header comes beside it
        {"generated/first.h": "using Count = uint8_t;"},  # or where a path leads
        {"generated/count.h": "using Count = uint8_t;"},  # or is edited
        {"b/CMakeLists.txt": "project(b)"},
        {"b/.gitignore": "tiling.h"},
        {".git/info/exclude": "b/"},
        {"b/op_host/CMakeCache.txt": ""},
        {"b/pyproject.toml": "[tool.ascendlint]"},
        {"empty/inner/new.h": ""},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_that_touches_no_source_of_the_project_is_noticed(lint, git, change):
    headers = "local.h", "../../generated/first.h", "../../generated/count.h"
    header = next((each for each in headers if Path(each).name in str(change)), headers[-1])
    files = {
        f"{name}/op_host/tiling.h": STRUCT.format(
            include=f'#include "{header}"', name="Data", type=type, comment=""
        )
        for name, type in (("a", "Count"), ("b", "int32_t"))
    }
    files |= {".gitignore": "generated/\nlocal.h", "empty/inner/README": ""}
    files |= dict.fromkeys(["b/CMakeLists.txt", "b/.gitignore", "b/pyproject.toml"], "")
    before = lint(files | {"generated/count.h": "using Count = int64_t;"})
    assert before != lint(change) == lint({}, "--no-cache")


def test_a_link_whose_target_comes_or_goes_is_noticed(lint, write):
    write({"p/.git/HEAD": "", "p/a/x.h": ""})
    os.symlink("../../outside", "p/a/folder")
    os.symlink("../../outside/y.h", "p/a/file.h")
    assert lint({}, "p")["summary"]["files"] == 1
    assert lint({"outside/y.h": ""}, "p")["summary"]["files"] == 3
    shutil.rmtree("outside")
    assert lint({}, "p") == lint({}, "p", "--no-cache")


def test_a_fresh_stamp_vouches_for_nothing(write, monkeypatch):
    write("")
    monkeypatch.setattr(stamps, "SETTLING_NANOSECONDS", 3600 * 10**9)
    assert stamps.stamps(["example.cpp", ".", "absent"]) == [stamps.NO_STAMP] * 3


@pytest.fixture
def second_process(monkeypatch):
    monkeypatch.setattr(stamps, "_PATHS_WORTH_A_PROCESS", 1)


def test_a_second_process_takes_the_stamps_while_this_one_works(second_process, monkeypatch):
    paths = [str(EXAMPLES), __file__, "absent"]
    expected, real, asked_here = stamps.stamps(paths), stamps._stamp, []
    monkeypatch.setattr(stamps, "_stamp", lambda *given: asked_here.append(1) or real(*given))
    assert (stamps.stamps_during(os.wait, paths), asked_here) == (expected, [])


def test_two_processes_meet_midway(second_process):
    paths = [str(EXAMPLES), __file__, "absent"] * 3_000
    assert stamps.stamps_during(list, paths) == stamps.stamps(paths)


def no_process():
    raise BlockingIOError


@pytest.mark.parametrize("fork", [no_process, lambda real=os.fork: real() or os._exit(1)])
def test_stamps_come_without_a_second_process_too(second_process, monkeypatch, fork):
    monkeypatch.setattr(os, "fork", fork)
    assert stamps.stamps_during(list, [__file__]) == stamps.stamps([__file__]) != [stamps.NO_STAMP]


def test_an_interrupt_leaves_no_second_process_behind(second_process, monkeypatch):
    def interrupted():
        raise KeyboardInterrupt

    children, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])
    with pytest.raises(KeyboardInterrupt):
        stamps.stamps_during(interrupted, [__file__] * 20_000)
    with pytest.raises(ChildProcessError):
        os.waitpid(children[0], os.WNOHANG)


def test_a_name_that_does_not_decode_is_kept(tmp_path):
    kept, value = store.Store(str(tmp_path), "/project"), ["caf\udce9.h", -(2**63)]
    kept.save("name", value)
    assert kept.load("name") == value


def test_a_fresh_checkout_of_the_same_text_is_warm(check, analysed, tmp_path):
    check()
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    analysed.clear()
    check()
    assert analysed == []


def test_another_version_starts_cold(check, analysed, monkeypatch):
    check()
    count = len(analysed)
    monkeypatch.setattr(store, "_version", lambda *_: "another")
    check()
    assert len(analysed) == 2 * count


def test_the_version_covers_modules_at_any_depth(write, tmp_path):
    write({"one/a/b/deep.py": "x = 1", "two/a/b/deep.py": "x = 2"})
    assert store._version(str(tmp_path / "one")) != store._version(str(tmp_path / "two"))


def test_no_cache_writes_nothing_and_cache_dir_moves_it(check, cache_dir, tmp_path):
    check("--no-cache")
    check("--cache-dir", "kept")
    assert (entries(cache_dir), bool(entries(tmp_path / "kept"))) == ([], True)


def replace_with_pipe(path):
    path.unlink()
    os.mkfifo(path)


def replace_with_folder(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"\x80\x04\xff" * 99),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_text(path.read_text().replace('"Severity",3', '"Severity",1')),
        replace_with_pipe,
        replace_with_folder,
    ],
)
def test_damage_changes_nothing(check, cache_dir, damage):
    cold = check()
    for path in entries(cache_dir):
        damage(path)
    assert check() == check() == cold


def test_a_cache_that_cannot_be_written_changes_nothing(check):
    Path("taken").touch()
    assert check("--cache-dir", "taken/cache") == check("--no-cache")


def test_runs_at_once_agree(check):
    command = [sys.executable, "-m", "ascendlint", "--output-format", "json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    outputs = [run.communicate()[0] for run in runs]
    assert {*outputs, check().out} == {check("--no-cache").out}


def test_only_its_own_unused_folders_are_removed(check, cache_dir):
    names = "project-" + "0" * 32, "project-" + "1" * 32, "precious"
    for name in names:
        (cache_dir / name).mkdir()
    for name in names[::2]:
        os.utime(cache_dir / name, (0, 0))
    check()
    assert [(cache_dir / name).exists() for name in names] == [False, True, True]


def random_file(rng, outside):
    pick, operator = rng.choice, rng.choice(["a", "b", "c", "c/examples/d"])
    near = [f"{operator}/op_host", f"{operator}/op_kernel", "common", "common/inner", "generated"]
    folder = pick([*near, str(outside)])
    return pick(
        [
            lambda: (
                f"{operator}/op_host/tiling.h",
                STRUCT.format(
                    include=pick(['#include "types.h"', '#include "types.h"', ""]),
                    name=pick(["Data", "Other"]),
                    type=pick(["uint8_t", "Count", "Count", "bool"]),
                    comment=pick(["", "", "// NOLINT(tiling-field-misaligned)"]),
                ),
            ),
            lambda: (
                f"{operator}/op_kernel/kernel.cpp",
                KERNEL.format(
                    header=pick(["prepare.h", "../../generated/prepare.h"]),
                    rest=pick(["", "else { Work(); }", "else { Work(; }"]),
                ),
            ),
            lambda: (f"{folder}/types.h", f"using Count = {pick(['uint8_t', 'int64_t'])};\n"),
            lambda: (
                f"{folder}/prepare.h",
                PREPARES.format(body=pick(["", "mm.SetWorkspace(workspace, 8);"])),
            ),
            lambda: (f"{folder}/types.h", '#include "types.def"\n'),
            lambda: (f"{folder}/types.def", pick(["using Count = uint8_t;", "void F() { G(; }"])),
            lambda: (f"{operator}/build.sh", ""),
            lambda: (f"{operator}/CMakeLists.txt", pick(["", "project(own)"])),
            lambda: (f"{operator}/pyproject.toml", pick(["", "", "[tool.ascendlint]"])),
            lambda: (f"{operator}/.gitignore", pick(["", "types.h", "op_kernel/"])),
            lambda: (".gitignore", pick(["generated/\n", "inner/\n", "b/\n"])),
            lambda: ("ascendlint.toml", pick(['soc = "ascend310p"', 'exclude = ["b"]', ""])),
        ]
    )()


@pytest.mark.parametrize("seed", range(int(os.environ.get("ASCENDLINT_EDIT_SEEDS", 4))))
def test_warm_equals_cold_under_random_edits(seed, write, cli, git, tmp_path_factory, request):
    if seed % 2:
        request.getfixturevalue("second_process")
    rng, outside, reports = random.Random(seed), tmp_path_factory.mktemp("outside"), set()
    files = dict(random_file(rng, outside) for _ in range(25))
    write(files)
    for _ in range(25):
        if rng.random() < 0.3:
            os.remove(path := rng.choice(sorted(files)))
            del files[path]
            if (folder := Path(path).parent) != outside and not any(folder.iterdir()):
                folder.rmdir()
        else:
            files.update(change := dict([random_file(rng, outside)]))
            write(change)
        one = rng.choice(sorted(files))
        for paths in ["."], ["." if os.path.isabs(one) else one]:
            flags = "--output-format", "json", "-I", outside, *paths
            warm = cli(*flags)
            assert warm == cli(*flags) == cli(*flags, "--no-cache")
            reports.add(warm.out)
    assert len(reports) > 5
