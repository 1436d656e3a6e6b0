"""The stretch of time that the charts show, and the marks along it."""

import time
from dataclasses import dataclass, replace

SPANS_S = {
    "1 min": 60,
    "5 min": 300,
    "1 hour": 3600,
    "1 day": 86_400,
    "1 week": 7 * 86_400,
    "1 month": 31 * 86_400,
}
# More points than a chart has pixels would only cost time.
MOST_POINTS = 400
_SHORTEST_S, _LONGEST_S = 20, 90 * 86_400
_TICK_STEPS_S = (5, 10, 20, 60, 120, 300, 600, 1200, 3600, 7200, 21_600, 43_200, 86_400)
_MOST_TICKS = 4
_LONGEST_RELATIVE_S = 3600


@dataclass(frozen=True)
class TimeSpan:
    length_s: float = 300
    # None while it follows the present.
    end_s: float | None = None

    def bounds(self, now_s: float) -> tuple[float, float]:
        end_s = now_s if self.end_s is None else self.end_s
        return end_s - self.length_s, end_s

    def moved(self, share: float, now_s: float) -> "TimeSpan":
        end_s = self.bounds(now_s)[1] + share * self.length_s
        return replace(self, end_s=None if end_s >= now_s else max(end_s, 0))

    def zoomed(self, factor: float, about_s: float, now_s: float) -> "TimeSpan":
        """One that follows the present goes on doing so."""
        length_s = min(max(self.length_s * factor, _SHORTEST_S), _LONGEST_S)
        if self.end_s is None:
            return TimeSpan(length_s)
        end_s = about_s + (self.end_s - about_s) * length_s / self.length_s
        return TimeSpan(length_s, end_s).moved(0, now_s)

    def ticks(self, end_s: float, *, is_relative: bool) -> list[tuple[float, str]]:
        """Each at its distance from the end. Relative ones stay put, and so need no redrawing."""
        days_s = [86_400 * days for days in (2, 7, 14, 28)]
        step_s = next(s for s in (*_TICK_STEPS_S, *days_s) if self.length_s / s <= _MOST_TICKS)
        if is_relative and self.length_s <= _LONGEST_RELATIVE_S:
            ago_s = range(step_s, int(self.length_s * 0.95), step_s)
            return [(-s, f"−{s // 60} min" if step_s >= 60 else f"−{s} s") for s in ago_s]
        last_s = (end_s + time.localtime(end_s).tm_gmtoff) % step_s
        pattern = "%d %b" if step_s >= 86_400 else "%H:%M" if step_s >= 60 else "%H:%M:%S"
        places_s = (-last_s - step_s * n for n in range(_MOST_TICKS + 1))
        return [(s, time.strftime(pattern, time.localtime(max(end_s + s, 0)))) for s in places_s]
