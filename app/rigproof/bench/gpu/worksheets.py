"""Problems for the kernels of arithmetic, with the answers that the host works out for them.

kernels.c and tensor.c have the same layout and sums.
"""

from contextlib import ExitStack
from functools import cache
from typing import NamedTuple

import numpy as np

from rigproof.bench.backends.base import GROUP_ITEMS, ITEM_BYTES, Buffer, Device, Kernel, Words
from rigproof.bench.gpu.patterns import churned, first_values, pattern

TILE_BYTES = GROUP_ITEMS * ITEM_BYTES
_HEAD_WORDS = 64
_CHAINS, _CHURNS_A_ROUND = 64, 16
_SIDE, _PRODUCTS, _WARPS = 16, 4, GROUP_ITEMS // 32
# BF16 holds every whole number up to 256. Operands of many bits draw more power than small ones.
_LARGEST_OPERAND = 255


class Problem(NamedTuple):
    kernel: Kernel
    rounds: int
    words: Words
    flop_per_tile: int


@cache
def fp32_problem(rounds: int) -> Problem:
    values = first_values(pattern(4 * GROUP_ITEMS * _CHAINS))
    sums = np.zeros(values.size, np.uint32)
    for _ in range(rounds):
        values = churned(values, _CHURNS_A_ROUND)
        sums += values.view(np.uint32)
    answers = sums.reshape(GROUP_ITEMS, -1, 4).sum(axis=1, dtype=np.uint32)
    flop = 2 * values.size * _CHURNS_A_ROUND * rounds
    return Problem(Kernel.CHECK_FP32, rounds, answers.ravel(), flop)


@cache
def matrix_problem(kernel: Kernel, rounds: int) -> Problem:
    random = np.random.default_rng(0)
    a, *bs = random.integers(-_LARGEST_OPERAND, _LARGEST_OPERAND, (1 + _PRODUCTS, _SIDE, _SIDE))
    gain = random.integers(-1, 2, (_SIDE, _SIDE))
    answers = np.array([rounds * gain @ b for b in bs], np.float32)
    operands = np.array([a, gain - a, *(b.T for b in bs)], np.float32)
    if kernel is Kernel.CHECK_BF16:
        halves = (operands.view(np.uint32) >> 16).astype(np.uint16)
    else:
        halves = operands.astype(np.float16).view(np.uint16)
    words = np.concatenate([each.ravel().view(np.uint32) for each in (halves, answers)])
    return Problem(kernel, rounds, words, _WARPS * rounds * 2 * _PRODUCTS * 2 * _SIDE**3)


class Worksheet:
    """A problem on one device, and the count of what has been made of it."""

    def __init__(self, stack: ExitStack, device: Device, problem: Problem) -> None:
        self._device, self.problem, self._tiles = device, problem, 0
        words = np.concatenate([np.zeros(_HEAD_WORDS, np.uint32), problem.words])
        self._buffer = stack.enter_context(device.buffer(words.nbytes))
        device.upload(self._buffer, words)

    def work(self, tiles: int, checksums: Buffer = None) -> None:
        """Only the burn-in's kernel reads `checksums`."""
        source = self._buffer if checksums is None else checksums
        kernel, rounds = self.problem.kernel, self.problem.rounds
        self._device.launch(kernel, self._buffer, source, tiles * TILE_BYTES, rounds)
        self._tiles += tiles

    def first_tile_damage(self, checksums: Buffer = None) -> str | None:
        self.work(1, checksums)
        return "its first tile was wrong or never finished" if self.errors() else None

    def errors(self) -> int:
        """Wrong answers so far, and tiles that were never finished."""
        self._device.download(counts := np.zeros(4, np.uint32), self._buffer)
        wrong, finished = map(int, counts[:2])
        return wrong + (self._tiles - finished) % 2**32
