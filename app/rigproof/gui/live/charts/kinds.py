"""Which readings have a chart, and how far its axis reaches."""

import math
from typing import NamedTuple

import numpy as np

from rigproof.live.history.columns import HOST
from rigproof.live.history.trace import Series, Trace


class ChartKind(NamedTuple):
    title: str
    unit: str
    # These are added up.
    readings: tuple[str, ...]
    # The axis reaches at least this.
    least_top: float
    is_of_host: bool = False
    # Whether the axis reaches all the memory that there is.
    reaches_total: bool = False


_NETWORK = ("network_received_mb_s", "network_sent_mb_s")
KINDS = (
    ChartKind("Load", "%", ("load_percent",), 100),
    ChartKind("VRAM", "GiB", ("memory_used_gib",), 1, reaches_total=True),
    ChartKind("Temperature", "°C", ("temperature_c",), 100),
    ChartKind("Power", "W", ("power_w",), 50),
    ChartKind("Clock", "MHz", ("clock_mhz",), 1000),
    ChartKind("Fan", "%", ("fan_percent",), 100),
    ChartKind("VRAM temp", "°C", ("memory_temperature_c",), 100),
    ChartKind("PCIe traffic", "GB/s", ("pcie_received_gb_s", "pcie_sent_gb_s"), 1),
    ChartKind("CPU", "%", ("cpu_percent",), 100, is_of_host=True),
    ChartKind("RAM", "GiB", ("memory_used_gib",), 1, is_of_host=True, reaches_total=True),
    ChartKind("Disk", "MB/s", ("disk_read_mb_s", "disk_write_mb_s"), 10, is_of_host=True),
    ChartKind("Network", "MB/s", _NETWORK, 10, is_of_host=True),
)


def places_of(trace: Trace, kind: ChartKind) -> list[int]:
    return [HOST] if kind.is_of_host else list(range(len(trace.layout.gpus)))


def has_readings(trace: Trace, kind: ChartKind) -> bool:
    """An older history lacks some of the columns."""
    return any(
        np.isfinite(trace.series(place, kind.readings)).any()
        for place in places_of(trace, kind)
        if all((place, reading) in trace.layout.columns for reading in kind.readings)
    )


def axis_top(trace: Trace, kind: ChartKind, drawn: list[Series]) -> float:
    """A round number, so that the axis does not move with every new peak."""
    limits = [kind.least_top]
    if kind.reaches_total and kind.is_of_host:
        drawn = [trace.series(HOST, ["memory_total_gib"])]
    elif kind.reaches_total:
        limits += [gpu.memory_total_gib or 0 for gpu in trace.layout.gpus]
    peak = float(np.fmax.reduce(np.concatenate([limits, *drawn])))
    step = 10.0 ** math.floor(math.log10(peak)) / 2
    if kind.reaches_total:
        return 2 * math.ceil(peak / 2)
    return peak if peak == max(limits) else math.ceil(peak / step) * step
