"""What users install: the wheel, and the pre-commit hook."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

from ascendlint.project.cmake import CMAKE_FILES
from ascendlint.project.folder import SOURCE_EXTENSIONS
from ascendlint.rules import all_rules

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(target, source, folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder, cwd=source)
    return next(folder.iterdir())


def test_a_wheel_built_from_the_sdist_works_outside_the_checkout(tmp_path, cli):
    with tarfile.open(build("sdist", CHECKOUT, tmp_path / "sdist")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "source")
    source = next((tmp_path / "source").iterdir())
    wheel, site = build("wheel", source, tmp_path / "wheel"), tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)

    installed = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = "import ascendlint.rules as rules; print(*rules.__path__)"
    assert run(sys.executable, "-c", where, **installed).strip() == str(site / "ascendlint/rules")
    listing = run(site / "bin/ascendlint", "rule", **installed)
    assert [line.split()[0] for line in listing.splitlines()] == list(all_rules())

    arguments = source / "examples", "--output-format", "json", "--exit-zero"
    report = json.loads(run(site / "bin/ascendlint", *arguments, **installed))
    assert report["findings"]
    assert report == json.loads(cli(*arguments).out)


def test_the_hook_takes_every_file_that_can_matter():
    manifest = (CHECKOUT / ".pre-commit-hooks.yaml").read_text()
    files = re.compile(re.search(r"^  files: (.*)", manifest, re.M)[1])
    assert files.pattern in (CHECKOUT / "docs/ci.md").read_text()
    for extension in *SOURCE_EXTENSIONS, ".tpp", ".def", "":
        assert files.search(f"op_kernel/add{extension}")
        assert files.search(f"op_kernel/add{extension.upper()}")
    assert all(map(files.search, [*CMAKE_FILES, "ascendlint.toml", "pyproject.toml"]))
    assert not any(map(files.search, ["add.py", "add.h.in", "README.md"]))
