"""The same hardware gets the same verdict from Plan, Check, Live, Benchmark and the overview."""

import threading
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import pytest
import tomlkit

from rigproof.bench.options import Options
from rigproof.bench.runner.full_run import run_order
from rigproof.bench.runner.order import Order
from rigproof.bench.suite import benchmarks
from rigproof.core.findings import problems
from rigproof.fleet.overview.readings import overview_of
from rigproof.fleet.survey import surveyed
from rigproof.live import wording
from rigproof.live.alerts.alerter import RAISE_AFTER_S
from rigproof.live.power_budget import PowerBudget
from rigproof.live.sampler import watch
from rigproof.machine.diagnosis import diagnose
from rigproof.plan.files.opening import read_plan
from rigproof.plan.review import review

pytestmark = pytest.mark.end_to_end
SECOND = "0000:0b:00.0"
BUSY = {"performance_state": 2, "pcie_gen": 4, "power_w": 330}
AT_X4 = {"pcie_lanes": 4, "h2d_gb_s": 6.2, "d2h_gb_s": 6.5, "pageable_gb_s": 5}


class Case(NamedTuple):
    # Of the second of two RTX 3090s, and the severity of the one problem that they make.
    readings: dict
    severity: str | None


CASES = {
    "healthy": Case({}, None),
    "at its power cap": Case(BUSY | {"clock_reasons": "0x4", "temperature_c": 72}, None),
    "a heat flag at 41 °C": Case({"clock_reasons": "0x20", "temperature_c": 41}, None),
    "a mild cap": Case({"power_limit_w": 280}, None),
    "thermal throttling": Case(BUSY | {"clock_reasons": "0x20", "temperature_c": 88}, "warning"),
    "hardware slowdown": Case(BUSY | {"clock_reasons": "0x8", "clock_mhz": 480}, "warning"),
    "the power brake": Case(BUSY | {"clock_reasons": "0x88", "clock_mhz": 480}, "error"),
    "a steep cap": Case({"power_limit_w": 200}, "warning"),
    "idle at x4": Case(AT_X4, "warning"),
    "busy at Gen1": Case(
        {"performance_state": 2, "loaded_pcie_gen": 1, "h2d_gb_s": 1.6}, "warning"
    ),
    "a bad riser": Case(AT_X4 | {"replays": 4200, "replays_per_s": 40}, "warning"),
}


def watched(power_budget=None):
    """Once any alert has had time to be raised."""
    with closing(watch(0.5, power_budget=lambda: power_budget)) as samples:
        first = next(sample for sample in samples if sample.gpus)
        return next(s for s in samples if s.unix_time_s > first.unix_time_s + RAISE_AFTER_S + 2)


def checked_gpus(catalog):
    """The host is the real one, whose RAM and threads may be too few for two cards."""
    found = surveyed("", catalog, threading.Event())
    return replace(found, findings=tuple(f for f in found.findings if f.area != "host"))


def benchmarked(plan=None):
    order = Order(benchmarks(["transfer"]), Options(copy_mib=16), plan)
    return list(run_order(order))[-1]


def verdict(findings):
    """The severity of each problem, and whether it is the second card's."""
    alarms = [finding for finding in findings if finding.is_alarm]
    return [(lead.severity, SECOND in lead.subjects) for lead, *_ in problems(alarms)]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_one_fault_is_one_problem_on_every_tab(case, scenario, own_catalog):
    scenario.set("gpu1", **case.readings)
    checked, sample = checked_gpus(own_catalog), watched()
    overview = overview_of({"attic": checked}, {"attic": sample})
    verdicts = {
        "Check": verdict(checked.findings),
        "Live": verdict(sample.findings),
        "Benchmark": verdict(benchmarked().findings),
        "Overview": verdict(overview.findings),
    }
    assert verdicts == dict.fromkeys(verdicts, [(case.severity, True)] if case.severity else [])
    assert wording.health(sample)[0] == overview.rows[0].severity == case.severity
    is_throttling = any(finding.id == "throttle.heat" for finding in sample.findings)
    assert ("thermal" in wording.gpu_state(sample.gpus[1])) is is_throttling


def plan_at_x4(catalog, workload):
    """The fourth drive takes half of the second card's eight lanes."""
    parts = [
        {"kind": "gpu", "name": "RTX 3090", "count": 2, "thickness_slots": 2},
        {"kind": "cpu", "name": "AMD Ryzen 9 7950X"},
        {"kind": "board", "name": "ASUS ProArt X870E-CREATOR"},
        {"kind": "storage", "name": "Samsung 990 Pro 2 TB", "count": 4},
    ]
    return read_plan(tomlkit.dumps({"parts": parts} | workload), catalog)


@pytest.mark.parametrize(
    ("workload", "is_warned"),
    [({}, True), ({"workload": {"model": "llama-3-70b", "task": "inference"}}, False)],
    ids=["no workload", "split by layer"],
)
def test_gen4_x4_is_weighed_alike_in_the_plan_and_on_its_machine(
    workload, is_warned, scenario, own_catalog
):
    scenario.set("gpu1", **AT_X4)
    plan = plan_at_x4(own_catalog, workload)
    reviewed = review(plan, own_catalog)
    assert [str(seat.link) for seat in reviewed.build.layout.gpus] == ["Gen4 x8", "Gen4 x4"]
    machine = checked_gpus(own_catalog).machine
    found = {
        "Plan": reviewed.findings,
        "Check": diagnose(machine, own_catalog, plan).findings,
        "Live": watched(PowerBudget.of(reviewed.build)).findings,
        "Benchmark": benchmarked(plan).findings,
    }
    warned = {
        tab: any(each.is_alarm and each.area in ("lanes", "link", "bench") for each in findings)
        for tab, findings in found.items()
    }
    assert warned == dict.fromkeys(found, is_warned)
