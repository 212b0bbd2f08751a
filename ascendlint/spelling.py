"""Hints for mistyped names."""

from collections.abc import Iterable


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The tail of an error message; empty if nothing is close."""
    from difflib import get_close_matches  # slow to load

    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean `{close[0]}`?" if close else ""
