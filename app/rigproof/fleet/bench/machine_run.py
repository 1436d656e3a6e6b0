"""What has come of one machine's part in a fleet's run."""

from dataclasses import dataclass
from enum import StrEnum

from rigproof.bench.run import Run
from rigproof.core.errors import RigproofError
from rigproof.hardware.gpu_detail import GpuDetail


class MachinePhase(StrEnum):
    # For one of the machines before it to end.
    WAITING = "waiting"
    # In Slurm's queue.
    QUEUED = "queued"
    RUNNING = "running"
    ENDED = "ended"


@dataclass(frozen=True)
class MachineRun:
    host: str
    phase: MachinePhase = MachinePhase.WAITING
    # Its present step, or Slurm's reason.
    doing: str = ""
    fraction: float = 0
    run: Run | None = None
    # Why it could not begin, or could not go on.
    failure: RigproofError | None = None
    # As they stood before the tests, which is what tells twins.
    gpus: tuple[GpuDetail, ...] = ()
    # How many Slurm has for it.
    slurm_gpus: int | None = None

    @property
    def progress_in_words(self) -> str:
        if self.phase is MachinePhase.QUEUED:
            return f"queued: {self.doing}" if self.doing else "queued"
        if self.phase is MachinePhase.ENDED:
            return str(self.failure or (self.run.headline if self.run else "It was cancelled."))
        return self.doing or "waiting for its turn"

    @property
    def was_tested(self) -> bool:
        """Whether anything was measured, or failed in the attempt."""
        run = self.run
        return bool(run and any(r.value is not None or r.devices for r in run.results))
