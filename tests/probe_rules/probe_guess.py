"""GUESSED and HIDDEN are errors that rest on a guess."""

from ascendlint.finding import Rule, Severity, Unresolved

from ._words import places_of

RULE = Rule("probe-guess", default=False)


def check(operator):
    for word in "GUESSED", "HIDDEN":
        for place in places_of(word, operator.files):
            guess = Unresolved(place, "`f` is murky", hides_code=word == "HIDDEN")
            yield RULE.finding(
                Severity.ERROR, place, word, help="", symbol=word, unresolved=[guess]
            )
