"""A log is judged without a sample for each row. It must end as if there had been."""

import random

import numpy as np
import pytest

from rigproof.live.alerts import ALERTS
from rigproof.live.alerts.alerter import Alerter
from rigproof.live.history.columns import HOST, ColumnLayout, GpuFacts
from rigproof.live.history.trace import Trace
from rigproof.live.logs.judging import situations
from rigproof.live.logs.judging.log_context import LogContext
from rigproof.live.logs.replay import Recording, replayed
from rigproof.live.power_budget import PowerBudget
from tests.live.samples import NOON_S

BUDGET = PowerBudget(psu_w=1200, circuit_w=1440, efficiency=0.9, cpus_w=200, rest_w=80)
# Each reading's healthy value, and then others on both sides of the alerts' thresholds.
OF_A_GPU = {
    "load_percent": (97, 0, 30, 55, 79, 80),
    "memory_used_gib": (20, 22.7, 22.9, 23.5),
    "temperature_c": (66, 45, 54, 70, 81, 94),
    "power_w": (345, 0, 120, 290, 300, 450),
    "power_limit_w": (350, 150, 300),
    "clock_mhz": (1800, 0, 900, 1430, 1450),
    "pcie_gen": (4, 1, 3),
    "pcie_lanes": (16, 4, 8),
    "performance_state": (2, 8),
    "slowed_by_heat": (0, 1),
    "power_brake": (0, 1),
    "at_power_cap": (0, 1),
    "hardware_slowdown": (0, 1),
    "lost": (0, 1),
    "job_cpu_percent": (100, 10, 79, 80),
}
OF_THE_HOST = {
    "cpu_percent": (30, 84, 100),
    "disk_busy_percent": (5, 99),
    "memory_used_gib": (20, 62),
    "memory_total_gib": (64, 0),
    "swap_mb_s": (0, 5),
}
COUNTERS = {"replays": 9, "corrected": 6, "uncorrected": 1}
# A log has no Xids, VRAM temperatures or default power limits.
NEVER_IN_A_LOG = {"errors.xid", "throttle.hot-vram", "throttle.power-limit"}


def troubled_trace(seed, moments=120):
    chance = random.Random(seed)
    facts = {"memory_total_gib": 24, "slowdown_temperature_c": 95, "max_pcie_gen": 4}
    gpus = [
        GpuFacts(index=n, name="RTX 3090", max_pcie_lanes=16, **facts)
        for n in range(chance.randint(1, 4))
    ]
    layout = ColumnLayout(gpus=gpus)
    rows = np.full((moments, len(layout.columns)), np.nan, np.float32)
    for (place, reading), column in layout.columns.items():
        if reading in COUNTERS:
            rises = [COUNTERS[reading] * (chance.random() < 0.03) for _ in range(moments)]
            rows[:, column] = np.cumsum(rises) % (5 * COUNTERS[reading])
        elif choices := (OF_THE_HOST if place == HOST else OF_A_GPU).get(reading):
            rows[:, column] = choices[0]
            for _ in range(chance.randint(0, len(choices))):
                start, length = chance.randrange(moments), chance.choice([2, 4, 12, 40])
                spell = slice(start, start + length, chance.choice([1, 1, 2, 9]))
                rows[spell, column] = chance.choice(
                    [*choices[1:], 0 if reading == "lost" else np.nan]
                )
    # A loader that cannot keep up.
    rows[:20, layout.columns[HOST, "cpu_percent"]] = chance.choice([84, 85, 100])
    rows[:20:3, layout.columns[0, "load_percent"]] = 0
    rows[40:75, layout.columns[0, "load_percent"]] = chance.choice(
        [5, 40, 69, 70, [0, 90, 0, 0, 55] * 7]
    )
    steps_s = chance.choices([1, 0.5, 0, 2.5, 9, 310], [90, 3, 1, 3, 2, 0.5], k=moments)
    return Trace(layout, NOON_S + np.cumsum(steps_s, dtype=np.float64), rows)


def sample_by_sample(trace, budget):
    alerter = Alerter()
    samples = [alerter.judged(each, each.unix_time_s, budget) for each in trace.samples()]
    return [event for sample in samples for event in sample.events], samples[-1]


def test_every_alert_says_what_its_answer_turns_on():
    assert {*situations.OF_A_GPU, *situations.OF_THE_MACHINE} >= {alert.id for alert in ALERTS}


def test_a_log_has_the_events_and_energy_of_its_samples_one_by_one():
    raised = set()
    for seed in range(7):
        trace, budget = troubled_trace(seed), BUDGET if seed % 2 else None
        replay = replayed(Recording("log", trace), budget)
        assert (replay.events, replay.last) == sample_by_sample(trace, budget)
        raised |= {event.finding.id for event in replay.events}
    assert raised == {alert.id for alert in ALERTS} - NEVER_IN_A_LOG


def test_an_alert_that_is_not_listed_is_asked_of_every_moment(monkeypatch):
    monkeypatch.delitem(situations.OF_A_GPU, "host.gpu-memory-full")
    trace = troubled_trace(0)
    assert replayed(Recording("log", trace)).events == sample_by_sample(trace, None)[0]


def test_a_brief_fault_in_a_long_log_is_found_by_asking_of_few_moments(monkeypatch):
    layout = ColumnLayout(gpus=[GpuFacts(index=n, name="RTX 3090") for n in range(2)])
    rows = np.full((20_000, len(layout.columns)), np.nan, np.float32)
    noise = np.random.default_rng(0).integers(0, 5, rows.shape)
    for (place, reading), column in layout.columns.items():
        if place != HOST and (choices := OF_A_GPU.get(reading)):
            rows[:, column] = choices[0] + (noise[:, column] if choices[0] > 50 else 0)
    rows[12_345:12_349, layout.columns[1, "power_brake"]] = 1
    asked, go_to = [], LogContext.go_to
    monkeypatch.setattr(LogContext, "go_to", lambda self, n: (asked.append(n), go_to(self, n)))
    replay = replayed(Recording("log", Trace(layout, np.arange(20_000.0), rows)))
    told = [(event.unix_time_s, event.finding.id) for event in replay.events]
    assert told == [(12_348, "throttle.power-brake"), (12_357, "throttle.power-brake")]
    assert replay.last.energy_kwh == pytest.approx(2 * 0.347 * 20_000 / 3600, rel=0.001)
    assert len(asked) < 100
