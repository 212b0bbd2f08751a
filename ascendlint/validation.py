"""Checks the shape of data that users write."""

from typing import TypeVar

import msgspec

from ascendlint.errors import UserError

T = TypeVar("T")


def validated(data: object, shape: type[T]) -> T:
    """The error starts with the key at fault, as in "select[1]: expected `str`, got `int`"."""
    try:
        return msgspec.convert(data, shape)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:  # the latter for a stray byte
        reason, _, key = str(error).partition(" - at `$.")
        reason = reason[0].lower() + reason[1:]
        raise UserError(f"{key.removesuffix('`')}: {reason}" if key else reason) from error
