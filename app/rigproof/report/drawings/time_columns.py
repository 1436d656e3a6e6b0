"""A profile's timeline in as few columns as there is room for."""

from collections.abc import Sequence
from itertools import groupby

from rigproof.profile.result import Activity, Shares, TimeSlice


def in_columns(timeline: Sequence[TimeSlice], most: int) -> list[TimeSlice]:
    """Neighbours are merged, but start-up never with the loop, which may cost one column more."""
    size = -(-len(timeline) // most)
    columns = groupby(enumerate(timeline), lambda item: (item[0] // size, item[1].is_startup))
    return [_merged([each for _, each in column]) for _, column in columns]


def _merged(slices: Sequence[TimeSlice]) -> TimeSlice:
    first, last = slices[0], slices[-1]
    seconds = {
        activity: sum(each.seconds * each.shares.of(activity) for each in slices if each.shares)
        for activity in Activity
    }
    loads = [each.gpu_load_percent for each in slices if each.gpu_load_percent is not None]
    return TimeSlice(
        start_s=first.start_s,
        seconds=last.start_s + last.seconds - first.start_s,
        is_startup=first.is_startup,
        shares=Shares.from_seconds(seconds),
        gpu_load_percent=sum(loads) / len(loads) if loads else None,
    )
