"""Which threads run the training loop, and when its start-up was over."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from rigproof.profile.result import Activity
from rigproof.profile.sampling.recording import JobRecording, Stay, ThreadId, clipped, seconds_of
from rigproof.profile.sampling.speedscope import MAIN_THREAD
from rigproof.profile.stacks.call_table import Mark
from rigproof.profile.stacks.places import Place

# Lazy imports and torch.compile go on for the first few steps.
_WARM_UP_STEPS = 4
# A pass over the data before training is start-up, unless next to nothing comes after it.
_LEAST_TRAINING_S = 1
# A process that does less than this of the busiest one's training is only a helper.
_LEAST_RANK_SHARE = 0.02


@dataclass(frozen=True)
class Loops:
    # By process, with start-up left out. For a program that the table does not know, the busiest.
    stays: dict[int, list[Stay]]
    start_s: float
    end_s: float
    is_recognised: bool
    worker_pids: frozenset[int]

    @property
    def sampled_s(self) -> float:
        return max(map(seconds_of, self.stays.values()), default=0)


def find_loops(recording: JobRecording, limit_s: float) -> Loops:
    workers = frozenset(
        thread.pid
        for thread, stays in recording.threads.items()
        if any(Mark.WORKER in stay.place.marks for stay in stays)
    )
    others = {key: stays for key, stays in recording.threads.items() if key.pid not in workers}
    ranks = _training_threads(others)
    threads = ranks or _busiest_thread(others or recording.threads, recording)
    if not threads:
        return Loops({}, 0, recording.elapsed_s, is_recognised=False, worker_pids=workers)
    is_fresh = recording.was_started
    starts = (_loop_start_s(s, is_fresh) if ranks else _imports_end_s(s) for s in threads.values())
    start_s = max(starts)
    end_s = max(_end_s(stays, bool(ranks) and recording.has_ended) for stays in threads.values())
    longest = max((clipped(s, start_s, end_s) for s in threads.values()), key=seconds_of)
    end_s = max(start_s, min(end_s, _when_sampled_s(longest, limit_s)))
    stays = {pid: clipped(stays, start_s, end_s) for pid, stays in threads.items()}
    return Loops({p: s for p, s in stays.items() if s}, start_s, end_s, bool(ranks), workers)


def _is_learning(place: Place) -> bool:
    return Mark.BACKWARD in place.marks or Mark.OPTIMIZER in place.marks


def _is_computing(place: Place) -> bool:
    return _is_in_loop(place) and place.activity in (Activity.COMPUTE, Activity.COMMUNICATION)


def _is_in_loop(place: Place) -> bool:
    return place.is_known and not _is_startup(place)


def _is_startup(place: Place) -> bool:
    """A dataset may well load each of its items with `torch.load`."""
    return Mark.STARTUP in place.marks and Mark.FETCH not in place.marks


def _seconds_at(stays: Sequence[Stay], is_wanted: Callable[[Place], bool]) -> float:
    return seconds_of(stay for stay in stays if is_wanted(stay.place))


def _training_threads(threads: dict[ThreadId, list[Stay]]) -> dict[int, list[Stay]]:
    """One for each process that trains. A thread that prefetches or saves is never chosen."""

    def claim(thread: ThreadId) -> tuple[bool, bool, bool, float]:
        stays = threads[thread]
        return (
            _seconds_at(stays, _is_learning) > 0,
            _seconds_at(stays, _is_computing) > 0,
            thread.name == MAIN_THREAD,
            _seconds_at(stays, _is_in_loop),
        )

    chosen: dict[int, list[Stay]] = {}
    for thread in sorted(threads, key=claim, reverse=True):
        chosen.setdefault(thread.pid, threads[thread])
    for evidence in (_is_computing, _is_in_loop):
        seconds = {pid: _seconds_at(stays, evidence) for pid, stays in chosen.items()}
        if most_s := max(seconds.values(), default=0):
            return _latest(
                {p: chosen[p] for p in chosen if seconds[p] > _LEAST_RANK_SHARE * most_s}
            )
    return {}


def _latest(ranks: dict[int, list[Stay]]) -> dict[int, list[Stay]]:
    """A script may run one job after another. The longest is kept, with those beside it."""
    longest = max(ranks.values(), key=lambda stays: _seconds_at(stays, _is_in_loop))
    middle_s = (longest[0].start_s + longest[-1].end_s) / 2
    return {pid: s for pid, s in ranks.items() if s[0].start_s <= middle_s <= s[-1].end_s}


def _busiest_thread(
    threads: dict[ThreadId, list[Stay]], recording: JobRecording
) -> dict[int, list[Stay]]:
    def claim(thread: ThreadId) -> tuple[bool, float, bool, int]:
        stays, readings = threads[thread], recording.processes[thread.pid].readings
        waiting_s = _seconds_at(stays, lambda at: bool(at.marks & {Mark.IDLE, Mark.QUEUE_WAIT}))
        is_working = waiting_s < seconds_of(stays) / 2 and any(s.place.is_own for s in stays)
        return (
            is_working,
            readings[-1].cpu_s - readings[0].cpu_s,
            thread.name == MAIN_THREAD,
            len(stays),
        )

    return {thread.pid: threads[thread] for thread in sorted(threads, key=claim)[-1:]}


def _ends_s(stays: Sequence[Stay], is_wanted: Callable[[Place], bool]) -> Iterator[float]:
    """Of each unbroken run of such places."""
    for is_one, run in groupby(stays, lambda stay: is_wanted(stay.place)):
        if is_one:
            yield max(stay.end_s for stay in run)


def _loop_start_s(stays: Sequence[Stay], is_fresh: bool) -> float:
    """After the first step, which waits for the first batch and warms everything up."""
    steps_s = list(islice(_ends_s(stays, _is_learning), _WARM_UP_STEPS))
    if not steps_s or stays[-1].end_s - steps_s[0] < _LEAST_TRAINING_S:
        steps_s = list(islice(_ends_s(stays, _is_in_loop), _WARM_UP_STEPS))
        if len(steps_s) == 1:
            # It never leaves the calls that the table knows, so go by their changes.
            first = next(stay for stay in stays if _is_in_loop(stay.place))
            steps_s = [first.end_s if first.place.activity is Activity.DATA else first.start_s]
    early = clipped(stays, 0, steps_s[-1])
    if not is_fresh and _seconds_at(early, _is_startup) == 0:
        before = clipped(stays, 0, steps_s[0])
        unknown_s = _seconds_at(before, lambda place: not place.is_known)
        if unknown_s < _LEAST_TRAINING_S:
            return 0
    return max([steps_s[0], *_ends_s(early, _is_startup)])


def _imports_end_s(stays: Sequence[Stay]) -> float:
    """The last moment up to which a program had spent most of its time starting."""
    end_s = startup_s = all_s = 0.0
    for stay in stays:
        all_s += stay.seconds
        if _is_startup(stay.place):
            startup_s += stay.seconds
            end_s = stay.end_s if startup_s > all_s / 2 else end_s
    return end_s


def _end_s(stays: Sequence[Stay], has_shut_down: bool) -> float:
    """Without what a training job does after its last step."""
    working = (
        stay
        for stay in reversed(stays)
        if stay.place.is_known and Mark.LOADER_RESTART not in stay.place.marks
    )
    return next(working, stays[-1]).end_s if has_shut_down else stays[-1].end_s


def _when_sampled_s(stays: Sequence[Stay], seconds: float) -> float:
    for stay in stays:
        if stay.seconds >= seconds:
            return stay.start_s + seconds
        seconds -= stay.seconds
    return float("inf")
