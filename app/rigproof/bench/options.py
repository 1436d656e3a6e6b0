"""What a run is asked."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from rigproof.core.model import Frozen

MAX_BATCH = 4096
MAX_STEP_MS = 10_000
MAX_WORKERS = 256
MAX_GPUS = 64
MAX_BURN_MINUTES = 1440


def cpu_threads() -> int:
    threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return threads or 1


class Options(Frozen):
    # None is CUDA where there is a driver for it, and otherwise OpenCL's GPUs.
    backend: Literal["cuda", "opencl"] | None = None
    # Numbers, bus ids or UUIDs. With none, every card is tested.
    only_gpus: tuple[str, ...] = Field((), max_length=MAX_GPUS)
    # Long enough that the call's own cost is lost in it, even on Gen5.
    copy_mib: int = Field(256, ge=1, le=1024)
    burn_minutes: float = Field(10, gt=0, le=MAX_BURN_MINUTES)
    # The user's data. Without it the disk and loader tests make their own.
    data_dir: Path | None = None
    # The defaults are about one RTX 3090 training ResNet-50.
    step_ms: float = Field(100, ge=1, le=MAX_STEP_MS)
    batch: int = Field(64, ge=1, le=MAX_BATCH)
    # How many take a batch each step.
    gpus: int = Field(1, ge=1, le=MAX_GPUS)
    # None is one for each of the machine's threads, up to eight.
    workers: int | None = Field(None, ge=0, le=MAX_WORKERS)
    pass_s: float = Field(3, gt=0, le=600)
    # The longest that one step of a test may take before it counts as hung.
    deadline_s: float = Field(60, gt=0, le=86_400)

    @property
    def worker_count(self) -> int:
        return min(cpu_threads(), 8) if self.workers is None else self.workers

    @property
    def copy_bytes(self) -> int:
        return self.copy_mib * 2**20
