"""Tiling keys: build one variant a key, launch each, and watch whether any runs an `else`."""

from collections.abc import Iterator, Sequence

import msgspec

from ascendlint.finding import Note, Picture, Replay, Verdict
from ascendlint.keys.built import Key, Keys, keys_of
from ascendlint.keys.dispatch import key_tests
from ascendlint.model.kernel import visits
from ascendlint.project import Operator
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.source import Place
from ascendlint.syntax import nodes as n

MAX_VARIANTS = 64

_MAX_ROWS = 12
_MAX_STEPS = 6


class Build(msgspec.Struct, frozen=True):
    """The kernel files that compile a place, for each of their chips."""

    units: list[Keys]
    keys: list[Key]  # those that some compilation of the place has
    certain: set[Key]  # those that every compilation of it has

    def naming(self, key: Key) -> Place | None:
        return next((use.place for each in self.units for use in each.uses if use.key == key), None)


def build_around(operator: Operator, place: Place) -> Build:
    project = operator.project
    offset = project.file(place.path).source.offset(place.line, place.column)
    units, possible, certain = [], set[Key](), []
    for root in project.roots_of(place.path):
        owner = operator if root in operator.files else project.operator(project.folder_of(root))
        for unit in owner.variants(root):
            if place.path not in unit.preprocessed.files or not unit.judges(place.path):
                continue
            if (given := unit.preprocessed.conditions_at(place.path, offset)) is not None:
                units.append(keys_of(unit))
                builds = units[-1].builds(frozenset(given))
                possible |= {build.key for build in builds}
                certain.append({build.key for build in builds if build.conditions <= {*given}})
    keys = sorted(possible, key=lambda key: (isinstance(key, str), key))
    return Build(units, keys, possible.intersection(*certain))


def replay_else(operator: Operator, place: Place) -> Replay | None:
    """None for a forgotten `if`: code that does not compile cannot be run."""
    build = build_around(operator, place)
    if not build.units:
        return Replay(Verdict.INCONCLUSIVE, "no kernel in sight compiles this `else`")
    if any(branch.forgot_if for each in build.units for *_, branch in _branches_at(each, place)):
        return None

    doubts = [skip.reason for each in build.units for skip in each.unread]
    if any(each.are_templates for each in build.units):
        doubts.append("template keys are not modelled")
    if len(build.keys) > MAX_VARIANTS:
        doubts.append(f"only {MAX_VARIANTS} of the {len(build.keys)} variants were run")
    steps: list[Note] = []
    runs = 0
    for key in _likeliest_first(build, place)[:MAX_VARIANTS]:
        if isinstance(key, str):
            doubts.append(f"the value of key `{key}` is out of sight")
            continue
        visit, runs = visits(operator, place, key), runs + 1
        if visit.reached:
            return _runs(build, place, key, visit.steps, runs)
        if visit.reached is None:
            doubts.append(f"with key {key}, {visit.reason}")
        elif (named := build.naming(key)) and len(steps) < _MAX_STEPS:
            steps.append(Note(named, f"key {key} is built; no input takes it to the `else`"))
    if doubts:
        return Replay(Verdict.INCONCLUSIVE, doubts[0], steps=tuple(steps), runs=runs)
    return _never_runs(build, place, steps, runs)


def _branches_at(keys: Keys, place: Place) -> Iterator[tuple[Body, n.If, n.Branch]]:
    for function in (each for each in keys.functions if each.path == place.path):
        try:
            body = keys.unit.body(function)
        except Unreadable:
            continue
        offset = body.file.source.offset(place.line, place.column)
        for chain in (node for node in n.walk(body.block) if isinstance(node, n.If)):
            yield from ((body, chain, b) for b in chain.branches if body.offset(b) == offset)


def _likeliest_first(build: Build, place: Place) -> list[Key]:
    """One key that enters the `else` ends the search, and the chain's own keys seldom do."""
    own = set()
    for keys in build.units:
        for body, chain, _ in _branches_at(keys, place):
            conditions = (branch.condition for branch in chain.branches if branch.condition)
            tests = {body.place(test) for each in conditions for test in key_tests(each)}
            own |= {use.key for use in keys.uses if use.place in tests}
    return sorted(build.keys, key=lambda key: key in own)


def _runs(build: Build, place: Place, key: int, steps: Sequence[Note], runs: int) -> Replay:
    """That refutes, unless the run may be of another build, or of another branch of one macro."""
    summary, verdict = f"key {key} is built, and runs this `else`", Verdict.INCONCLUSIVE
    if key not in build.certain:
        summary = f"key {key} would run this `else`, but only some builds have that key"
    elif any(len([*_branches_at(each, place)]) > 1 for each in build.units):
        summary = f"key {key} runs a branch of this macro, and the model cannot tell which"
    else:
        verdict = Verdict.REFUTED
    named = build.naming(key)
    built = [Note(named, f"the build collects key {key} here")] if named else []
    return Replay(verdict, summary, (("tiling key", str(key)),), (*built, *steps), runs=runs)


def _never_runs(build: Build, place: Place, steps: list[Note], runs: int) -> Replay:
    built = [(f"key {key}", "skips the else") for key in build.keys[:_MAX_ROWS]]
    picture = Picture(
        "a launch with each key",
        (*built, ("any other", "runs")),
        (*built, ("any other", "no entry: the launch fails")),
    )
    last = Note(place, "no variant runs this `else`")
    summary = "no built variant runs this `else`, and any other key would find no entry"
    return Replay(Verdict.CONFIRMED, summary, (), (*steps, last), picture, runs)
