"""What an `OpDef` class declares: inputs, outputs, attributes and a configuration for each chip.

Every rule needs this and the calls are a flat list, so it is read from the text, unparsed.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

import msgspec
from msgspec.structs import replace

from ascendlint.project.chips import Chip, chip_named
from ascendlint.source import Place
from ascendlint.syntax.arms import Arm
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.file import Invocation, SourceFile
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.text import closing

_CALLS = "Input|Output|Attr|AddConfig|ExtendCfgInfo"
_FILE, _ENTRY = "opFile.value", "opInterface.value"
_MAX_COPIES = 8

_RECEIVER = re.compile(r"(\w+)\s*\)?\s*(?:\.|->)")
_ATTRIBUTE_TYPE = re.compile(r"\.\s*((?:List){0,2}(?:Int|Float|Bool)|String)\s*\(")
# A macro, a `...`, or a function that is handed the definition, may declare more than is in sight.
_DELEGATES = re.compile(
    r"[;{}]\s*(?:[A-Z][A-Z\d_]+\s*[(;]|\.\.\.|…)|[(,]\s*\*?\s*this\s*[,)](?!\s*\.)"
)


class Attribute(msgspec.Struct, frozen=True):
    name: str
    type: str  # `Int`, `ListFloat` and so on; empty if it is not in sight
    place: Place


class Config(msgspec.Struct, frozen=True):
    """One `AddConfig`. What it says of inputs and outputs is merged into the operator's."""

    chip: Chip | None  # None: a chip that is not known
    place: Place | None  # None: implied, as there is no `AddConfig` for the chip
    stem: str | None  # of the kernel file; None: out of sight
    entry: str | None
    inputs: tuple[str, ...] | None  # None: some are out of sight
    outputs: tuple[str, ...] | None
    soc: str | None = None  # the chip's name as it is written, if it is a literal


class Definition(msgspec.Struct, frozen=True):
    """One `OP_ADD`. A flat `op_host` folder holds many."""

    type: str
    path: str
    place: Place
    kernel_stems: tuple[str, ...]  # the names of its kernel files, without the extension
    chips: tuple[Chip, ...]  # none: unknown
    configs: tuple[Config, ...]
    default: Config
    attributes: tuple[Attribute, ...] | None  # None: some are out of sight
    computes_shapes: bool  # `OutputShapeDependOnCompute`, which adds a kernel parameter
    callbacks: str  # the arguments of `SetTiling`, `SetInferShape` and their like


def snake_case(type: str) -> str:
    """The vendor's spelling of a kernel file's name: `Conv3DV2` gives `conv3_dv2`."""
    return re.sub(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", type).lower()


def read_definitions(file: SourceFile) -> Iterator[Definition]:
    dead = [arm for arm in file.arms if _is_never_compiled(arm)]

    def is_live(start: int) -> bool:
        return not any(start in arm for arm in dead)

    added = [call for call in file.invocations("OP_ADD") if call.arguments and is_live(call.start)]
    calls = [call for call in file.invocations(_CALLS) if is_live(call.start)] if added else []
    ranges = {
        type: [span for span in _class_ranges(file, type) if is_live(span.start)]
        for type in (call.arguments[0].text for call in added)
    }
    for call in added:
        type = call.arguments[0].text
        foreign = [span for other, spans in ranges.items() if other != type for span in spans]
        yield _Reader(file, call, calls, ranges[type], foreign).definition()


def _is_never_compiled(arm: Arm) -> bool:
    value = evaluate(parse_expression(arm.condition), lambda _: None)
    return value is not None and not value.value


def _class_ranges(file: SourceFile, type: str) -> list[range]:
    """The class, and its methods that are written outside it."""
    name = re.escape(type)
    heads = re.finditer(
        rf"(?:(?:class|struct)\s+{name}\b|\n\s*{name}::\w+\s*\()[^;{{]*{{", file.bare
    )
    return [range(head.start(), closing(file.bare, head.end() - 1) or 0) for head in heads]


def _literal(call: Invocation, index: int = 0) -> str | None:
    text = call.arguments[index].text if index < len(call.arguments) else ""
    return text[1:-1] if re.fullmatch(r'"[^"]*"', text) else None


class _Reader:
    def __init__(
        self,
        file: SourceFile,
        added: Invocation,
        calls: list[Invocation],
        own: list[range],
        foreign: list[range],
    ) -> None:
        self._file, self._text, self._own = file, file.bare, own
        self._type, self._place = added.arguments[0].text, file.place(added.start, added.end)
        self._calls = [call for call in calls if not any(call.start in span for span in foreign)]
        self._class = " ".join(file.bare[span.start : span.stop] for span in own)

    def definition(self) -> Definition:
        name = snake_case(self._type)
        default = Config(None, None, name, name, self._names("Input"), self._names("Output"))
        if re.search(r"\bVIRTUAL\b", self._class):
            default = replace(default, inputs=None)
        added = [call for call in self._calls if call.name == "AddConfig"]
        latest = {_literal(call) or call.start: call for call in added}
        configs = tuple(self._config(call, default) for call in latest.values())
        renamed = [_literal(call, 1) for call in self._calls if _literal(call) == _FILE]
        callbacks = re.findall(r"\bSet(?:Tiling|Infer\w+)\s*\(([^()]*)", self._class)
        return Definition(
            self._type,
            self._file.path,
            self._place,
            (name, *filter(None, renamed)),
            tuple(c.chip for c in configs if c.chip) if all(map(_literal, added)) else (),
            configs,
            default,
            self._attributes(),
            "OutputShapeDependOnCompute" in self._class,
            " ".join(callbacks),
        )

    @cached_property
    def _is_complete(self) -> bool:
        derives_directly = re.match(r"[^{]*:\s*(?:public\s+)?(?:\w*::)*OpDef\s*{", self._class)
        return bool(derives_directly) and not _DELEGATES.search(self._class)

    def _receiver(self, call: Invocation) -> str:
        """What a chain of calls starts from."""
        start = self._text.rfind(";", 0, call.start) + 1
        chain = self._text[start : call.start]
        while (shorter := re.sub(r"{[^{}]*}", "", chain)) != chain:
            chain = shorter
        first = _RECEIVER.search(re.split("[{}]", chain)[-1])
        return first[1] if first else "this"

    def _declared(self, kind: str) -> list[Invocation] | None:
        """The operator's own `Input`, `Output` or `Attr` calls, if they are all in plain sight."""
        calls = [call for call in self._calls if call.name == kind]
        calls = [call for call in calls if self._receiver(call) == "this"]
        for call in calls:
            inside = any(call.start in span for span in self._own)
            conditional = any(not arm.is_default for arm in self._file.arms_at(call.start))
            if conditional or not inside or not _literal(call):
                return None
        return calls if self._is_complete else None

    def _names(self, kind: str) -> tuple[str, ...] | None:
        calls = self._declared(kind)
        return None if calls is None else tuple({_literal(call) or "": 0 for call in calls})

    def _attributes(self) -> tuple[Attribute, ...] | None:
        calls = self._declared("Attr")
        if calls and _leaves_block(self._text[calls[0].start : calls[-1].start]):
            return None  # helpers need not run in the order in which they are written
        found: dict[str, Attribute] = {}
        for call in calls or ():
            name = _literal(call) or ""
            type = _ATTRIBUTE_TYPE.search(self._text, call.end, self._text.find(";", call.end))
            if type or name not in found:
                place = self._file.place(call.start, call.end)
                found[name] = Attribute(name, type[1] if type else "", place)
        return None if calls is None else tuple(found.values())

    def _config(self, added: Invocation, default: Config) -> Config:
        place = self._file.place(added.start, added.end)
        soc = _literal(added)
        config = replace(default, chip=chip_named(soc or ""), place=place, soc=soc)
        given = added.arguments[1].text if len(added.arguments) > 1 else ""
        calls = self._calls_on(given, added.start, _MAX_COPIES) if given else []
        if calls is None:
            keys = {_literal(call) for call in self._calls if call.name == "ExtendCfgInfo"}
            stem, entry = (None if key in keys else default.stem for key in (_FILE, _ENTRY))
            return replace(config, stem=stem, entry=entry, inputs=None, outputs=None)
        for call in calls:
            name = _literal(call)
            if call.name == "Input":
                config = replace(config, inputs=_merged(config.inputs, name))
            elif call.name == "Output":
                config = replace(config, outputs=_merged(config.outputs, name))
            elif name == _FILE:
                config = replace(config, stem=_literal(call, 1))
            elif name == _ENTRY:
                config = replace(config, entry=_literal(call, 1))
        return config

    def _calls_on(self, value: str, before: int, copies: int) -> list[Invocation] | None:
        """What has been done to a configuration: a variable, or the result of a helper."""
        named = re.fullmatch(r"\s*(?:this\s*->\s*)?(\w+)\s*(\(.*\))?\s*", value, re.DOTALL)
        if not named or not copies:
            return None
        name = named[1]
        if named[2]:
            helper = rf"OpAICoreConfig\s+{name}\s*\([^;{{]*{{.*?\breturn\b([^;]*)"
            returned = re.search(helper, self._text, re.DOTALL)
            return self._calls_on(returned[1], returned.start(1), copies - 1) if returned else None
        declaration = rf"(?:OpAICoreConfig|auto)\s+{name}\s*(?:=([^;]*)|[({{]([^;]*)[)}}]\s*)?;"
        declared = [*re.finditer(declaration, self._text[:before])]
        if not declared:
            return None
        start, source = declared[-1].end(), (declared[-1][1] or declared[-1][2] or "").strip()
        between = re.sub(r"AddConfig\s*\([^()]*\)", "", self._text[start:before])
        if re.search(rf"\w\s*\((?:[^();]*,)?\s*&?{name}\s*[,)]|\b{name}\s*=", between):
            return None
        is_copy = source and source[0] != '"'
        copied = self._calls_on(source, declared[-1].start(), copies - 1) if is_copy else []
        own = [c for c in self._calls if start <= c.start < before and self._receiver(c) == name]
        return None if copied is None else copied + own


def _leaves_block(text: str) -> bool:
    return any(depth < 0 for depth in accumulate((c == "{") - (c == "}") for c in text))


def _merged(names: tuple[str, ...] | None, name: str | None) -> tuple[str, ...] | None:
    return None if names is None or name is None else tuple(dict.fromkeys((*names, name)))
