"""Numbers as they are stored, which is as little-endian 32-bit floats, without NumPy."""

import sys
from array import array
from collections.abc import Iterable, Sequence

FLOAT_BYTES = 4


def as_float32(numbers: Iterable[float]) -> Sequence[float]:
    """Rounded. One that is too large becomes infinite, where `struct` would raise."""
    return array("f", numbers)


def packed_floats(numbers: Iterable[float]) -> bytes:
    return _swapped_if_big_endian(array("f", numbers)).tobytes()


def unpacked_floats(content: bytes) -> Sequence[float]:
    return _swapped_if_big_endian(array("f", content))


def _swapped_if_big_endian(floats: "array[float]") -> "array[float]":
    if sys.byteorder == "big":
        floats.byteswap()
    return floats
