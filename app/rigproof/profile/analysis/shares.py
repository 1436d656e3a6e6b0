"""Shares of a loop's time, and the lines where it goes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rigproof.profile.result import Activity, HotLine, Shares
from rigproof.profile.sampling.recording import Stay, seconds_of
from rigproof.profile.stacks.places import StackFrame

# A wait of less than this is within twice the error of a short profile, and not worth a change.
STALL_SHARE = 0.1
# What a busy GPU explains first. Communication is not here: NCCL's waiting counts as load.
_HIDDEN_FIRST = (Activity.SYNC, Activity.COPY, Activity.OTHER, Activity.DATA, Activity.CHECKPOINT)
_MOST_LINES, _LEAST_LINE_SHARE = 8, 0.01

Seconds = dict[Activity, float]


def seconds_by_activity(stays: Iterable[Stay], *, with_guesses: bool = True) -> Seconds:
    seconds: Seconds = defaultdict(float)
    for stay in stays:
        seconds[activity_of(stay, with_guesses)] += stay.seconds
    return dict(seconds)


def activity_of(stay: Stay, with_guesses: bool) -> Activity:
    return stay.place.activity if with_guesses or stay.place.is_known else Activity.OTHER


def under_load(seconds: Seconds, load_percent: float | None) -> Seconds:
    """CUDA is asynchronous: a wait holds the job back for no longer than its GPU stands idle.

    What is left of the waits was spent while the GPU worked, and counts as computing.
    """
    if load_percent is None:
        return seconds
    idle_s = sum(seconds.values()) * (1 - load_percent / 100)
    hidden_s = max(sum(seconds.get(each, 0) for each in _HIDDEN_FIRST) - idle_s, 0)
    seen = seconds | {Activity.COMPUTE: seconds.get(Activity.COMPUTE, 0) + hidden_s}
    for activity in _HIDDEN_FIRST:
        part_s = min(seconds.get(activity, 0), hidden_s)
        seen[activity], hidden_s = seconds.get(activity, 0) - part_s, hidden_s - part_s
    return seen


def summed(parts: Iterable[Seconds]) -> Shares | None:
    total: Seconds = defaultdict(float)
    for part in parts:
        for activity, seconds in part.items():
            total[activity] += seconds
    return Shares.from_seconds(total)


def hot_lines(
    stays: Sequence[Stay], *, only: Activity | None = None, with_guesses: bool = True
) -> list[HotLine]:
    """A line that does several things, such as `trainer.fit()`, is listed once for each."""
    seconds: dict[tuple[StackFrame, str, Activity], float] = defaultdict(float)
    for stay in stays:
        activity = activity_of(stay, with_guesses)
        if only in (None, activity):
            seconds[stay.place.frame, stay.place.source, activity] += stay.seconds
    all_s = seconds_of(stays)
    hottest = sorted(seconds.items(), key=lambda item: -item[1])[:_MOST_LINES]
    return [
        HotLine(**frame._asdict(), source=source, share=round(line_s / all_s, 4), activity=activity)
        for (frame, source, activity), line_s in hottest
        if line_s and (only or line_s >= _LEAST_LINE_SHARE * all_s)
    ]
