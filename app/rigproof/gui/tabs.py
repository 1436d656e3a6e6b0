"""The tabs of the main window."""

from enum import StrEnum


class Tab(StrEnum):
    """In their order. Each value is the tab's title, and what the settings remember."""

    PLAN = "Plan"
    CHECK = "Check"
    LIVE = "Live"
    BENCHMARK = "Benchmark"


class BenchmarkPage(StrEnum):
    """Within the Benchmark tab."""

    HARDWARE = "Hardware"
    YOUR_JOB = "Your job"
