"""Turns the bytes of a file into text."""

import codecs

from bs4.dammit import UnicodeDammit

# UTF-8 in which a byte that does not fit is one character, and is written back as it was.
# It takes any bytes, so the library never goes on to ask whichever detector is installed.
_LENIENT = codecs.CodecInfo(
    lambda text, errors="": codecs.utf_8_encode(text, "surrogateescape"),
    lambda data, errors="": codecs.utf_8_decode(data, "surrogateescape", True),
    name="utf_8_lenient",
)
codecs.register({_LENIENT.name: _LENIENT}.get)

# The library takes an empty text for a failure.
_EMPTY = (
    b"",
    codecs.BOM_UTF8,
    codecs.BOM_UTF16_LE,
    codecs.BOM_UTF16_BE,
    codecs.BOM_UTF32_LE,
    codecs.BOM_UTF32_BE,
)


def decoded(data: bytes) -> tuple[str, str, bytes]:
    """The text, its encoding, and the byte-order mark in front of it."""
    if data in _EMPTY:
        return "", "utf-8", data
    read = UnicodeDammit(data, user_encodings=["utf-8", "gb18030", _LENIENT.name])
    assert read.unicode_markup is not None and read.original_encoding
    return read.unicode_markup, read.original_encoding, data.removesuffix(read.markup)
