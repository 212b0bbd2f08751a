"""Read the declarations of a file. Function bodies are only located."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace
from tree_sitter import Node

from ascendlint.syntax.declarations import Alias, Class, Declaration, Function, Outline, Variable
from ascendlint.syntax.declarators import anonymous_name, specifiers, text_of, type_text, unwrap
from ascendlint.syntax.hollow import body_ranges
from ascendlint.syntax.mask import mask
from ascendlint.syntax.names import Segment, parse_name
from ascendlint.syntax.parser import errors, parse
from ascendlint.syntax.text import blank_ranges, blank_strings, closing, split_arguments, squeeze

_TYPES = ("class_specifier", "struct_specifier", "union_specifier", "enum_specifier")
_CONTAINERS = ("linkage_specification", "declaration_list", "template_declaration", "ERROR")
_MACRO_STATEMENT = re.compile(r"(?:[A-Z][A-Z0-9_]+\b|;|\w+\s*;)")
_BASE_KEYWORDS = re.compile(r"\b(?:public|protected|private)\b")


def read_outline(path: str, code: str) -> Outline:
    bodies = body_ranges(blank_strings(code))
    masked = mask(blank_ranges(code, bodies))
    for _, end in bodies:
        if code.startswith("\n", end):  # the closing brace is missing
            masked.overwrite(end, end + 1, "}")
    root = parse(masked)
    reader = _Reader(path, code, masked.current())
    reader.read_all(root, _Context(reader.outline.declarations))
    reader.outline.faults = [node.start_byte for node in errors(root)]
    return reader.finish()


def _function_body(function: Node) -> Node | None:
    """With its body emptied, `void f() {};` parses as a declaration with an initialiser."""
    declarator = function.child_by_field_name("declarator") or function
    braces = function.child_by_field_name("default_value") or declarator.child_by_field_name(
        "value"
    )
    if braces and braces.type == "initializer_list":
        return braces
    return function.child_by_field_name("body")


def _field_value(declaration: Node, field: Node) -> Node | None:
    """In `int a, b = 1;` of a class, a value is the sibling of its field and no part of it."""
    values = declaration.children_by_field_name("default_value")
    following = field.next_named_sibling if values else None
    return following if following in values else None


class _Context(msgspec.Struct, frozen=True):
    into: list[Declaration]
    namespace: tuple[str, ...] = ()
    owner: Class | None = None


class _Reader:
    def __init__(self, path: str, code: str, masked: str) -> None:
        self._path, self._code, self._masked = path, code, masked
        self._loose: list[Node] = []  # file-scope statements and variables, as in a pasted snippet
        self._is_snippet = False
        self.outline = Outline()

    def finish(self) -> Outline:
        if self._is_snippet:
            body = tuple((node.start_byte, node.end_byte) for node in self._loose)
            self.outline.declarations.append(
                Function(name="", path=self._path, start=body[0][0], body=body, is_fragment=True)
            )
        return self.outline

    def _text(self, node: Node | None) -> str:
        return text_of(node, self._code) if node else ""

    def _common(self, name: str, at: Node, whole: Node, context: _Context) -> dict[str, Any]:
        end = whole.start_byte
        previous = max(self._masked.rfind(mark, max(end - 4000, 0), end) for mark in ";{}")
        return {
            "name": name,
            "path": self._path,
            "start": at.start_byte,
            "namespace": context.namespace,
            "owner": context.owner,
            "head": squeeze(self._code[max(previous + 1, end - 4000) : at.start_byte]),
        }

    def read_all(self, parent: Node, context: _Context) -> None:
        for node in parent.named_children:
            self._read(node, context)

    def _read(self, node: Node, context: _Context) -> None:
        kind = node.type
        if kind in _CONTAINERS:
            self.read_all(node, context)
        elif kind == "namespace_definition":
            names = re.findall(r"\w+", self._text(node.child_by_field_name("name")))
            inner = replace(context, namespace=(*context.namespace, *names))
            self.read_all(node.named_children[-1], inner)
        elif kind == "friend_declaration":  # one with a body defines a function of the namespace
            for function in filter(_function_body, node.named_children):
                self._declarators(function, _Context(self.outline.declarations, context.namespace))
        elif kind in _TYPES:
            self._class(node, context)
        elif kind == "function_definition":
            self._declarators(node, context)
        elif kind in ("declaration", "field_declaration", "type_definition"):
            definition = node.child_by_field_name("type")
            if definition and definition.child_by_field_name("body"):
                self._class(definition, context)
            self._declarators(node, context)
        elif kind == "alias_declaration":
            name = node.named_children[0]
            common = self._common(self._text(name), name, node, context)
            context.into.append(Alias(**common, type=self._text(node.named_children[-1])))
        elif kind.endswith(("_statement", "_loop")) and not context.owner:
            # A macro call may well declare something, so it is a statement only among others.
            is_macro = _MACRO_STATEMENT.match(self._masked, node.start_byte)
            self._is_snippet |= not is_macro
            if not is_macro or self._text(node).endswith(");"):
                self._loose.append(node)

    def _declarators(self, node: Node, context: _Context) -> None:
        base, words = type_text(node, self._code), specifiers(node, self._code)
        children = node.children_by_field_name("declarator")
        if not children and context.owner and base.startswith("__anonymous"):
            definition = node.child_by_field_name("type")
            if definition and definition.type != "enum_specifier":
                context.into.append(Variable(**self._common("", node, node, context), type=base))
        for child in children:
            declarator = unwrap(child, self._code)
            name = declarator.name
            if name is None:
                continue
            common = self._common(self._text(name), name, node, context)
            if node.type == "type_definition":
                dimensions = "".join(f"[{size}]" for size in declarator.dimensions)
                context.into.append(Alias(**common, type=base + declarator.marks + dimensions))
            elif declarator.parameters:
                self._function(
                    node, common, declarator.parameters, base + declarator.marks, context
                )
            else:
                if common["name"].endswith(">"):  # it specialises a variable template
                    common["name"] = common["name"].partition("<")[0].strip()
                extra = child.next_named_sibling
                bits = extra if extra and extra.type == "bitfield_clause" else None
                value = declarator.value or _field_value(node, bits or child)
                variable = Variable(
                    **common,
                    type=base + declarator.marks,
                    dimensions=declarator.dimensions,
                    value=self._text(value) or None,
                    constant=bool(words & {"const", "constexpr"}),
                    static="static" in words,
                    bits=self._text(bits).lstrip(": ") or None,
                    text=common["head"] + self._code[name.start_byte : node.end_byte]
                    if context.owner
                    else "",
                )
                context.into.append(variable)
                if not context.owner and node not in self._loose[-1:]:
                    self._loose.append(node)

    def _function(
        self, node: Node, common: dict[str, Any], parameters: Node, returns: str, context: _Context
    ) -> None:
        body = _function_body(node)
        spelled = common["name"]
        operator = re.search(r"\boperator\b", spelled)
        name = parse_name(spelled[: operator.end()] if operator else spelled)
        segments = name.segments if name else (Segment(spelled),)
        owner = context.owner
        if owner and not (returns or body or operator or owner.name in spelled):
            owner.unread = spelled  # a macro, which may declare fields
            return
        symbol = (
            spelled[operator.start() : parameters.start_byte - common["start"]] if operator else ""
        )
        common["name"] = "".join(symbol.split()) or segments[-1].name
        common["start"] += max(spelled.rfind(common["name"]), 0)
        function = Function(**common, qualifier=segments[:-1], returns=returns)
        function.is_variadic = "..." in self._text(parameters)
        for parameter in parameters.named_children:
            declarator = unwrap(parameter.child_by_field_name("declarator"), self._code)
            function.parameters.append(
                Variable(
                    name=self._text(declarator.name),
                    path=self._path,
                    start=(declarator.name or parameter).start_byte,
                    type=type_text(parameter, self._code) + declarator.marks,
                    dimensions=declarator.dimensions,
                    value=self._text(parameter.child_by_field_name("default_value")) or None,
                    constant="const" in specifiers(parameter, self._code),
                )
            )
        if [parameter.type for parameter in function.parameters] == ["void"]:
            function.parameters = []
        if body is not None:
            # A body that is never closed keeps its `{`, so that reading it fails and says why.
            start = body.start_byte + (self._code[body.end_byte - 1] != "\n")
            function.body = ((start, max(body.end_byte - 1, start)),)
            function.initialisers = tuple(
                (self._text(item.named_children[0]), self._text(item.named_children[-1])[1:-1])
                for child in node.named_children
                if child.type == "field_initializer_list"
                for item in child.named_children
                if item.named_children
            )
        context.into.append(function)

    def _class(self, node: Node, context: _Context) -> None:
        body, name = node.child_by_field_name("body"), node.child_by_field_name("name")
        if body is None:
            return
        spelled = parse_name(self._text(name))
        last = spelled.last if spelled else Segment(anonymous_name(node))
        trailing = re.compile(r"\s*__attribute__\s*(?=\()").match(self._code, body.end_byte)
        trailing_end = closing(self._code, trailing.end()) if trailing else None
        keyword = node.type.removesuffix("_specifier")
        found = Class(
            **self._common(last.name, name or node, node, context),
            keyword=keyword,
            specialises=last.arguments,
            attributes=self._code[node.start_byte : body.start_byte]
            + self._code[body.end_byte : trailing_end or body.end_byte],
        )
        context.into.append(found)
        inner = _Context(found.members, context.namespace, found)
        if keyword == "enum":
            found.bases = (self._text(node.child_by_field_name("base")) or "int",)
            self._enumerators(body, found, inner)
            if not any(child.type in ("class", "struct") for child in node.children):
                context.into.extend(found.members)
            return
        for child in node.named_children:
            if child.type == "base_class_clause":
                found.bases = tuple(split_arguments(_BASE_KEYWORDS.sub("", self._text(child)[1:])))
        public = keyword != "class"
        for child in body.named_children:
            if child.type == "access_specifier":
                public = self._text(child) == "public"
            known = len(found.members)
            self._read(child, inner)
            if not public and any(
                isinstance(member, Variable) and not member.static
                for member in found.members[known:]
            ):
                found.private_fields = True
            if child.has_error and child.type not in (
                "function_definition",
                "template_declaration",
            ):
                found.unread = squeeze(self._text(child))[:40]

    def _enumerators(self, body: Node, enum: Class, context: _Context) -> None:
        anchor, distance = "0", 0
        for item in body.named_children:
            name = item.child_by_field_name("name")
            if name is None:
                continue
            if value := item.child_by_field_name("value"):
                anchor, distance = self._text(value), 0
            enum.members.append(
                Variable(
                    name=self._text(name),
                    path=self._path,
                    start=name.start_byte,
                    namespace=context.namespace,
                    owner=enum,
                    type=enum.bases[0] if enum.bases != ("int",) else "auto",
                    value=f"({anchor} + 0) + {distance}" if distance else anchor,
                    constant=True,
                    static=True,
                )
            )
            distance += 1
