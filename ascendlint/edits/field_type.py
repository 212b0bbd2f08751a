"""Replace a field's type with its documented equal."""

import re

from ascendlint.finding import Edit, Fix
from ascendlint.layout import Category, Field, Form
from ascendlint.layout.kernel_names import kernel_declares
from ascendlint.layout.overrides import is_overridable
from ascendlint.layout.scalars import documented_equal
from ascendlint.project import Operator
from ascendlint.syntax.text import words

_TYPE = re.compile(r"TILING_DATA_FIELD_DEF(?:_ARR)?\s*\(\s*([^,]*?)\s*,")
_OWN_TYPES = ("bool", "char", "wchar_t", "char16_t", "char32_t")


def retype(operator: Operator, field: Field) -> Fix | None:
    type, equal = field.type, documented_equal(field.type)
    if type.category is not Category.NUMBER or words(type.spelling) & {"const", "volatile"}:
        return None
    if equal == "float" and type.element_size != 4:
        return None
    # These have their equal's size, but are other types to C++: overloads and pointers differ.
    is_distinct = type.name in _OWN_TYPES or type.name.split().count("long") == 2
    if is_distinct and field.form is Form.ARRAY:
        return None  # the callers of its setter pass a pointer to the old type
    file = operator.project.file(field.place.path)
    written = _TYPE.match(file.code, *file.source.span(field.declaration))
    if not written or "/" in file.source.text[slice(*written.span(1))]:
        return None  # a helper macro makes the field, or a comment stands in its type
    name = type.spelling.rpartition("::")[2]
    kernel_may_differ = name != type.name and kernel_declares(operator, name)
    is_open = is_overridable(operator.project, type.spelling, field.place)
    return Fix(
        f"Replace `{type.spelling}` with `{equal}`",
        (Edit(file.place(*written.span(1)), equal),),
        is_safe=not (is_distinct or kernel_may_differ or is_open),
    )
