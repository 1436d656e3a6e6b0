"""dcgm-exporter's metrics, in a real Prometheus whose clock is two hours behind ours."""

import time
from contextlib import closing

import numpy as np
import pytest

from rigproof.core.errors import InputError
from rigproof.core.findings import Severity
from rigproof.fleet.prometheus.client import PrometheusClient
from rigproof.fleet.prometheus.machine_past import PrometheusHistory
from rigproof.fleet.prometheus.one_machine import PrometheusMachine
from rigproof.fleet.prometheus.source import PrometheusFleet
from rigproof.live.wording import health
from tests.fleet.prometheus_past import Front, MadeUpPast, step, uuid_of

NOW_S = int(time.time()) - 7200
HOSTILE = 'a"b\\c.*|}\n<b>\u202e'
SEEING = {"CLOCK_THROTTLE_REASONS": 4, "PCIE_LINK_WIDTH": 16, "PCIE_LINK_GEN": 5}
BLANKS = {"GPU_TEMP": 0x7FFFFFF2, "POWER_USAGE": 2**47 + 2, "PCIE_REPLAY_COUNTER": 2**63 - 14}


def between(first_s, last_s, every_s=15):
    return range(first_s - 2, last_s, every_s)


def add_readings(past):
    past.dcgm_machine("plain")
    past.dcgm_machine("seeing", 1, **SEEING)
    past.dcgm_machine("blanks", **BLANKS, GPU_UTIL="NaN", SM_CLOCK="+Inf", MEMORY_TEMP=0)
    past.dcgm_target("mig")
    for instance, profile, load in ((1, "3g.40gb", 1), (2, "1g.10gb", 0)):
        labels = {"GPU_I_ID": instance, "GPU_I_PROFILE": profile}
        engine = {"DCGM_FI_PROF_GR_ENGINE_ACTIVE": load, "GPU_UTIL": None}
        past.dcgm_gpu("mig", 0, labels=labels, FB_USED=1024, FB_FREE=9216, **engine)
    past.dcgm_target("shared")
    for labels in ({"pod": "train-0", "namespace": "vision"}, {"hpc_job": "4711"}):
        past.dcgm_gpu("shared", 0, labels=labels)
    past.dcgm_gpu("shared", 1, labels={"pod": "nvidia-dcgm-exporter-x1", "namespace": "gpu"})


def add_faults(past):
    def thermal(since_s):
        return {"GPU_TEMP": step(61, since_s, 88), "CLOCK_THROTTLE_REASONS": step(4, since_s, 64)}

    past.dcgm_machine("throttling", 1, **thermal(-100))
    past.dcgm_machine("blip", 1, **thermal(-20))
    past.dcgm_machine("slow-scrapes", 1, between(-900, 200, 60), **thermal(-200))
    past.dcgm_machine("hot", 1, GPU_TEMP=93)
    past.dcgm_machine("hotter", 4, GPU_TEMP=82)
    past.dcgm_machine("replays", PCIE_REPLAY_COUNTER=lambda at_s: 10_000 + 10 * at_s)
    past.dcgm_machine("reset", PCIE_REPLAY_COUNTER=step(5000, -10, 0))
    past.dcgm_machine("xid-new", XID_ERRORS=step(0, -100, 79))
    past.dcgm_machine("xid-first", XID_ERRORS=step(None, -100, 79))
    past.dcgm_machine("xid-old", XID_ERRORS=79)
    past.dcgm_machine("xid-of-a-job", XID_ERRORS=31)
    past.dcgm_machine("reserved", FB_USED=80_000, FB_FREE=1000)
    past.dcgm_machine("growing", FB_USED=lambda at_s: 80_000 + at_s, FB_FREE=1000)
    past.dcgm_machine("ecc", ECC_DBE_VOL_TOTAL=2)
    past.dcgm_machine("remap", ROW_REMAP_FAILURE=1)


def add_absences(past):
    past.dcgm_target("down", up=step(1, -20, 0))
    past.dcgm_gpu("down", 0, between(-900, -20))
    past.dcgm_target("never-up", up=0)
    past.dcgm_target("no-gpus")
    past.dcgm_machine("within-lookback", times_s=between(-900, -120))
    past.dcgm_machine("removed", times_s=between(-4000, -3600))
    past.dcgm_machine("frozen", 1, TOTAL_ENERGY_CONSUMPTION=9e11)
    past.dcgm_machine("one-frozen", TOTAL_ENERGY_CONSUMPTION=9e11)
    for host, until_s in (("lost-lately", -100), ("lost-long-ago", -3600)):
        past.dcgm_machine(host, 1)
        past.dcgm_gpu(host, 1, between(until_s - 300, until_s))
    past.dcgm_machine("swapped", 1, between(-500, 200))
    past.dcgm_gpu("swapped", 0, between(-900, -700), {"UUID": uuid_of("old card", 0)})
    past.add("up", {"job": "node", "instance": "database:9100"}, 0)
    past.dcgm_machine("among-pods", labels={"job": "pods"})
    for instance, up in (("web:80", 1), ("cache:6379", 0)):
        past.add("up", {"job": "pods", "instance": instance}, up)


def add_names(past):
    past.dcgm_machine("twice")
    past.dcgm_machine("twice", labels={"job": "again", "instance": "10.0.0.7:9400"})
    past.dcgm_machine("by-instance", labels={"Hostname": ""})
    for host in ("a", "b"):
        past.dcgm_machine(host, labels={"Hostname": "localhost"})
    past.dcgm_machine("hostile", labels={"Hostname": HOSTILE, "instance": HOSTILE})
    past.dcgm_machine("old-pod", 1, between(-900, -600), {"UUID": uuid_of("new-pod", 0)})
    past.dcgm_machine("new-pod", 1, between(-500, 200))


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    past = MadeUpPast(NOW_S, between(-900, 200))
    for add in (add_readings, add_faults, add_absences, add_names):
        add(past)
    with past.served(tmp_path_factory.mktemp("prometheus")) as served:
        yield served


@pytest.fixture
def front(prometheus):
    with Front(prometheus.url, NOW_S, prefix="/monitoring") as server:
        yield server


@pytest.fixture(scope="module")
def poll(prometheus):
    with Front(prometheus.url, NOW_S) as front, closing(PrometheusFleet(front.url)) as fleet:
        return fleet.poll()


def said(sample):
    return {(f.id, f.severity.value) for f in sample.findings if f.id != "prometheus.unseen"}


def test_readings_are_in_our_units_and_on_the_servers_clock(poll):
    gpu = poll["plain"].gpus[1]
    assert (gpu.index, gpu.uuid, gpu.bus_id) == (1, uuid_of("plain", 1), "0000:19:00.0")
    assert (gpu.load_percent, gpu.temperature_c, gpu.power_w) == (98, 61, 612.5)
    assert (gpu.memory_used_gib, round(gpu.memory_total_gib, 1)) == (60, 79.6)
    assert (poll["plain"].driver.version, poll.unix_time_s) == ("570.86.15", NOW_S)
    assert not poll.findings


def test_what_the_default_counters_lack_is_named_and_is_no_pass(poll):
    assert health(poll["plain"]) == (Severity.UNKNOWN, "Not seen: throttling and PCIe links")
    assert "DCGM_FI_DEV_CLOCK_THROTTLE_REASONS" in poll["plain"].findings[0].fix
    assert health(poll["seeing"]) == (None, "The GPU is healthy")


def test_blanks_nan_and_infinity_are_unknown(poll):
    gpu = poll["blanks"].gpus[1]
    readings = (gpu.temperature_c, gpu.power_w, gpu.replays, gpu.load_percent, gpu.clock_mhz)
    assert {*readings, gpu.memory_temperature_c} == {None}
    assert "load, temperature" in poll["blanks"].findings[0].title


def test_mig_instances_make_one_gpu(poll):
    [gpu] = poll["mig"].gpus
    assert (gpu.memory_used_gib, gpu.memory_total_gib, gpu.power_w) == (2, 20, 612.5)
    assert (gpu.load_percent, gpu.is_partitioned) == (75, True)


def test_pods_and_jobs_hold_a_gpu_that_counts_once(poll):
    sample = poll["shared"]
    assert [gpu.memory_used_gib for gpu in sample.gpus] == [60, 60]
    holders = {(each.name, each.user, each.slurm_job) for each in sample.processes}
    assert holders == {("train-0", "vision", None), ("Slurm job 4711", None, "4711")}


@pytest.mark.parametrize(
    ("host", "finding"),
    {
        "plain": None,
        "throttling": ("throttle.heat", "warning"),
        "blip": None,
        "slow-scrapes": ("throttle.heat", "warning"),
        "hot": ("throttle.heat", "warning"),
        "hotter": ("throttle.hotter-than-twins", "warning"),
        "replays": ("link.errors", "warning"),
        "reset": None,
        "xid-new": ("errors.xid", "error"),
        "xid-first": ("errors.xid", "error"),
        "xid-old": ("errors.xid", "warning"),
        "xid-of-a-job": ("errors.xid", "note"),
        "reserved": ("host.gpu-memory-full", "note"),
        "growing": ("host.gpu-memory-full", "warning"),
        "ecc": ("errors.memory", "error"),
        "remap": ("errors.memory", "error"),
        "one-frozen": ("errors.gpu-lost", "error"),
        "lost-lately": ("errors.gpu-lost", "error"),
        "lost-long-ago": ("errors.gpu-lost", "error"),
        "swapped": None,
        "twice": None,
        "new-pod": None,
    }.items(),
)
def test_one_poll_judges_from_the_past(poll, host, finding):
    assert said(poll[host]) == ({finding} if finding else set())


@pytest.mark.parametrize(
    ("host", "why"),
    {
        "down": "cannot scrape down:9400",
        "never-up": "cannot scrape",
        "within-lookback": "2 minutes old",
        "removed": "no longer scrapes",
        "frozen": "the same readings",
    }.items(),
)
def test_a_machine_that_has_stopped_reporting_is_listed_without_readings(poll, host, why):
    sample = poll[host]
    assert said(sample) == {("host.unreachable", "error")}
    assert why in sample.outage.message
    assert all(gpu.temperature_c is None for gpu in sample.gpus)


def test_an_exporter_that_never_had_a_gpu_is_unknown(poll):
    assert health(poll["no-gpus"]) == (Severity.UNKNOWN, "Its exporter reports no GPU")


def test_machines_are_named_by_hostname_or_instance(poll):
    assert {"by-instance", "localhost (a:9400)", "localhost (b:9400)"} <= set(poll)
    assert not {"database", "web", "cache", "old-pod", "10.0.0.7"} & set(poll)
    assert len(poll["twice"].gpus) == 2
    assert all(name.isprintable() for name in poll)


def test_later_polls_tell_each_alert_once(front):
    events = {"blip": [], "xid-new": []}
    with closing(PrometheusFleet(front.url)) as fleet:
        for front.now_s in range(NOW_S, NOW_S + 61, 15):
            polled = fleet.poll()
            for host, told in events.items():
                told += [(e.finding.id, e.unix_time_s - NOW_S) for e in polled[host].events]
    assert events == {"blip": [("throttle.heat", 30)], "xid-new": [("errors.xid", -30)]}


def test_warnings_and_infos_are_told(front):
    front.extra = {"warnings": ["store eu-2 is down"], "infos": ["might not be a counter"]}
    with closing(PrometheusFleet(front.url)) as fleet:
        partial, info = fleet.poll().findings
    assert (partial.id, info.id) == ("prometheus.partial", "prometheus.info")
    assert "store eu-2 is down" in partial.message


def test_no_gpu_metrics_is_no_pass(front):
    front.now_s -= 7 * 86_400
    with closing(PrometheusFleet(front.url)) as fleet:
        empty = fleet.poll()
    assert not empty
    assert [(f.id, f.severity) for f in empty.findings] == [("prometheus.no-gpus", "unknown")]


def test_a_long_range_is_asked_in_parts_and_a_long_query_is_posted(front):
    with closing(PrometheusClient(front.url)) as client:
        parts = client.over("time()" + " " * 3000, NOW_S, 1, 12_000)
    assert [at_s for each in parts for at_s, _ in each.points] == [*range(NOW_S, NOW_S + 12_000)]
    assert [method for method, *_ in front.requests] == ["POST", "POST"]


def test_a_machines_past_is_charted(front):
    trace = PrometheusHistory(PrometheusMachine(front.url, "throttling")).trace(
        NOW_S - 3600, NOW_S, 400
    )
    temperatures_c = trace.series(0, ["temperature_c"])
    assert abs(trace.times_s[0] - (NOW_S - 900)) < 15
    assert abs(trace.times_s[np.argmax(temperatures_c)] - (NOW_S - 100)) < 25
    assert trace.series(0, ["slowed_by_heat"])[[0, -1]].tolist() == [0, 1]


def test_a_chart_does_not_go_on_with_stale_readings(front):
    history = PrometheusHistory(PrometheusMachine(front.url, "within-lookback"))
    temperatures_c = history.trace(NOW_S - 300, NOW_S).series(0, ["temperature_c"])
    assert temperatures_c[0] == 61
    assert np.isnan(temperatures_c[-4:]).all()


def test_a_hostile_name_stays_text_in_a_query(front, poll):
    [name] = (each for each in poll if "<b>" in each)
    machine = PrometheusMachine(front.url, name)
    with closing(machine.watch(0)) as samples:
        assert [len(next(samples).gpus) for _ in range(2)] == [2, 2]
    assert len(PrometheusHistory(machine).trace(NOW_S - 60, NOW_S).layout.gpus) == 2


def test_a_watch_outlives_an_outage_of_prometheus(front):
    with closing(PrometheusMachine(front.url, "SEEING").watch(0)) as samples:
        assert not next(samples).findings
        front.reply = (502, {}, b"Bad Gateway")
        during = next(samples)
        front.reply = None
        after = next(samples)
    assert health(during) == (Severity.ERROR, "Prometheus gives no readings")
    assert during.gpus[0].temperature_c is None
    assert [each.is_over for each in (*during.events, *after.events)] == [False, True]
    assert not after.findings


def test_an_unknown_machine_is_refused_with_the_nearest_name(front):
    with pytest.raises(InputError, match="Did you mean 'plain'"):
        next(PrometheusMachine(front.url, "plaim").watch(0, must_answer=True))


def test_watch_reads_a_machine_from_prometheus(rigproof, front):
    watch = ("watch", "--prometheus", front.url, "--count", 1)
    told = rigproof.json(*watch, "--host", "xid-new", status=1)
    assert told["findings"][0]["title"] == "GPU 1 reported Xid 79"
    assert [gpu["temperature_c"] for gpu in told["gpus"]] == [61, 61]
    assert "needs --host" in rigproof.refusal(*watch)
    front.reply = (401, {}, b"")
    assert "wants a login" in rigproof.refusal(*watch, "--host", "plain")
