"""Ranks that wait for each other."""

from collections.abc import Iterator

from rigproof.core.registry import Issue, warning
from rigproof.profile.analysis.job_facts import JobFacts
from rigproof.profile.analysis.shares import hot_lines
from rigproof.profile.causes.phrases import located, most_gain, mostly_at
from rigproof.profile.causes.registry import cause
from rigproof.profile.result import Activity, HotLine

_COMMUNICATION_SHARE = 0.25


def _extra_work(job: JobFacts, pid: int) -> HotLine | None:
    """The line where it spends the most beyond what the others do."""
    others = [stay for other, stays in job.loops.stays.items() if other != pid for stay in stays]
    usual = {(line.file, line.line): line.share for line in reversed(hot_lines(others))}
    lines = hot_lines(job.loops.stays[pid])
    return max(lines, key=lambda at: at.share - usual.get((at.file, at.line), 0), default=None)


@cause("job.slow-rank")
def one_slow_rank(job: JobFacts) -> Iterator[Issue]:
    """Every step ends with all ranks together, so the slowest sets the pace."""
    if slow := job.slow_rank:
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
    if share >= _COMMUNICATION_SHARE and not job.slow_rank:
        yield warning(
            f"The ranks spend {share:.0%} of their time communicating"
            f"{mostly_at(job.hottest(Activity.COMMUNICATION))}. {most_gain(share)}",
            "Communicate less often: accumulate gradients under no_sync(), and reduce metrics only "
            "when they are logged. rigproof bench allreduce measures the links.",
            title="Communication takes much of each step",
        )
