"""The GPUs' processes as they are listed: one row each, however many GPUs it uses."""

import math
from typing import NamedTuple

from rigproof.live.sample import GpuProcess, Sample


class ProcessRow(NamedTuple):
    process: GpuProcess
    gpus: tuple[int, ...]
    # Over all its GPUs.
    vram_gib: float | None
    # The mean over those of its GPUs that tell.
    load_percent: float | None

    @property
    def key(self) -> tuple[int, float | None]:
        """A pid alone may come to mean another process."""
        return self.process.pid, self.process.started_unix_s

    @property
    def label(self) -> str:
        return f"{self.process.name or 'process'} ({self.process.pid})"


def process_listing(sample: Sample) -> list[ProcessRow]:
    """The largest first."""
    numbers = {gpu.key: gpu.index for gpu in sample.gpus}
    by_pid: dict[int, list[GpuProcess]] = {}
    for use in sample.processes:
        by_pid.setdefault(use.pid, []).append(use)
    rows = (_row(uses, numbers) for uses in by_pid.values())
    return sorted(rows, key=lambda row: -(row.vram_gib or 0))


def _row(uses: list[GpuProcess], numbers: dict[str, int]) -> ProcessRow:
    held_gib = [use.memory_gib for use in uses if use.memory_gib is not None]
    loads = [use.load_percent for use in uses if use.load_percent is not None]
    return ProcessRow(
        uses[0],
        gpus=tuple(sorted({numbers[use.gpu] for use in uses if use.gpu in numbers})),
        vram_gib=math.fsum(held_gib) if held_gib else None,
        load_percent=sum(loads) / len(loads) if loads else None,
    )
