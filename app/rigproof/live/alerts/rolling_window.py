"""A reading's last few seconds."""

from collections import deque
from itertools import pairwise


class RollingWindow:
    def __init__(self, length_s: float) -> None:
        self.length_s = length_s
        self._points: deque[tuple[float, float]] = deque()

    def add(self, now_s: float, value: float | None) -> None:
        points = self._points
        if value is not None:
            points.append((now_s, value))
        while points and points[0][0] < now_s - self.length_s:
            points.popleft()

    def __len__(self) -> int:
        return len(self._points)

    def clear(self) -> None:
        self._points.clear()

    @property
    def values(self) -> list[float]:
        return [value for _, value in self._points]

    @property
    def mean(self) -> float:
        return sum(self.values) / len(self._points) if self._points else 0

    @property
    def span_s(self) -> float:
        return max(self._points[-1][0] - self._points[0][0], 1)


class CounterWindow(RollingWindow):
    """Of a running total, which starts again when its driver does."""

    def add(self, now_s: float, value: float | None) -> None:
        if value is not None and self._points and value < self._points[-1][1]:
            self.clear()
        super().add(now_s, value)

    @property
    def rise(self) -> int:
        return int(self._points[-1][1] - self._points[0][1]) if self._points else 0

    @property
    def steps(self) -> int:
        """How many separate times it rose."""
        return sum(after > before for before, after in pairwise(self.values))
