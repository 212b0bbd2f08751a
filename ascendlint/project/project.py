"""All the files of one project, and the operators that they form."""

import copy
from collections import defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any

from ascendlint.closure import closure
from ascendlint.finding import Skip
from ascendlint.project import places
from ascendlint.project.build_files import Naming, naming
from ascendlint.project.cmake import ChipSetting, chip_setting
from ascendlint.project.included import included_files
from ascendlint.project.includes import Includes
from ascendlint.project.launches import KernelNames, kernels_launched_by
from ascendlint.project.ledger import Ledger, Question, Surveys
from ascendlint.project.links import Links
from ascendlint.project.operator import Operator
from ascendlint.project.options import BuildOptions
from ascendlint.project.problems import parse_problems
from ascendlint.project.survey import Survey, survey
from ascendlint.source import Source
from ascendlint.syntax.file import SourceFile

_KEPT_FILES = 400  # enough for the headers that many operators share


class Project:
    def __init__(
        self,
        root: str,
        files: Sequence[str],
        options: BuildOptions,
        buffers: Mapping[str, str] | None = None,
        surveys: dict[str, Survey] | None = None,  # of the files, if they are known
        others: Collection[str] = (),  # files that are sources only if one includes them
        links: Links | None = None,
    ) -> None:
        self.ledger = Ledger()
        self.root, self.options = root, options
        self.others, self.links = others, links or Links()
        self._buffers = dict(buffers or {})
        self._files: dict[str, SourceFile] = {}
        self.entry_macros: tuple[str, ...] = ()  # they stand for `__global__`
        self._index(surveys or {path: survey(self._read(path).source.text) for path in files})

    def _index(self, surveys: dict[str, Survey]) -> None:
        self._included = included_files(self, surveys, self.others)
        surveys = surveys | self._included if self._included else surveys
        paths = sorted(surveys)
        if paths != list(surveys):
            surveys = {path: surveys[path] for path in paths}
        marking = (found.entry_macros for found in surveys.values() if found.entry_macros)
        macros = tuple(sorted(set(" ".join(marking).split())))
        if macros != self.entry_macros:
            self.entry_macros, self._files = macros, {}
        self.surveys = Surveys(surveys, self.ledger, self._resurvey if macros else None)
        self.includes = self.includes_among(surveys)
        self._folders = places.Folders(paths, self.surveys.has_entry)
        self._kernel_names: KernelNames | None = None
        self._struct_files: dict[str, list[str]] = defaultdict(list)
        for path, found in surveys.items():
            if found.macro_structs:
                for name in dict.fromkeys(found.macro_structs):
                    self._struct_files[name].append(path)

    def _resurvey(self, path: str) -> Survey:
        return survey(self.file(path).source.text, self.entry_macros)

    def includes_among(self, surveys: Mapping[str, Survey]) -> Includes:
        search = self.options.include_dirs
        return Includes(self.root, surveys, search, self.links, self.ledger, self.file)

    def update(self, files: Container[str], texts: Mapping[str, str | None]) -> None:
        """Follow an edit, reading only what changed. Operators taken earlier are out of date.

        `files` are the project's files now. `texts` names each file that changed, came or went,
        with its unsaved text, or None for what the disk holds.
        """
        for path, text in texts.items():
            self._files.pop(path, None)
            if text is None:
                self._buffers.pop(path, None)
            else:
                self._buffers[path] = text
        own = [path for path in texts if path in files or path in self._included]
        new = {path: survey(self.file(path).source.text) for path in own}
        old = {path: self.surveys.unnoted[path] for path in texts if path in self.surveys}
        if new != old or self.entry_macros:
            kept = {path: found for path, found in self.surveys.unnoted.items() if path not in old}
            self._index({p: found for p, found in (kept | new).items() if p not in self._included})
        elif len(new) < len(texts):  # an ignored file can be included too
            self.includes.forget_answers()

    def edited(self, texts: Mapping[str, str]) -> "Project":
        """A copy in which some files have these texts. This project stays as it is."""
        other = copy.copy(self)
        other._buffers, other._files = dict(self._buffers), dict(self._files)
        named = {name: text for path, text in texts.items() for name in self.links.names(path)}
        other.update(self.surveys, named | dict(texts))
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_files": {}}

    def _read(self, path: str) -> SourceFile:
        text = self._buffers.get(path)
        file = SourceFile.read(path) if text is None else SourceFile(Source(path, text))
        file.entry_macros = self.entry_macros
        return file

    def file(self, path: str) -> SourceFile:
        """Never fails: an unreadable file is empty, and `parse_problems` gives the reason."""
        self.ledger.note(Question.FILE, path)
        self._files[path] = self._files.pop(path) if path in self._files else self._read(path)
        return self._files[path]

    def release(self) -> None:
        """Forget the files that were used longest ago. Call it between operators."""
        for path in list(self._files)[:-_KEPT_FILES]:
            del self._files[path]

    def folder_of(self, path: str) -> str:
        folder = self._folders.of(path)
        if places.has_side_name(path):
            self.ledger.note(Question.MEMBERS, folder)
        return folder

    def side_of(self, path: str) -> str | None:
        """The folder around a file that holds its operator's host or its kernels."""
        self.folder_of(path)
        return self._folders.side_of(path)

    def operator(self, folder: str) -> Operator:
        self.ledger.note(Question.MEMBERS, folder)
        return Operator(self, folder, self._folders.members(folder))

    def operators_around(self, paths: Collection[str]) -> list[Operator]:
        """The operators that hold these files or include them, and those that they launch."""
        everything = len(paths) >= len(self.surveys)
        touched = paths if everything else closure(paths, self.compiled_into)
        if not everything:
            touched = [*touched, *(k for path in touched for k in kernels_launched_by(self, path))]
        return [self.operator(folder) for folder in sorted(set(map(self.folder_of, touched)))]

    def compiled_into(self, path: str) -> list[str]:
        """The files that include this one, but for unit tests of it."""
        tests = self.unit_test_folder(path)
        includers = self.includes.includers(path)
        return [other for other in includers if self.unit_test_folder(other) in (None, tests)]

    def is_root(self, path: str) -> bool:
        """Whether a file is analysed as a translation unit, not just as part of one."""
        if not places.is_header(path) and self.surveys[path].has_entry:
            return True
        above = closure([path], self.compiled_into)
        if len(above) == 1:
            return True
        # Files that only include each other would otherwise never be looked at.
        return path == min(above) and all(path in closure([o], self.compiled_into) for o in above)

    def roots_of(self, path: str) -> list[str]:
        """The translation units that a file is part of."""
        above = closure([path], self.compiled_into)
        return [other for other in above if other in self.surveys and self.is_root(other)]

    def unit_test_folder(self, path: str) -> str | None:
        if "test" not in path:
            return None
        self.ledger.note(Question.UNIT_TESTS, path)
        return places.unit_test_folder(path, self.root, self._folders)

    def build_of(self, path: str) -> places.Build:
        self.ledger.note(Question.BUILD, path)
        return places.build_of(path, self.root)

    def chip_setting(self, folder: str) -> ChipSetting | None:
        self.ledger.note(Question.CMAKE, folder)
        return chip_setting(folder)

    def naming(self, folder: str, macro: str) -> Naming:
        self.ledger.note(Question.NAMING, f"{macro} {folder}")
        return naming(folder, macro)

    def files_defining(self, macro_struct: str) -> Sequence[str]:
        """The files that may hold `BEGIN_TILING_DATA_DEF` of this name."""
        self.ledger.note(Question.DEFINERS, macro_struct)
        return self._struct_files.get(macro_struct, ())

    def files_with_entry(self, name: str) -> Sequence[str]:
        self.ledger.note(Question.ENTRIES, name)
        return self._kernels().defined.get(name, ())

    def files_launching(self, name: str) -> Sequence[str]:
        """The files that may launch an entry of this name directly."""
        self.ledger.note(Question.LAUNCHERS, name)
        return self._kernels().launched.get(name, ())

    def _kernels(self) -> KernelNames:
        self._kernel_names = self._kernel_names or KernelNames(self.surveys)
        return self._kernel_names

    def parse_problems(self, path: str) -> list[Skip]:
        return parse_problems(self, path)
