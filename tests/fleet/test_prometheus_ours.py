"""Our own metrics, read back from a real Prometheus."""

import os
import subprocess
import time
from contextlib import closing

import pytest

from rigproof.core.findings import Finding
from rigproof.fleet.prometheus.source import PrometheusFleet
from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.live.alerts.alerter import Alerter
from rigproof.live.sample import GpuProcess, HostReading, Sample
from rigproof.live.wording import health
from rigproof.machine.model.driver import Driver
from tests.fleet.prometheus_past import MadeUpPast, step, uuid_of
from tests.helpers import wait_for
from tests.prometheus_server import prometheus_scraping
from tests.remote_side import free_port

READINGS = {
    "load_percent": 57,
    "temperature_c": 70,
    "memory_used_gib": 12.5,
    "memory_total_gib": 24,
    "clock_mhz": 1695,
    "clock_limit_bits": 4,
    "pcie_gen": 4,
    "pcie_lanes": 16,
    "pcie_received_gb_s": 1.5,
    "memory": {"corrected": 3, "uncorrected": 0},
}
WAITING = Finding(id="host.starved-gpu", severity="warning", message="GPU 0 is kept waiting")


def watched(host, **readings):
    """A sample as a watch on that machine has it, after ten seconds."""
    named = {"index": 0, "uuid": uuid_of(host, 0), "name": "RTX 3090", "bus_id": "0000:18:00.0"}
    gpu, alerter = GpuDetail(**named | READINGS | readings), Alerter()
    sample = Sample(
        unix_time_s=1,
        driver=Driver(state="ok", version="570.86.15"),
        gpus=[gpu],
        processes=[GpuProcess(gpu=gpu.key, pid=7, user="ada", memory_gib=12)],
        host=HostReading(cpu_percent=31, memory_used_gib=20),
    )
    return [alerter.judged(sample, second) for second in range(10)][-1]


HOT = watched("hot", temperature_c=88, clock_limit_bits=64)


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    past = MadeUpPast(int(time.time()), range(-600, 900, 15))
    past.rigproof_machine("well", watched("well"))
    past.rigproof_machine("hot", HOT)
    past.rigproof_machine("starved", watched("starved").replace(findings=[WAITING]))
    past.rigproof_machine("frozen", watched("frozen"), is_frozen=True)
    for host in ("both", "fallback"):
        past.dcgm_machine(host, 1, labels={"Hostname": "3f9a1c0b77de"})
    past.rigproof_machine("both", watched("both"))
    past.rigproof_machine("fallback", watched("fallback"), range(-600, -60, 15), step(1, -60, 0))
    with past.served(tmp_path_factory.mktemp("prometheus")) as served:
        yield served


@pytest.fixture(scope="module")
def poll(prometheus):
    with closing(PrometheusFleet(prometheus.url)) as fleet:
        return fleet.poll()


def test_a_sample_comes_back_as_it_was_served(poll):
    sent, back = watched("well"), poll["well"]
    assert (back.gpus, back.driver) == (sent.gpus, sent.driver)
    assert back.host.model_dump() == pytest.approx(sent.host.model_dump())
    assert [(each.user, each.memory_gib) for each in back.processes] == [("ada", 12)]
    assert health(back) == (None, "The GPU is healthy")


def test_alerts_are_those_raised_on_the_machine(poll):
    assert poll["hot"].findings == HOT.findings
    assert health(poll["starved"]) == ("warning", "GPU 0 is kept waiting")


def test_a_sample_that_is_never_renewed_is_no_reading(poll):
    assert health(poll["frozen"]) == ("error", "The machine has stopped reporting")


def test_a_gpu_of_both_exporters_counts_once(poll):
    assert set(poll) == {"well", "hot", "starved", "frozen", "both", "fallback"}
    [gpu] = poll["both"].gpus
    assert (gpu.temperature_c, gpu.power_w) == (70, 612.5)
    assert poll["fallback"].gpus[0].temperature_c == 61
    said = [finding.id for finding in poll["fallback"].findings]
    assert said == ["prometheus.unseen", "prometheus.exporter-silent"]


def test_a_scraped_watch_is_followed_until_it_stops(rigproof, scenario, tmp_path):
    scenario.set("gpu0", processes=f"{os.getpid()}:2048")
    target = f"127.0.0.1:{free_port()}"
    command = [*rigproof.program, "watch", "--quiet", "--interval=0.2", f"--metrics={target}"]
    with (
        prometheus_scraping(tmp_path, [target]) as prometheus,
        closing(PrometheusFleet(prometheus.url)) as fleet,
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as service,
    ):

        def verdicts():
            time.sleep(0.1)
            return [health(sample)[1] for sample in fleet.poll().values()]

        try:
            wait_for(lambda: verdicts() == ["Both GPUs are healthy"], seconds=60)
            scenario.set("gpu1", state="lost")
            wait_for(lambda: verdicts() == ["GPU 1 is lost"], seconds=60)
        finally:
            service.terminate()
        wait_for(lambda: verdicts()[0].startswith("The machine has stopped"), seconds=60)
