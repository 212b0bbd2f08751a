"""Helpers that drive ascendlint as a user does, in a temporary working directory."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from ascendlint import rules
from ascendlint.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("ASCENDLINT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def write(tmp_path, monkeypatch):
    """`write({relative path: text or bytes})`, or one text as example.cpp. Text is dedented."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in (files if isinstance(files, dict) else {"example.cpp": files}).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
            path.write_bytes(data)

    return write


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """`cli(*arguments)` runs the command line in this process."""
    monkeypatch.chdir(tmp_path)
    for variable in "NO_COLOR", "FORCE_COLOR":
        monkeypatch.delenv(variable, raising=False)

    def cli(*arguments):
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return cli


@pytest.fixture
def lint(write, cli):
    """`lint(files, *arguments)` writes the files, checks them and gives the JSON report."""

    def lint(files, *arguments):
        write(files)
        outcome = cli("check", "--output-format", "json", *arguments)
        assert outcome.code in (0, 1), outcome.err
        return json.loads(outcome.out)

    return lint


@pytest.fixture
def git(tmp_path, monkeypatch):
    """`git(*arguments)` runs git in a new repository, apart from the user's settings."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def git(*arguments):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        done = subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)
        return os.fsdecode(done.stdout)

    git("init")
    return git


@pytest.fixture
def probe_rules(monkeypatch):
    """Swaps the real rules for those in probe_rules/, to test the engine apart from them."""
    monkeypatch.setattr(rules, "__path__", [str(Path(__file__).parent / "probe_rules")])
    rules.all_rules.cache_clear()
    yield
    rules.all_rules.cache_clear()
    for name in [name for name in sys.modules if name.startswith("ascendlint.rules.probe")]:
        del sys.modules[name]
