"""Where each byte of a tiling struct lies: macro structs and plain C++ structs."""

from ascendlint.layout.arrange import best_order
from ascendlint.layout.macro_structs import macro_structs
from ascendlint.layout.records import Category, Field, FieldType, Form, Struct
from ascendlint.layout.tiling_uses import TilingUse, tiling_uses

__all__ = [
    "Category",
    "Field",
    "FieldType",
    "Form",
    "Struct",
    "TilingUse",
    "best_order",
    "macro_structs",
    "tiling_uses",
]
