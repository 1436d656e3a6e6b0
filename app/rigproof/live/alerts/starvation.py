"""Telling a card that is kept waiting from one that is busy, idle or only pausing."""

from collections.abc import Sequence
from itertools import pairwise

from rigproof.live.alerts.alert_context import Past

# A loop that loads its own data spends a little of its time in the kernel, waiting for files.
FULL_CORE_PERCENT = 80
# On a saturated host the same loop gets only a share of its core.
_SHARED_CORE_PERCENT = 25
# Below these loads a card is not working at all, and above them there is little to gain.
LEAST_LOAD_PERCENT, MOST_LOAD_PERCENT = 5, 70
# Of the readings, which must lie between those for the load to be steady.
STEADY_SHARE = 0.75
# Saving a checkpoint or starting an epoch fills a core too, for a few seconds.
SHORTEST_SPAN_S, FEWEST_READINGS = 15, 5
# One pause changes state twice.
_FEWEST_CHANGES_BESIDE_SATURATION, _FEWEST_CHANGES = 3, 4
# Loads that are taken for a burst of work, and for the wait between two.
_BURST_PERCENT, _WAITING_PERCENT = 60, 35


def is_flat_out(past: Past, *, shares_its_core: bool) -> bool:
    window = past.job_cpu_percent
    is_long = len(window) >= FEWEST_READINGS and window.span_s >= SHORTEST_SPAN_S
    return is_long and window.mean >= (
        _SHARED_CORE_PERCENT if shares_its_core else FULL_CORE_PERCENT
    )


def is_partly_idle(past: Past) -> bool:
    """Steadily, or again and again. A job that starts, stops or pauses once is neither."""
    loads, mean = past.job_loads.values, past.job_loads.mean
    if len(loads) < FEWEST_READINGS or not LEAST_LOAD_PERCENT <= mean < MOST_LOAD_PERCENT:
        return False
    between = sum(LEAST_LOAD_PERCENT <= load < MOST_LOAD_PERCENT for load in loads)
    is_steady = between >= STEADY_SHARE * len(loads)
    return is_steady or _changes(loads, 0.6 * mean, 1.2 * mean) >= _FEWEST_CHANGES


def works_in_bursts(loads: Sequence[float]) -> bool:
    return _changes(loads, _WAITING_PERCENT, _BURST_PERCENT) >= _FEWEST_CHANGES_BESIDE_SATURATION


def _changes(loads: Sequence[float], waiting_percent: float, working_percent: float) -> int:
    """How often it went from waiting to working, or back."""
    clear = (load for load in loads if not waiting_percent < load < working_percent)
    return sum((a >= working_percent) != (b >= working_percent) for a, b in pairwise(clear))
