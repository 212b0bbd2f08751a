"""Imports point one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]

# Top first. A part may import those on later lines, and none beside it.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"lsp"},
    {"report"},
    {"fix"},
    {"engine"},
    {"settings", "cache"},
    {"rules"},
    {"edits"},
    {"flow", "model", "fields"},
    {"layout"},
    {"keys", "opdef"},
    {"project"},
    {"syntax"},
    {"finding", "patterns"},
    {"source", "validation"},
    {"closure", "decoding", "errors", "phrases", "saving", "__version__"},
    {"__init__"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
MODULES = {
    path.relative_to(CHECKOUT).as_posix(): path
    for path in sorted([*CHECKOUT.glob("ascendlint/**/*.py"), *CHECKOUT.glob("rules/*.py")])
}


def imports_of(path, package):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    wrong = []
    for name, path in MODULES.items():
        steps = name.removeprefix("ascendlint/").removesuffix(".py").split("/")
        own = steps[0]
        if own not in DEPTH:
            pytest.fail(f"give `{own}` its place in LAYERS")
        for imported in imports_of(path, ".".join(["ascendlint", *steps[:-1]])):
            top, part, *_ = [*imported.split("."), "__init__"]
            upward = top == "ascendlint" and part != own and DEPTH.get(part, -1) <= DEPTH[own]
            if upward or top == "rules":  # a bare `rules` exists only in a checkout
                wrong.append(f"{name} imports {imported}")
    assert wrong == []
