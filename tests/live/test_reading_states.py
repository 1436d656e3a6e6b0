import pytest

from rigproof.core.findings import Finding, Severity
from rigproof.hardware.gpu import ClockLimit
from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.live.reading_states import ReadingState, reading_states

CALM, NEAR, FAULT = ReadingState
HEAT = ClockLimit.SOFTWARE_THERMAL.value
BUSY = GpuDetail(
    index=0,
    load_percent=100,
    performance_state=0,
    temperature_c=70,
    slowdown_temperature_c=95,
    power_w=450,
    power_limit_w=450,
    clock_limit_bits=ClockLimit.POWER_CAP.value,
    memory_used_gib=23.9,
    memory_total_gib=24,
    fan_percent=60,
)


def not_calm(gpu, findings=()):
    states = reading_states(gpu, findings)._asdict()
    return {name: state for name, state in states.items() if state is not CALM}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"temperature_c": 84}, {}),
        ({"fan_percent": 100}, {}),
        ({"memory_temperature_c": 100}, {}),
        ({"pcie_gen": 1, "max_pcie_gen": 4, "performance_state": 8}, {}),
        ({"temperature_c": 40, "clock_limit_bits": HEAT}, {}),
        ({"temperature_c": 91}, {"temperature": NEAR}),
        ({"temperature_c": 91, "slowdown_temperature_c": None}, {"temperature": NEAR}),
        ({"temperature_c": 83, "slowdown_temperature_c": 87}, {"temperature": NEAR}),
        ({"temperature_c": 91, "fan_percent": 100}, {"temperature": NEAR, "fan": NEAR}),
        ({"temperature_c": 88, "clock_limit_bits": HEAT}, {"temperature": FAULT, "clock": FAULT}),
        ({"memory_temperature_c": 104}, {"vram_temperature": NEAR}),
        (
            {"memory_temperature_c": 110, "clock_limit_bits": HEAT},
            {"vram_temperature": FAULT, "clock": FAULT},
        ),
        ({"clock_limit_bits": ClockLimit.POWER_BRAKE.value}, {"power": FAULT, "clock": FAULT}),
    ],
)
def test_only_the_reading_that_is_amiss_is_marked(changes, expected):
    assert not_calm(BUSY.replace(**changes)) == expected


@pytest.mark.parametrize(
    ("alert", "severity", "subject", "expected"),
    [
        ("link.narrow", Severity.WARNING, "GPU 0", {"link": FAULT}),
        ("link.narrow", Severity.WARNING, "GPU 1", {}),
        ("host.gpu-memory-full", Severity.WARNING, "GPU 0", {"vram": NEAR}),
        ("host.gpu-memory-full", Severity.NOTE, "GPU 0", {}),
    ],
)
def test_an_alert_marks_the_reading_that_it_is_about(alert, severity, subject, expected):
    finding = Finding(id=alert, severity=severity, message="It is so.", subjects=(subject,))
    assert not_calm(BUSY, [finding]) == expected
