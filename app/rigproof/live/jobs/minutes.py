"""What each job used of each GPU in one minute, and how two watchers' accounts of it are joined."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# One job on one GPU. This is how it is stored, so it cannot change.
SHARE = np.dtype(
    [
        ("job", "<i8"),
        ("gpu", "u1"),
        # The first and last second of the minute in which it was there.
        ("first", "u1"),
        ("last", "u1"),
        # The last in which it was not known to be idle, counted from 1. With none, 0.
        ("active", "u1"),
        ("gpu_s", "<f4"),
        # NaN where the card tells no power, or no process's VRAM.
        ("joules", "<f4"),
        ("peak_gib", "<f4"),
        ("idle_s", "<f4"),
    ]
)
Shares = NDArray[np.void]
_SUMMED = ("gpu_s", "joules", "idle_s")


class JobMinute(NamedTuple):
    time_s: int
    # A bit for each second that it accounts for.
    watched: int
    shares: Shares

    def joined(self, other: "JobMinute") -> "JobMinute":
        """Only the seconds that are not yet accounted for count, so none counts twice."""
        if not (new := other.watched & ~self.watched):
            return self
        added = other.shares.copy()
        for field in _SUMMED:
            added[field] *= new.bit_count() / other.watched.bit_count()
        shares = summed(np.concatenate([self.shares, added]))
        return JobMinute(self.time_s, self.watched | new, shares)


def summed(shares: Shares) -> Shares:
    """One for each job and GPU."""
    if not len(shares):
        return shares
    shares = shares[np.lexsort((shares["gpu"], shares["job"]))]
    starts = starts_of(shares["job"], shares["gpu"])
    totals = shares[starts]
    totals["first"] = np.minimum.reduceat(shares["first"], starts)
    for field in ("last", "active", "peak_gib"):
        totals[field] = np.fmax.reduceat(shares[field], starts)
    for field in _SUMMED:
        totals[field] = known_sums(shares[field], starts)
    return totals


def starts_of(*keys: NDArray[np.generic]) -> NDArray[np.intp]:
    """Where each run of rows with the same keys begins."""
    differs = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(np.append(True, differs))


def known_sums(numbers: NDArray[np.floating], starts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Of each run. It is NaN only if all of the run is."""
    is_known = ~np.isnan(numbers)
    sums = np.add.reduceat(np.where(is_known, numbers, 0), starts, dtype=np.float64)
    return np.where(np.logical_or.reduceat(is_known, starts), sums, np.nan)
