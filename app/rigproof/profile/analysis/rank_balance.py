"""Whether one rank keeps the others waiting."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rigproof.profile.analysis.shares import Seconds
from rigproof.profile.result import Activity
from rigproof.profile.sampling.recording import Stay, seconds_of
from rigproof.profile.stacks.call_table import Mark

# Twice what two alike ranks may seem to differ by in a short profile.
_GAP_SHARE = 0.2
_WAITS = (Activity.COMMUNICATION, Activity.SYNC, Activity.COPY)


class SlowRank(NamedTuple):
    pid: int
    # How much more of their time even the least delayed of the others waits.
    gap_share: float


def slow_rank(ranks: Mapping[int, Sequence[Stay]], *, are_gpus_busy: bool) -> SlowRank | None:
    """The one that waits the least.

    DDP's all-reduce has no frame. With Gloo the others wait in `backward`, and with NCCL at their
    next sync or copy. Where every GPU is busy those are just computing, so only calls of
    torch.distributed count.
    """

    def is_waiting(stay: Stay) -> bool:
        if are_gpus_busy:
            return stay.place.activity is Activity.COMMUNICATION
        return stay.place.activity in _WAITS or Mark.BACKWARD in stay.place.marks

    (least, pid), (second, _), *_ = sorted(
        (seconds_of(filter(is_waiting, stays)) / seconds_of(stays), pid)
        for pid, stays in ranks.items()
    )
    return SlowRank(pid, second - least) if second - least >= _GAP_SHARE else None


def waiting_for(slow: SlowRank, seconds: Seconds) -> Seconds:
    """Another rank's time, with its wait for the slow one counted as communication."""
    seen = dict.fromkeys(Activity, 0.0) | seconds
    hidden_s = max(slow.gap_share * sum(seconds.values()) - seen[Activity.COMMUNICATION], 0)
    for activity in (Activity.SYNC, Activity.COPY, Activity.COMPUTE):
        part_s = min(seen[activity], hidden_s)
        seen[activity] -= part_s
        seen[Activity.COMMUNICATION] += part_s
        hidden_s -= part_s
    return seen
