"""What reports say of fixes."""

from ascendlint.engine import Result
from ascendlint.finding import Fix
from ascendlint.phrases import counted


def offer(fix: Fix) -> str:
    return f"{fix.title} ({'--fix' if fix.is_safe else '--fix --unsafe-fixes'})"


def fixable(result: Result, *, safely: bool) -> int:
    return sum(each.fix is not None and each.fix.is_safe == safely for each in result.findings)


def fix_counts(result: Result, verb: str = "Fixed") -> str:
    """Empty if nothing was fixed, and nothing can be."""
    safe, unsafe = fixable(result, safely=True), fixable(result, safely=False)
    sentences = [] if result.fixed is None else [f"{verb} {counted(result.fixed, 'finding')}."]
    if first := safe or unsafe:
        subject = f"{first} more" if result.fixed else counted(first, "finding")
        flags = "--fix" if safe else "--fix --unsafe-fixes"
        rest = f", and {unsafe} more with --unsafe-fixes" if safe and unsafe else ""
        sentences.append(f"{subject} can be fixed with {flags}{rest}.")
    return " ".join(sentences)
