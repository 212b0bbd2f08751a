"""Times ascendlint beside ast-grep on a large tree, and beside cppcheck on a small one.

Both trees are copied first, since files are edited. Linux only: memory is read from /proc.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ascendlint.cache.stamps import SETTLING_NANOSECONDS

FILES = 15
COPIES = 10
CHECK = [sys.executable, "-m", "ascendlint", "check", "--output-format", "concise", "--exit-zero"]
AST_GREP_CONFIG = 'ruleDirs: [rules]\nlanguageGlobs: {cpp: ["*.h"]}\n'
AST_GREP_RULE = """id: {id}
language: cpp
rule: {{pattern: {{context: "void f() {{ {call}; }}", selector: call_expression}}}}
"""


@dataclass
class Cost:
    seconds: float
    megabytes: int  # the peak, of all its processes together
    output: bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, metavar="FOLDER", help="such as ops-nn")
    parser.add_argument("--small", type=Path, metavar="FOLDER", help="such as vllm-ascend/csrc")
    options = parser.parse_args()
    for tree, compare in (options.large, beside_ast_grep), (options.small, beside_cppcheck):
        if tree:
            with tempfile.TemporaryDirectory() as scratch:
                compare(tree, Path(scratch))


def beside_ast_grep(tree: Path, scratch: Path) -> None:
    root = project(tree, scratch / "project", ["."])
    scan = ast_grep(scratch)
    scans = [measure(scan, root).seconds]
    print("| Run | Seconds | Slowest | ast-grep | Share |\n|---|--:|--:|--:|--:|")

    def row(name: str, costs: list[Cost]) -> None:
        """A shared machine changes its pace, so a row is held against the scans around it."""
        scans.append(measure(scan, root).seconds)
        times, yardstick = [cost.seconds for cost in costs], statistics.mean(scans[-2:])
        seconds = statistics.median(times)
        figures = f"{seconds:.2f} | {max(times):.2f} | {yardstick:.1f} | {seconds / yardstick:.3f}"
        print(f"| {name} | {figures} |", flush=True)

    cached = [*CHECK, "--cache-dir", str(scratch / "cache")]
    cold = measure(cached, root, watch_memory=True)
    row("Whole repository, empty cache", [cold])
    row("Whole repository, warm", warm := [measure(cached, root) for _ in range(3)])
    kernels, hosts = sample(root, "op_kernel/*.cpp"), sample(root, "op_host/**/*tiling*.cpp")
    for side, paths in ("kernel", kernels), ("tiling", hosts):
        row(f"One edited {side} file, warm", [measure([*cached, edited(p)], root) for p in paths])
    uncached = [*CHECK, "--no-cache"]
    row("One kernel file, no cache", [measure([*uncached, str(p)], root) for p in kernels])
    same = all(cost.output == cold.output for cost in warm)
    print(f"\nPeak memory {cold.megabytes} MB. Warm and cold reports are equal: {same}\n")


def beside_cppcheck(tree: Path, scratch: Path) -> None:
    one = project(tree, scratch / "one", ["."])
    many = project(tree, scratch / "many", [f"copy{number}" for number in range(COPIES)])
    single, tenfold = (measure([*CHECK, "--no-cache"], root).seconds for root in (one, many))
    print(f"One copy {single:.1f} s; {COPIES} copies {tenfold:.1f} s: {tenfold / single:.1f} times")
    command = ["cppcheck", "--quiet", "--language=c++", "--max-configs=1", "-j2", "."]
    print(f"cppcheck on one copy {measure(command, one).seconds:.1f} s")


def project(tree: Path, root: Path, copies: list[str]) -> Path:
    for name in copies:
        shutil.copytree(tree, root / name, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for arguments in ["init"], ["add", "--all", "--force"]:
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    time.sleep(SETTLING_NANOSECONDS / 1e9)  # the cache does not trust the stamps of newer files
    return root


def ast_grep(scratch: Path) -> list[str]:
    (scratch / "rules").mkdir()
    (scratch / "sgconfig.yml").write_text(AST_GREP_CONFIG)
    for id, call in ("workspace", "$OBJECT.SetWorkspace($$$)"), ("key", "TILING_KEY_IS($KEY)"):
        (scratch / "rules" / f"{id}.yml").write_text(AST_GREP_RULE.format(id=id, call=call))
    globs = [f"--globs={glob}" for glob in ("**/op_kernel/**", "**/op_host/**", "!**/tests/**")]
    return ["ast-grep", "scan", "-c", str(scratch / "sgconfig.yml"), *globs, "--json=stream", "."]


def sample(root: Path, pattern: str) -> list[Path]:
    paths = sorted(path for path in root.glob(f"**/{pattern}") if "tests" not in path.parts)
    if not paths:
        sys.exit(f"no file of the large tree matches {pattern}")
    return random.Random(0).sample(paths, min(FILES, len(paths)))


def edited(path: Path) -> str:
    path.write_bytes(b"// edited\n" + path.read_bytes())
    return str(path)


def measure(command: list[str], folder: Path, watch_memory: bool = False) -> Cost:
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        while watch_memory and process.poll() is None:
            peak = max(peak, kilobytes(process.pid))
            time.sleep(0.25)
        code, seconds = process.wait(), time.perf_counter() - start
        output.seek(0)
        cost = Cost(seconds, peak // 1024, output.read())
    if code:
        sys.exit(f"{command[0]} failed with {code}: {cost.output[-1000:].decode(errors='replace')}")
    return cost


def kilobytes(pid: int) -> int:
    """Of a process and its children. Pages that they share count once."""
    with suppress(OSError, IndexError):
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for each in lists for child in each.read_text().split()]
        return int(own) + sum(map(kilobytes, children))
    return 0


if __name__ == "__main__":
    main()
