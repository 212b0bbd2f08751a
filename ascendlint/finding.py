"""What a rule reports."""

from collections.abc import Iterable
from enum import Enum, IntEnum

import msgspec

from ascendlint.source import Place


class Severity(IntEnum):
    INFO = 1
    WARNING = 2
    ERROR = 3

    @property
    def label(self) -> str:
        return self.name.lower()


class Note(msgspec.Struct, frozen=True):
    """Another place involved in a finding."""

    place: Place
    message: str


class Unresolved(msgspec.Struct, frozen=True):
    """Something on a finding's path that the analysis could only guess at.

    A guess never makes an error. The finding is a warning at most, and the model does not judge
    it. If the guess hides code, which may do what the finding misses, it is only a skipped place.
    """

    place: Place
    reason: str  # a clause, such as "`Copy` may be any of 3 overloads"
    hides_code: bool = False


class Edit(msgspec.Struct, frozen=True, order=True):
    """Replaces the text of a place. An empty place inserts."""

    place: Place
    text: str  # with the line ends of its file


class Fix(msgspec.Struct, frozen=True):
    title: str
    edits: tuple[Edit, ...]
    is_safe: bool  # false if the layout or the behaviour changes
    also_mends: tuple[Place, ...] = ()  # other findings of the rule, which do not repeat the fix


class Verdict(Enum):
    CONFIRMED = "confirmed"
    INCONCLUSIVE = "inconclusive"
    REFUTED = "refuted"


class Picture(msgspec.Struct, frozen=True):
    """Expected against actual, as two grids of short cells: tiles, bytes or keys."""

    caption: str
    expected: tuple[tuple[str, ...], ...]
    actual: tuple[tuple[str, ...], ...]
    legend: str = ""


class Replay(msgspec.Struct, frozen=True):
    """What the reference model made of a finding."""

    verdict: Verdict
    summary: str  # what the model saw, or why it could not tell
    inputs: tuple[tuple[str, str], ...] = ()  # (name, value)
    steps: tuple[Note, ...] = ()
    picture: Picture | None = None
    runs: int = 0


class Finding(msgspec.Struct, frozen=True):
    rule: str
    severity: Severity
    place: Place
    message: str
    notes: tuple[Note, ...] = ()
    help: str = ""
    symbol: str = ""  # what the finding is about, in words that survive moved lines
    fix: Fix | None = None
    replay: Replay | None = None
    unresolved: tuple[Unresolved, ...] = ()
    cause: str = ""  # the same in another rule's finding, if that sees this fault from its side

    @property
    def verdict(self) -> Verdict | None:
        return self.replay.verdict if self.replay else None

    @property
    def paths(self) -> set[str]:
        """The files of its place and its notes."""
        return {self.place.path, *(note.place.path for note in self.notes)}

    def crossing(self, unresolved: Iterable[Unresolved]) -> "Finding":
        """The finding, given that it rests on these guesses too. The first guess gets a note."""
        guesses = tuple(dict.fromkeys((*self.unresolved, *unresolved)))
        if guesses == self.unresolved:
            return self
        notes = self.notes
        if not self.unresolved:
            notes = *notes, Note(guesses[0].place, f"not certain: {guesses[0].reason}")
        severity = min(self.severity, Severity.WARNING)
        return msgspec.structs.replace(self, severity=severity, notes=notes, unresolved=guesses)


class SkipKind(str, Enum):
    UNREADABLE = "unreadable"  # a file or a folder
    UNPARSED = "unparsed"
    LIMIT = "limit"
    UNRESOLVED = "unresolved"  # a name, a type, a call or a value
    UNPAIRED = "unpaired"  # a kernel with no host, or the reverse
    UNKNOWN_CHIP = "unknown-chip"


class Skip(msgspec.Struct, frozen=True, order=True):
    """A place that could not be analysed."""

    path: str
    line: int
    reason: str
    kind: SkipKind = SkipKind.UNRESOLVED

    @classmethod
    def at(cls, place: Place, reason: str, kind: SkipKind = SkipKind.UNRESOLVED) -> "Skip":
        return cls(place.path, place.line, reason, kind)


class Rule(msgspec.Struct, frozen=True):
    """A rule's identity. Its module holds the check, and the module's docstring is its page."""

    name: str
    default: bool = True
    compares_sides: bool = False  # it needs a kernel and its host

    def finding(
        self,
        severity: Severity,
        place: Place,
        message: str,
        *,
        notes: Iterable[Note] = (),
        help: str,
        symbol: str,
        fix: Fix | None = None,
        unresolved: Iterable[Unresolved] = (),
        cause: str = "",
    ) -> Finding:
        """`severity` is what the fault would have if nothing on its path were `unresolved`."""
        found = Finding(
            self.name, severity, place, message, tuple(notes), help, symbol, fix, cause=cause
        )
        return found.crossing(unresolved)
