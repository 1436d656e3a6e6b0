"""The last few minutes of the readings that are graphed."""

from collections.abc import Callable, Iterable
from statistics import fmean

from rigproof.live.sample import Sample

# Enough to fill the widest graph.
LONGEST = 600

Series = list[float | None]


class Trends:
    def __init__(self) -> None:
        self.times_s: Series = []
        # Of all the GPUs together: the mean, the sum, the hottest and the sum.
        self.load_percent: Series = []
        self.vram_gib: Series = []
        self.temperature_c: Series = []
        self.power_w: Series = []
        self.load_by_gpu: dict[str, Series] = {}

    def add(self, sample: Sample) -> None:
        gpus = sample.gpus
        _extend(self.times_s, sample.unix_time_s)
        _extend(self.load_percent, _of_known(fmean, (gpu.load_percent for gpu in gpus)))
        _extend(self.vram_gib, _of_known(sum, (gpu.memory_used_gib for gpu in gpus)))
        _extend(self.temperature_c, _of_known(max, (gpu.temperature_c for gpu in gpus)))
        _extend(self.power_w, _of_known(sum, (gpu.power_w for gpu in gpus)))
        self.load_by_gpu = {
            gpu.key: _extend(self.load_by_gpu.get(gpu.key, []), gpu.load_percent) for gpu in gpus
        }

    def span_s(self, samples: int) -> float:
        """How far back that many reach."""
        times_s = [each for each in self.times_s[-samples:] if each is not None]
        return max(times_s[-1] - times_s[0], 0) if times_s else 0


def _of_known(
    combine: Callable[[list[float]], float], values: Iterable[float | None]
) -> float | None:
    known = [value for value in values if value is not None]
    return combine(known) if known else None


def _extend(series: Series, value: float | None) -> Series:
    series.append(value)
    del series[:-LONGEST]
    return series
