"""Test data, and what the kernels should make of it. Integers compare where NaNs would not."""

from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from rigproof.bench.backends.base import ITEM_BYTES, Device, Words

# kernels.c has the same.
_BURN_ROUNDS, _BURN_CONSTANT = 32, np.float32(-1.9)
FLOP_PER_BYTE = _BURN_ROUNDS * 4 * 2 // 4


def pattern(size_bytes: int, seed: int = 0) -> Words:
    """Words that differ by address, so that misplaced data shows too. With no seed, none is 0."""
    words = np.arange(1, size_bytes // 4 + 1, dtype=np.uint32)
    words *= np.uint32(0x9E3779B1)  # Odd, so no two products are the same.
    words ^= np.uint32(seed)
    return words


def first_values(words: Words) -> NDArray[np.float32]:
    """From -1 to 1."""
    return ((words >> 8) / 2**23 - 1).astype(np.float32)


def churned(values: NDArray[np.float32], times: int) -> NDArray[np.float32]:
    for _ in range(times):
        # In double precision the product is exact, as it is in a fused multiply-add.
        values = (values.astype(np.float64) ** 2 + _BURN_CONSTANT).astype(np.float32)
    return values


def checksums(size_bytes: int) -> Words:
    sums = pattern(size_bytes)
    values = first_values(sums)
    for _ in range(_BURN_ROUNDS):
        values = churned(values, 4)
        sums += values.view(np.uint32)
    return sums


def damage(arrived: Words, sent: Words) -> str | None:
    """How a copy differs from its source, or None if it does not."""
    is_wrong = arrived != sent
    if not (wrong := int(np.count_nonzero(is_wrong))):
        return None
    if not arrived.any():
        return "only zeros arrived"
    if wrong == 1 and int((arrived[is_wrong] ^ sent[is_wrong])[0]).bit_count() == 1:
        return "one bit was flipped"
    return f"{wrong:,} of {sent.size:,} words arrived wrong"


class ErrorCounter:
    """The target of a kernel that checks."""

    def __init__(self, stack: ExitStack, device: Device) -> None:
        self._device, self._words = device, np.zeros(ITEM_BYTES // 4, np.uint32)
        self.buffer = stack.enter_context(device.buffer(ITEM_BYTES))
        device.upload(self.buffer, self._words)

    def read(self) -> int:
        self._device.download(self._words, self.buffer)
        return int(self._words[0])
