"""For docs/measurements.md: findings, labels and planted faults by rule, and the known host keys.

`labels/<rule>.tsv` has a row for each finding that was read: its path in the corpus, its line,
`true` or `false`, and why. A row that says `harmless` is a planted change that breaks nothing.
"""

import argparse
import os
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from planting import shipped, trials

from ascendlint import rules
from ascendlint.cache import default_folder
from ascendlint.engine import Target, open_projects, run
from ascendlint.finding import Finding, Severity
from ascendlint.keys.host_keys import host_keys
from ascendlint.settings import Flags

FOLDERS = "ops-nn", "ops-transformer", "vllm-ascend", "asc-devkit/examples"
LABELS = Path(__file__).resolve().parent / "labels"
SAMPLE = 30

Labels = dict[tuple[str, int], str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help=f"the folder that holds {', '.join(FOLDERS)}")
    parser.add_argument("--select", help="rule names, separated by commas")
    parser.add_argument("--only", choices=["findings", "plants", "keys"])
    parser.add_argument("--list", action="store_true", help="show what is unread, lost or missed")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    names = options.select.split(",") if options.select else list(rules.all_rules())
    os.chdir(options.corpus)
    targets = open_projects(FOLDERS, Flags(select=tuple(names), cache_dir=default_folder()))

    if options.only in (None, "findings"):
        print_findings(names, targets, options.jobs, options.list)
    if options.only in (None, "plants"):
        print_plants(names, targets, options.list)
    if options.only == "keys" or not (options.only or options.select):
        print_keys(targets)


def print_findings(
    names: Sequence[str], targets: Sequence[Target], jobs: int | None, verbose: bool
) -> None:
    result = run(targets, jobs)
    print("| Rule | Errors | Warnings | Infos | Read | True |\n|---|--:|--:|--:|--:|--:|")
    for rule in names:
        found = [finding for finding in result.findings if finding.rule == rule]
        labels, counts = _labels(rule), Counter(finding.severity for finding in found)
        graver = [_key(finding) for finding in found if finding.severity > Severity.INFO]
        read = [labels[key] for key in graver if key in labels]
        cells = [*(counts[each] for each in reversed(Severity)), len(read), read.count("true")]
        print(f"| `{rule}` | {' | '.join(map(str, cells))} |")
        for finding in _to_read(found) if verbose else ():
            if _key(finding) not in labels:
                print("unread", *_key(finding), finding.severity.label, finding.message, sep="\t")
        reported = set(map(_key, found))
        for key in labels if verbose else ():
            if labels[key] == "true" and key not in reported:
                print("lost", *key, sep="\t")
    print(f"\n{result.files} files, {len(result.skipped)} places skipped\n")
    for problem in (*result.failures, *(result.skipped if verbose else ())):
        print(problem)


def print_plants(names: Sequence[str], targets: Sequence[Target], verbose: bool) -> None:
    print("| Rule | Planted | Harmless | Caught |\n|---|--:|--:|--:|")
    for rule in names:
        labels, tried = _labels(rule), list(trials(rule, targets))
        if not tried:
            continue
        missed = [(os.path.relpath(each.path), each.line) for each in tried if not each.caught]
        harmless = [key for key in missed if labels.get(key) == "harmless"]
        caught = len(tried) - len(missed)
        print(f"| `{rule}` | {len(tried)} | {len(harmless)} | {caught} |", flush=True)
        for key in missed if verbose else ():
            if key not in harmless:
                print("missed", *key, sep="\t")


def print_keys(targets: Sequence[Target]) -> None:
    """Of the operators that call `SetTilingKey` in sight and have a kernel entry."""
    counts: Counter[str] = Counter()
    for target in targets:
        for operator in shipped(target):
            entries = [root for root in operator.roots if target.project.surveys[root].has_entry]
            known = {key.key is not None for root in entries for key in host_keys(operator, root)}
            if known:
                counts["all" if all(known) else "some" if any(known) else "none"] += 1
            target.project.release()
    shares = (f"{each} for {counts[each]}" for each in ("all", "some", "none"))
    print(f"\nHost keys known, of {counts.total()} operators: {', '.join(shares)}")


def _to_read(found: Sequence[Finding]) -> list[Finding]:
    """All errors, and a seeded sample of each lower severity."""
    chosen = []
    for severity in reversed(Severity):
        alike = [finding for finding in found if finding.severity is severity]
        # Each draws its own lot, so that one more finding does not reshuffle the sample.
        alike.sort(key=lambda finding: random.Random(repr(_key(finding))).random())
        chosen += alike if severity is Severity.ERROR else alike[:SAMPLE]
    return chosen


def _key(finding: Finding) -> tuple[str, int]:
    return os.path.relpath(finding.place.path), finding.place.line


def _labels(rule: str) -> Labels:
    file = LABELS / f"{rule}.tsv"
    rows = file.read_text("utf-8").splitlines() if file.is_file() else []
    return {(row[0], int(row[1])): row[2] for row in (row.split("\t") for row in rows)}


if __name__ == "__main__":
    main()
