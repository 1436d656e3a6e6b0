"""Alerts from their beginning to their end, and the jobs that each one befell."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rigproof.core.findings import Finding, Severity
from rigproof.hardware.gpu import GpuIdentity
from rigproof.live.history.interruptions import WENT_DOWN
from rigproof.live.history.spans import alert_spans
from rigproof.live.jobs.usage import PastJob
from rigproof.live.jobs.xid_hits import job_in_words
from rigproof.live.sample import Event

# A fault can kill its job some seconds before its alert is raised.
_NEAR_S = 15
# The accounts of the last moments go down with the machine.
_UNWRITTEN_S = 60
_XID = "errors.xid"
_MOST_NAMED = 2


class AlertEpisode(NamedTuple):
    finding: Finding
    start_s: float
    # None for what happened once, still goes on, or outlasted the recording.
    end_s: float | None = None

    @property
    def lasted_s(self) -> float | None:
        """An Xid is over at once, however long its alert is shown."""
        return None if self.end_s is None or self.finding.id == _XID else self.end_s - self.start_s

    @property
    def breaks_jobs(self) -> bool:
        return self.finding.area == "errors" or self.finding.id == WENT_DOWN

    @property
    def gravity(self) -> tuple[int, bool, float]:
        """Of two as serious, what breaks a job outweighs what slows it, and then the later."""
        return -list(Severity).index(self.finding.severity), self.breaks_jobs, self.start_s


def alert_episodes(events: Iterable[Event]) -> list[AlertEpisode]:
    """Both oldest first."""
    return [
        AlertEpisode(first.finding, first.unix_time_s, end_s)
        for first, end_s in alert_spans(events)
        if not first.is_over
    ]


def whose_job(episode: AlertEpisode, jobs: Sequence[PastJob], gpus: Iterable[GpuIdentity]) -> str:
    """Those that an Xid hit, or that were on the card as the alert began. It may be empty."""
    finding, at_s = episode.finding, episode.start_s
    numbers = {gpu.index for gpu in gpus if (gpu.bus_id or gpu.label) in finding.subjects}
    if finding.id == _XID:
        befallen = [
            job
            for job in jobs
            for hit in job.xids
            if abs(hit.unix_time_s - at_s) <= _NEAR_S and (hit.gpu in numbers or not numbers)
        ]
    elif finding.id == WENT_DOWN:
        befallen = [job for job in jobs if job.start_s <= at_s <= job.end_s + _UNWRITTEN_S]
    else:
        running = (job for job in jobs if job.start_s <= at_s <= job.end_s + _NEAR_S)
        befallen = [job for job in running if numbers.intersection(job.gpus)]
    named = list(dict.fromkeys(job_in_words(j.name, j.pid, j.user, j.slurm_job) for j in befallen))
    others = len(named) - _MOST_NAMED
    return ", ".join(named[:_MOST_NAMED]) + (f" and {others} more" if others > 0 else "")
