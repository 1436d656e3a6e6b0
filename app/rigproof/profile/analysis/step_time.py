"""How long a step takes, from how often the loop comes round to its backward pass.

py-spy samples at random moments, so a pass that falls between two samples is missed. How often that
happens follows from the rate, and is allowed for. Where it is too often, nothing is said.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from math import expm1
from typing import NamedTuple

from rigproof.profile.result import Activity
from rigproof.profile.sampling.recording import Stay, seconds_of
from rigproof.profile.stacks.call_table import Mark
from rigproof.profile.stacks.places import Place, StackFrame

_FEWEST_STEPS, _AMPLE_STEPS = 5, 15
# Rates down to this share of another miss about as many steps.
_ALIKE = 0.7
_LEAST_SEEN_SHARE, WELL_SEEN_SHARE, _NEARLY_ALL = 0.8, 0.9, 0.95
_ROUNDS = 40
_WAITS = (Activity.DATA, Activity.CHECKPOINT)

# Whether a place is in one part of each pass, or in the other. None is in neither for certain.
Phase = Callable[[Place], bool | None]


class Period(NamedTuple):
    seconds: float
    # Of its passes.
    seen_share: float


def step_period(stays: Sequence[Stay], workers: int) -> Period | None:
    if not (stays and (phase_of := _phases(stays, workers))):
        return None
    # The fastest sampling that saw enough steps. Choosing by the outcome would favour flukes.
    for rate_hz in sorted({stay.rate_hz for stay in stays}, reverse=True):
        part = [stay for stay in stays if _ALIKE * rate_hz <= stay.rate_hz <= rate_hz]
        period = period_of(part, phase_of, workers)
        if passes(part, phase_of) >= _AMPLE_STEPS or (period and period.seen_share >= _NEARLY_ALL):
            return period
    return None


def passes(stays: Sequence[Stay], phase_of: Phase) -> int:
    phases = (phase for stay in stays if (phase := phase_of(stay.place)) is not None)
    return sum(is_inside for is_inside, _ in groupby(phases))


def period_of(stays: Sequence[Stay], phase_of: Phase, workers: int = 0) -> Period | None:
    if (seen := passes(stays, phase_of)) < _FEWEST_STEPS:
        return None
    inside, outside = (
        sum(stay.samples for stay in stays if phase_of(stay.place) is phase)
        for phase in (True, False)
    )
    waiting = sum(stay.samples for stay in stays if stay.place.activity is Activity.DATA)
    # Workers that cannot keep up deliver together, so only one step in so many waits.
    together = max(workers, 1)
    count = float(seen)
    for _ in range(_ROUNDS):
        brief = max(outside - waiting, 0) / count
        share = _seen_share(inside / count, brief + together * waiting / count) / together
        share += _seen_share(inside / count, brief) * (1 - 1 / together)
        if share < _LEAST_SEEN_SHARE:
            return None
        count = seen / share
    return Period(seconds_of(stays) / count, share)


def _seen_share(inside: float, outside: float) -> float:
    """Of the passes of a loop whose two parts get this many samples each, on average."""
    return -expm1(-inside) * expm1(-outside) / expm1(-inside - outside)


def _phases(stays: Sequence[Stay], workers: int) -> Phase | None:
    if not (sites := _hottest([stay for stay in stays if Mark.BACKWARD in stay.place.marks])):
        return _phases_without_training(stays, workers)
    # A GAN goes backward twice in a step, so one of them is chosen.
    is_only_one = len(sites) == 1

    def phase_of(place: Place) -> bool | None:
        if Mark.BACKWARD in place.marks:
            return place.frame == sites[0][0]
        if Mark.FORWARD in place.marks or place.activity is Activity.DATA:
            return False
        return is_only_one if Mark.OPTIMIZER in place.marks else None

    return phase_of


def _phases_without_training(stays: Sequence[Stay], workers: int) -> Phase | None:
    lines = _hottest([stay for stay in stays if stay.place.activity not in _WAITS])
    # With one line, steps that follow each other without a wait would look like one.
    has_second = len(lines) > 1 and lines[1][1] > lines[0][1] / 10
    if not lines or (workers > 1 and not has_second):
        return None
    if not any(stay.place.activity is Activity.DATA for stay in stays):
        return None
    # A line that computes may be one of a model's layers, and so come round many times in a step.
    if any(stay.place.is_known and stay.place.frame == lines[0][0] for stay in stays):
        return (lambda place: place.activity not in _WAITS) if workers <= 1 else None
    return lambda place: place.frame == lines[0][0] and place.activity not in _WAITS


def _hottest(stays: Sequence[Stay]) -> list[tuple[StackFrame, int]]:
    samples: Counter[StackFrame] = Counter()
    for stay in stays:
        samples[stay.place.frame] += stay.samples
    return samples.most_common(2)
