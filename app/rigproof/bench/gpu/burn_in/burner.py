"""Keeping one device at full load.

Work is queued a moment ahead and no further, so the load ends by itself if its caller is held up.
"""

import time
from collections import deque
from contextlib import ExitStack
from functools import partial

import numpy as np

from rigproof.bench.backends.base import Device, Kernel, Stopwatch
from rigproof.bench.gpu import copies
from rigproof.bench.gpu.cards import BenchCard
from rigproof.bench.gpu.patterns import FLOP_PER_BYTE, ErrorCounter, checksums, damage
from rigproof.bench.gpu.worksheets import TILE_BYTES, Worksheet, matrix_problem

BATCH_S = 0.2
# A kernel that runs for 100 ms would freeze a desktop, and one that is too short leaves gaps.
_KERNEL_S = 0.005
_SMALLEST_BYTES, _LARGEST_BYTES = 2**16, 2**30
# A launch that would overfill the driver's queue waits, and so holds up the other GPUs.
_MOST_LAUNCHES = 400
# By compute capability: as many as keep the tensor cores busy while the FP32 units and the VRAM
# do their part. Data-centre chips have far more tensor throughput beside their FP32.
_TENSOR_ROUNDS = {7.0: 8, 7.5: 4, 8.0: 16, 9.0: 8, 10.0: 8, 10.3: 8}
_USUAL_TENSOR_ROUNDS = 3


def tensor_rounds(card: BenchCard) -> int:
    usual = _TENSOR_ROUNDS.get(card.at_rest.compute_capability or 0, _USUAL_TENSOR_ROUNDS)
    return usual if card.has_tensor_cores else 0


class Burner:
    """It reads checksums from VRAM, works them out again, and multiplies matrices meanwhile."""

    def __init__(
        self, stack: ExitStack, device: Device, most_bytes: int, tensor_rounds: int = 0
    ) -> None:
        self._device, self._errors = device, ErrorCounter(stack, device)
        self._flop_per_byte, self._sheet = float(FLOP_PER_BYTE), None
        if tensor_rounds:
            problem = matrix_problem(Kernel.CHECK_EVERYTHING, tensor_rounds)
            self._sheet = Worksheet(stack, device, problem)
            self._flop_per_byte += problem.flop_per_tile / TILE_BYTES
        self._answers, self._room_bytes = copies.largest_that_fits(stack, device.buffer, most_bytes)
        self._size_bytes, self._kernel_s = 0, 0.0
        self._queued: deque[tuple[Stopwatch, int]] = deque()
        self._flop = self._busy_s = 0.0

    def first_answers_damage(self) -> str | None:
        """Every later answer is held against such as these, so they are held against the host's."""
        self._write_answers(TILE_BYTES)
        wanted = checksums(TILE_BYTES)
        self._device.download(found := np.invert(wanted), self._answers)
        wrong = damage(found, wanted)
        return wrong or (self._sheet.first_tile_damage(self._answers) if self._sheet else None)

    def queue_batch(self) -> None:
        if not self._size_bytes:
            self._find_size()
        launches = min(max(round(BATCH_S / self._kernel_s), 1), _MOST_LAUNCHES)
        self._queued.append((self._device.start(copies.repeated(self._launch, launches)), launches))

    def wait(self, *, leaving: int = 0) -> None:
        while len(self._queued) > leaving:
            stopwatch, launches = self._queued.popleft()
            busy_s = stopwatch()
            self._busy_s += busy_s
            self._flop += launches * self._size_bytes * self._flop_per_byte
            # A slow card is given fewer, so that it keeps no other waiting.
            self._kernel_s = busy_s / launches or self._kernel_s

    def take_gflops(self) -> float | None:
        """Since it was last asked."""
        flop, busy_s, self._flop, self._busy_s = self._flop, self._busy_s, 0, 0
        return flop / busy_s / 1e9 if busy_s else None

    def errors(self) -> int:
        self.wait()
        return self._errors.read() + (self._sheet.errors() if self._sheet else 0)

    def _find_size(self) -> None:
        self._size_bytes = _SMALLEST_BYTES
        while True:
            self._write_answers(self._size_bytes)
            # The first launch of each size may also compile.
            timed = partial(copies.seconds_at_once, [(self._device, self._launch)])
            [self._kernel_s] = min(timed(), timed())
            has_room = 4 * self._size_bytes <= min(self._room_bytes, _LARGEST_BYTES)
            if self._kernel_s >= _KERNEL_S or not has_room:
                return
            self._size_bytes *= 4

    def _write_answers(self, size_bytes: int) -> None:
        self._device.launch(Kernel.WRITE_CHECKSUMS, self._answers, self._answers, size_bytes)

    def _launch(self) -> None:
        if self._sheet:
            self._sheet.work(self._size_bytes // TILE_BYTES, self._answers)
        else:
            operands = (self._errors.buffer, self._answers, self._size_bytes)
            self._device.launch(Kernel.CHECK_CHECKSUMS, *operands)


def burn_for(burners: list[Burner], seconds: float) -> None:
    """A batch is left running on each, to cover whatever the caller does next."""
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        for burner in burners:
            burner.queue_batch()
        for burner in burners:
            burner.wait(leaving=1)
