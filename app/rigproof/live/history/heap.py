"""Giving freed memory back to the system."""

import ctypes
import sys

# Only glibc has it.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def trim_heap() -> None:
    """glibc keeps whatever is freed below a block in use, so a peak would stay resident."""
    if _malloc_trim:
        _malloc_trim(ctypes.c_size_t(0))
