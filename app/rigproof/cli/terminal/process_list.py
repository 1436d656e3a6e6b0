"""The processes as they are listed: one row each, however many GPUs it uses."""

import math
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from rigproof.live.sample import GpuProcess, Sample

# A pid alone may come to mean another process.
ProcessKey = tuple[int, float | None]


class ListedProcess(NamedTuple):
    process: GpuProcess
    gpus: tuple[int, ...]
    # Over all its GPUs.
    vram_gib: float | None
    # The mean over those of its GPUs that tell.
    load_percent: float | None

    @property
    def key(self) -> ProcessKey:
        return self.process.pid, self.process.started_unix_s

    @property
    def label(self) -> str:
        return f"{self.process.name or 'process'} ({self.process.pid})"

    @property
    def job(self) -> str:
        process = self.process
        return f"slurm {process.slurm_job}" if process.slurm_job else process.container or ""


class SortOrder(Enum):
    """Each value is the heading of its column."""

    VRAM = "VRAM"
    LOAD = "Load"
    CPU = "CPU"
    RAM = "RAM"
    AGE = "Age"
    GPU = "GPU"
    PID = "PID"
    USER = "User"

    def next(self, step: int) -> "SortOrder":
        orders = list(SortOrder)
        return orders[(orders.index(self) + step) % len(orders)]

    @property
    def is_largest_first(self) -> bool:
        return self not in (SortOrder.GPU, SortOrder.PID, SortOrder.USER)


_SORT_VALUES: dict[SortOrder, Callable[[ListedProcess], float | str | None]] = {
    SortOrder.VRAM: lambda row: row.vram_gib,
    SortOrder.LOAD: lambda row: row.load_percent,
    SortOrder.CPU: lambda row: row.process.cpu_percent,
    SortOrder.RAM: lambda row: row.process.ram_gib,
    SortOrder.AGE: lambda row: row.process.started_unix_s and -row.process.started_unix_s,
    SortOrder.GPU: lambda row: min(row.gpus, default=None),
    SortOrder.PID: lambda row: row.process.pid,
    SortOrder.USER: lambda row: row.process.user and row.process.user.casefold(),
}


def listed_processes(sample: Sample) -> list[ListedProcess]:
    """By pid."""
    numbers = {gpu.key: gpu.index for gpu in sample.gpus}
    by_pid: dict[int, list[GpuProcess]] = {}
    for use in sample.processes:
        by_pid.setdefault(use.pid, []).append(use)
    rows = []
    for _, uses in sorted(by_pid.items()):
        held_gib = [use.memory_gib for use in uses if use.memory_gib is not None]
        loads = [use.load_percent for use in uses if use.load_percent is not None]
        gpus = tuple(sorted({numbers[use.gpu] for use in uses if use.gpu in numbers}))
        vram_gib = math.fsum(held_gib) if held_gib else None
        rows.append(
            ListedProcess(uses[0], gpus, vram_gib, sum(loads) / len(loads) if loads else None)
        )
    return rows


def in_order(rows: list[ListedProcess], order: SortOrder, is_reversed: bool) -> list[ListedProcess]:
    """Those whose value is unknown come last either way."""
    value_of = _SORT_VALUES[order]
    known = [row for row in rows if value_of(row) is not None]
    known.sort(key=lambda row: value_of(row) or 0, reverse=order.is_largest_first != is_reversed)
    return known + [row for row in rows if value_of(row) is None]


def matching(rows: list[ListedProcess], search: str) -> list[ListedProcess]:
    """Those that have each word in their pid, name, user, command, container or Slurm job."""
    if not (words := search.casefold().split()):
        return rows

    def matches(row: ListedProcess) -> bool:
        process = row.process
        parts = (row.label, process.user, process.command, process.container, row.job)
        text = " ".join(filter(None, parts)).casefold()
        return all(word in text for word in words)

    return list(filter(matches, rows))
