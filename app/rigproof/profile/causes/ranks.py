"""Ranks that wait for each other."""

from collections.abc import Iterator
from typing import NamedTuple

from rigproof.core.registry import Issue, warning
from rigproof.hardware.activity import FULL_PERCENT
from rigproof.profile.analysis.job_facts import JobFacts
from rigproof.profile.analysis.shares import hot_lines
from rigproof.profile.causes.phrases import located, most_gain, mostly_at
from rigproof.profile.causes.registry import cause
from rigproof.profile.result import Activity, HotLine
from rigproof.profile.sampling.recording import Stay, seconds_of
from rigproof.profile.stacks.call_table import Mark

# Healthy ranks differ by up to ten points in a short profile.
_GAP_SHARE = 0.2
_COMMUNICATION_SHARE = 0.25
_WAITS = (Activity.COMMUNICATION, Activity.SYNC, Activity.COPY)


class SlowRank(NamedTuple):
    pid: int
    # How much more of their time even the least delayed of the others waits.
    gap_share: float


def slow_rank(job: JobFacts) -> SlowRank | None:
    """The one that waits the least.

    DDP's all-reduce has no frame. With Gloo the others wait in `backward`, and with NCCL at their
    next sync or copy. Where every GPU is busy those are just computing, so only calls of
    torch.distributed count.
    """
    if len(job.rank_numbers) < 2 or not _is_distributed(job):
        return None
    is_busy = bool(job.loads_percent) and min(job.loads_percent) >= FULL_PERCENT

    def is_waiting(stay: Stay) -> bool:
        if is_busy:
            return stay.place.activity is Activity.COMMUNICATION
        return stay.place.activity in _WAITS or Mark.BACKWARD in stay.place.marks

    (least, pid), (second, _), *_ = sorted(
        (seconds_of(filter(is_waiting, stays)) / seconds_of(stays), pid)
        for pid, stays in job.loops.stays.items()
    )
    return SlowRank(pid, second - least) if second - least >= _GAP_SHARE else None


def _is_distributed(job: JobFacts) -> bool:
    """A sweep's processes train side by side, and never wait for each other."""
    is_ranked = any(job.recording.processes[pid].rank is not None for pid in job.rank_numbers)
    return is_ranked or any(Mark.DISTRIBUTED in stay.place.marks for stay in job.stays)


def _extra_work(job: JobFacts, pid: int) -> HotLine | None:
    """The line where it spends the most beyond what the others do."""
    others = [stay for other, stays in job.loops.stays.items() if other != pid for stay in stays]
    usual = {(line.file, line.line): line.share for line in reversed(hot_lines(others))}
    lines = hot_lines(job.loops.stays[pid])
    return max(lines, key=lambda at: at.share - usual.get((at.file, at.line), 0), default=None)


@cause("job.slow-rank")
def one_slow_rank(job: JobFacts) -> Iterator[Issue]:
    """Every step ends with all ranks together, so the slowest sets the pace."""
    if slow := slow_rank(job):
        name, line = f"Rank {job.rank_numbers[slow.pid]}", _extra_work(job, slow.pid)
        doing = f" It spends {line.share:.0%} of its time at {located(line)}." if line else ""
        yield warning(
            f"The other ranks wait for {name.lower()} (process {slow.pid}) {slow.gap_share:.0%} "
            f"of the time.{doing} {most_gain(slow.gap_share)}",
            "Give every rank the same work: batches of like size, and no logging or saving on one "
            "alone in every step. If the work is even, compare its GPU with the others in Live.",
            title=f"{name} holds the others up",
            subjects=[name],
        )


@cause("job.communication")
def communication(job: JobFacts) -> Iterator[Issue]:
    """All ranks alike spend much of their time in torch.distributed."""
    share = job.share(Activity.COMMUNICATION)
    if share >= _COMMUNICATION_SHARE and not slow_rank(job):
        yield warning(
            f"The ranks spend {share:.0%} of their time communicating"
            f"{mostly_at(job.hottest(Activity.COMMUNICATION))}. {most_gain(share)}",
            "Communicate less often: accumulate gradients under no_sync(), and reduce metrics only "
            "when they are logged. rigproof bench allreduce measures the links.",
            title="Communication takes much of each step",
        )
