"""A job's facts as the figures and tables of its profile."""

from collections.abc import Iterator
from math import ceil

from rigproof.bench.options import MAX_GPUS, MAX_STEP_MS, MAX_WORKERS
from rigproof.profile.analysis.job_facts import JobFacts
from rigproof.profile.analysis.job_gpus import mean_of
from rigproof.profile.analysis.shares import hot_lines, summed
from rigproof.profile.result import (
    Activity,
    HotLine,
    JobProfile,
    LoaderTrial,
    ProcessRole,
    ProcessUse,
    TimeSlice,
)

_MOST_SLICES, _SHORTEST_SLICE_S = 120, 0.5
_MOST_PROCESSES = 200


def with_figures(profile: JobProfile, facts: JobFacts) -> JobProfile:
    start_s, end_s = facts.span
    workers = facts.workers
    return profile.replace(
        sampled_s=round(facts.loops.sampled_s if facts.has_stacks else end_s, 2),
        startup_s=round(start_s, 2),
        shares=facts.shares,
        is_recognised=facts.is_training,
        timeline=list(_timeline(facts)),
        lines=_lines(facts) if facts.has_stacks else (),
        worker_lines=hot_lines(workers.stays, only=Activity.DATA) if workers else (),
        processes=_processes(facts),
        gpus=[gpu.use(start_s, end_s) for gpu in facts.gpus],
        disk=facts.disk,
        step_ms=facts.step_s and round(1000 * facts.step_s, 1),
        workers=facts.workers_per_rank,
        cpu_cores=facts.recording.cores,
    )


def loader_trial(facts: JobFacts) -> LoaderTrial:
    """The step is as long as it would be with its batch ready."""
    step_ms = None
    if facts.step_s:
        unstalled_s = facts.step_s * (1 - facts.share(Activity.DATA))
        step_ms = min(max(round(1000 * unstalled_s), 1), MAX_STEP_MS)
    ranks, workers = len(facts.rank_numbers), facts.workers_per_rank
    return LoaderTrial(
        step_ms=step_ms,
        workers=min(workers * ranks, MAX_WORKERS) if workers else None,
        gpus=min(ranks, MAX_GPUS),
    )


def _lines(facts: JobFacts) -> list[HotLine]:
    """A sync or a copy that was nearly all the GPU's own work is shown as that."""
    lines = hot_lines(facts.stays, with_guesses=facts.is_training)
    return [
        line.replace(activity=Activity.COMPUTE)
        if line.activity in (Activity.SYNC, Activity.COPY)
        and facts.share(line.activity) < line.share / 2
        else line
        for line in lines
    ]


def _timeline(facts: JobFacts) -> Iterator[TimeSlice]:
    start_s, end_s = facts.span
    gpus = facts.judged_gpus or [gpu for gpu in facts.gpus if gpu.is_used is not False]
    slice_s = max(_SHORTEST_SLICE_S, (end_s - start_s) / _MOST_SLICES, start_s / _MOST_SLICES)
    for first_s, last_s, is_startup in ((0, start_s, True), (start_s, end_s, False)):
        slices = ceil((last_s - first_s) / slice_s)
        for number in range(slices):
            length_s = (last_s - first_s) / slices
            span = (first_s + number * length_s, first_s + (number + 1) * length_s)
            yield TimeSlice(
                start_s=round(span[0], 3),
                seconds=round(length_s, 3),
                is_startup=is_startup,
                shares=None if is_startup else facts.shares_between(*span),
                gpu_load_percent=mean_of(
                    gpu.load_percent(span[0] - 0.1, span[1] + 0.1) for gpu in gpus
                ),
            )


def _processes(facts: JobFacts) -> list[ProcessUse]:
    """The ranks, then the workers, then the rest, each with the busiest first."""
    shown = [*facts.usages] or [*facts.recording.processes]
    uses = [_process(facts, pid) for pid in shown]
    roles = list(ProcessRole)
    uses.sort(key=lambda use: (roles.index(use.role), use.rank or 0, -(use.cpu_percent or 0)))
    return uses[:_MOST_PROCESSES]


def _process(facts: JobFacts, pid: int) -> ProcessUse:
    log, rank = facts.recording.processes[pid], facts.rank_numbers.get(pid)
    use = ProcessUse(pid=pid, name=log.name, ram_gib=log.ram_gib and round(log.ram_gib, 3))
    if rank is not None:
        shares = summed([facts.seconds_of_rank(pid, *facts.span)])
        use = use.replace(role=ProcessRole.RANK, rank=rank, shares=shares)
    elif pid in facts.loops.worker_pids:
        use = use.replace(role=ProcessRole.LOADER_WORKER)
    if not (used := facts.usages.get(pid)):
        return use
    return use.replace(
        cpu_percent=round(100 * used.cpu_s / used.seconds, 1),
        read_mb_s=used.read_mb and round(used.read_mb / used.seconds, 2),
        write_mb_s=used.written_mb and round(used.written_mb / used.seconds, 2),
    )
