"""What the child that reads the GPUs is asked, and what it answers."""

from rigproof.live.sample import GpuReport, JobCpu
from rigproof.machine.probes.request import ProbeRequest


class FeedRequest(ProbeRequest):
    interval_s: float = 1


class FeedReport(GpuReport):
    job_cpus: tuple[JobCpu, ...] = ()
    # If not, they and `job_cpus` are as in the last report that had them.
    has_processes: bool = True
