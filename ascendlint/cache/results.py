"""Results, each kept with the questions that were asked on the way to it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ascendlint.cache.files import KnownFiles
from ascendlint.cache.store import Store
from ascendlint.project import Project
from ascendlint.project.ledger import Question
from ascendlint.source import digest

Asked = Mapping[str, Iterable[str]]
IsReported = Callable[[str], bool]

# The paths and texts of the project's files, and the disk that its includes saw, settle these.
_FOLLOWING = (
    *(Question.INCLUDERS, Question.MEMBERS, Question.DEFINERS),
    *(Question.UNIT_TESTS, Question.SURVEYS, Question.ENTRIES, Question.LAUNCHERS),
)


class Results:
    def __init__(self, store: Store, files: KnownFiles, project: Project) -> None:
        self._store, self._files, self._project = store, files, project
        self._answers: dict[str, dict[str, str]] = {question.value: {} for question in Question}

    def load(self, name: str, reported: IsReported) -> Any:
        """None unless the project would answer each question as it did then."""
        match self._store.load(name):
            case [dict(asked), seal, result] if seal == self._seal(asked, reported):
                return result
        return None

    def save(self, name: str, reported: IsReported, result: object) -> None:
        """For the questions in the project's ledger."""
        project = self._project
        asked = {question.value: sorted(about) for question, about in project.ledger.asked.items()}
        paths = asked.get(Question.FILE.value, ())
        # A file that was saved during the run has been seen in two states.
        if all(project.file(path).digest == self._files.digest(path) for path in paths):
            self._store.save(name, [asked, self._seal(asked, reported), result])

    def save_whole(self, name: str, reported: IsReported, result: object) -> None:
        """For all that has been loaded: fewer questions, but any change in the project shows."""
        own, disk = self._project.surveys.unnoted, self._project.includes.disk
        asked = {
            each.value: list(self._answers[each]) for each in Question if each not in _FOLLOWING
        }
        asked[Question.FILE] = [path for path in asked[Question.FILE] if path not in own]
        asked[Question.TEXTS] = [""]
        asked[Question.LISTING], asked[Question.IS_FILE] = list(disk.listings), list(disk.files)
        self._store.save(name, [asked, self._seal(asked, reported), result])

    def _seal(self, asked: Asked, reported: IsReported) -> str:
        own = self._project.surveys.unnoted
        read = own if Question.TEXTS in asked else asked.get(Question.FILE, ())
        parts = ["+" if reported(path) else "-" for path in read]
        for question, subjects in asked.items():
            answers, ask = self._answers[question], self._asker(Question(question))
            for subject in subjects:
                if subject not in answers:
                    answers[subject] = digest(repr(ask(subject)))
                parts.append(answers[subject])
        return digest("".join(parts))

    def _asker(self, question: Question) -> Callable[[str], object]:
        project = self._project
        match question:
            case Question.FILE:
                digest_of, links = self._files.digest, project.includes.links
                return lambda p: (
                    digest_of(p),
                    p in project.surveys,
                    links(p),
                    project.entry_macros,
                )
            case Question.INCLUDERS:
                return project.includes.includers
            case Question.MEMBERS:
                return lambda folder: project.operator(folder).files
            case Question.DEFINERS:
                return project.files_defining
            case Question.ENTRIES:
                return project.files_with_entry
            case Question.LAUNCHERS:
                return project.files_launching
            case Question.UNIT_TESTS:
                return project.unit_test_folder
            case Question.BUILD:
                return project.build_of
            case Question.CMAKE:
                return project.chip_setting
            case Question.NAMING:
                return lambda subject: project.naming(*reversed(subject.split(" ", 1)))
            case Question.SURVEYS:
                return lambda _: project.surveys.unnoted
            case Question.TEXTS:
                own, targets = project.surveys.unnoted, project.links.targets
                return lambda _: ([(path, self._files.digest(path)) for path in own], targets)
            case Question.LISTING:
                return lambda folder: sorted(project.includes.disk.listing(folder))
            case Question.IS_FILE:
                return project.includes.disk.is_file
