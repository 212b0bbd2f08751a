"""Take apart a C++ declarator such as `*const names[4] = {...}`."""

import re

import msgspec
from tree_sitter import Node

_WRAPPERS = {
    "init_declarator",
    "pointer_declarator",
    "reference_declarator",
    "array_declarator",
    "function_declarator",
    "parenthesized_declarator",
    "attributed_declarator",
    "variadic_declarator",
}


class Declarator(msgspec.Struct):
    name: Node | None = None
    marks: str = ""  # `*` and `&`
    dimensions: tuple[str, ...] = ()
    value: Node | None = None
    parameters: Node | None = None  # it declares a function, or looks as if it did


def text_of(node: Node, code: str) -> str:
    return code[node.start_byte : node.end_byte]


def unwrap(node: Node | None, code: str) -> Declarator:
    found = Declarator()
    while node is not None and node.type.removeprefix("abstract_") in _WRAPPERS:
        kind = node.type.removeprefix("abstract_")
        inner = node.child_by_field_name("declarator")
        if kind == "init_declarator":
            found.value = node.child_by_field_name("value")
        elif kind == "pointer_declarator":
            found.marks += "*"
            found.parameters = None  # in `(*name)(int)` the parameters belong to the pointee
        elif kind == "array_declarator":
            size = node.child_by_field_name("size")
            found.dimensions = (text_of(size, code) if size else "", *found.dimensions)
        elif kind == "function_declarator":
            found.parameters = node.child_by_field_name("parameters")
        else:
            found.marks += "&" * (kind == "reference_declarator")
            inner = next(iter(node.named_children), None)
        node = inner
    found.name = node
    while node is not None and node.type == "qualified_identifier":
        node = node.child_by_field_name("name")
    if node is not None and node.type == "operator_cast":  # `operator bool() const`
        found.parameters = unwrap(node.child_by_field_name("declarator"), code).parameters
    return found


def specifiers(declaration: Node, code: str) -> set[str]:
    """Words such as `static` and `const` that stand beside the type."""
    return {
        text_of(child, code)
        for child in declaration.children
        if child.type in ("type_qualifier", "storage_class_specifier", "virtual")
    }


def type_text(declaration: Node, code: str) -> str:
    node = declaration.child_by_field_name("type")
    if node is None:
        return ""
    if node.child_by_field_name("body") is not None:
        name = node.child_by_field_name("name")
        return text_of(name, code) if name else anonymous_name(node)
    text = text_of(node, code)
    if node.type == "type_identifier" and text.isupper():  # a macro whose arguments were masked
        call = re.compile(r"\s*\([^;{}]*?\)(?=\s*[A-Za-z_])").match(code, node.end_byte)
        text += call[0] if call else ""
    return text


def anonymous_name(definition: Node) -> str:
    return f"__anonymous_{definition.start_byte}"
