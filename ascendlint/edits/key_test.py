"""Give the last branch of a `TILING_KEY_IS` chain a key test that the build can read."""

import re

from ascendlint.edits.lines import insertion
from ascendlint.finding import Fix
from ascendlint.keys.built import KEY_TESTS, KeyedBuild, Keys, keys_of
from ascendlint.keys.dispatch import Dispatch
from ascendlint.keys.host_keys import host_keys
from ascendlint.project.bodies import Body
from ascendlint.syntax import nodes as n

_ANOTHER_ELSE = re.compile(r"\s*else\b")


def insert_if(body: Body, branch: n.Branch) -> Fix | None:
    return _after_else(body, branch, " if", "Insert the missing `if`")


def name_key(keys: Keys, body: Body, branch: n.Branch, given: frozenset[str]) -> Fix | None:
    """`given` are the open `#if` conditions around the branch."""
    key = _only_key_left(keys, given)
    if key is None or _ANOTHER_ELSE.match(body.expanded.text, branch.end):
        return None  # a new `if` would take an outer statement's `else`
    if not Dispatch(keys, frozenset({KeyedBuild(key, given)})).reaching(body, branch):
        return None
    test = f"if (TILING_KEY_IS({key}{'UL' if key >= 2**63 else ''}))"
    return _after_else(body, branch, f" {test}", f"Write `else {test}`")


def _only_key_left(keys: Keys, given: frozenset[str]) -> int | None:
    """The one key that the host sets, and that none of the operator's kernel files builds."""
    project, root = keys.unit.project, keys.unit.root
    operator = project.operator(project.folder_of(root))
    built = {build.key for build in keys.builds(given)}
    for other in operator.roots_mentioning("|".join(KEY_TESTS)):
        if other != root and operator.definitions_of(other) == operator.definitions_of(root):
            built |= {b.key for unit in operator.variants(other) for b in keys_of(unit).builds()}
    left = {each.key for each in host_keys(operator, root)} - built
    is_known = not any(isinstance(key, str) for key in built)
    return left.pop() if is_known and len(left) == 1 else None


def _after_else(body: Body, branch: n.Branch, text: str, title: str) -> Fix | None:
    if body.macro_at(branch):
        return None
    edit = insertion(body.file, body.offset(branch) + len("else"), text)
    return Fix(title, (edit,), is_safe=False)
