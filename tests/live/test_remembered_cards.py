"""What a start says of cards that differ from those of the start before."""

from contextlib import closing

import pytest

from rigproof.core.findings import problems
from rigproof.core.storage.history_file import history_path
from rigproof.hardware.gpu import Gap, GpuIdentity
from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.live import wording
from rigproof.live.alerts.since_last_run.card_changes import STARTING_S, CardChanges
from rigproof.live.history.recorder import Recorder
from rigproof.live.sample import Sample
from rigproof.live.sampler import judged, watch
from rigproof.live.sources.remembered_cards import AcceptCards, CardFile, accept_changes
from rigproof.machine.model.driver import Driver
from rigproof.machine.model.pci import PciDevice
from tests.helpers import wait_for
from tests.live.samples import NOON_S, TRAINING

MISSING, LOST_LANES, CHANGED = "errors.gpu-missing", "link.lost-lanes", "host.cards-changed"
IDLE = {"performance_state": 8, "load_percent": 0, "clock_limit_bits": 1}
RADEON = {"uuid": None, "name": "Radeon RX 7900 XTX", "pci_id": "1002:744c"}

pytestmark = pytest.mark.usefixtures("own_catalog")


def card(number, bus=None, **changes):
    identity = {"uuid": f"GPU-{number}", "bus_id": f"0000:{bus or number + 10:02x}:00.0"}
    return GpuDetail(index=number, **TRAINING | identity | {"pci_id": "10de:2204"} | changes)


FOUR = [card(n) for n in range(4)]


class Run:
    def __init__(self, host="", may_write=True):
        self.events, self.headlines, self._second = [], [], 0
        self._samples = judged(
            iter(lambda: self._reading, None),
            None,
            lambda: None,
            lambda sample: sample.unix_time_s,
            cards=CardChanges(host, may_write=may_write),
        )

    def sees(self, gpus, seconds=5, state="ok", on_bus=None, **facts):
        driver = Driver(state=state, cards_on_bus=on_bus)
        for _ in range(seconds):
            self._second += 1
            time_s = NOON_S + self._second
            self._reading = Sample(unix_time_s=time_s, driver=driver, gpus=gpus, **facts)
            self.last = next(self._samples)
            self.events += self.last.events
            self.headlines.append(wording.health(self.last)[1])
        return [finding.id for finding in self.last.findings]


def after(before, now, **facts):
    Run().sees(before)
    return Run().sees(now, **facts)


def test_a_missing_card_is_an_error_on_every_start_until_it_is_accepted():
    Run().sees(FOUR)
    for _ in range(2):
        run = Run()
        assert run.sees(FOUR[:3]) == [MISSING]
        assert set(run.headlines) == {"A GPU is missing"}
    (finding,) = run.last.findings
    assert "1 of the 4 GPUs" in finding.message
    assert "RTX 3090 at 0000:0d:00.0 (GPU-3)" in finding.message
    assert finding.fix.endswith("rigproof watch --accept-cards")
    assert isinstance(finding.remedies[0], AcceptCards)
    accept_changes("")
    assert run.sees(FOUR[:3], seconds=1) == []
    assert run.events[-1].is_over
    assert Run().sees(FOUR[:3]) == []
    assert Run().sees(FOUR[:2]) == [MISSING]


@pytest.mark.parametrize("broken", [FOUR[:3], [*FOUR[:3], card(3, pcie_lanes=8)]])
def test_the_start_that_finds_it_mended_says_so_once(broken):
    assert after(FOUR, broken)
    for expected in ([True], []):
        run = Run()
        assert run.sees(FOUR) == []
        assert [event.is_over for event in run.events] == expected


def test_lost_lanes_are_one_problem_with_the_narrow_link_and_are_never_called_healthy():
    Run().sees(FOUR)
    narrow = [card(0, pcie_lanes=4, **IDLE), *FOUR[1:]]
    for _ in range(2):
        run = Run()
        assert run.sees(narrow) == [LOST_LANES, "link.narrow"]
        assert len(problems(run.last.findings)) == 1
        assert not any("healthy" in headline for headline in run.headlines)
    assert run.headlines[-1] == "GPU 0 has dropped from x16 to x4"
    accept_changes("")
    assert LOST_LANES not in run.sees(narrow)


def test_a_card_that_was_lost_before_the_start_is_one_problem():
    Run().sees(FOUR)
    run = Run()
    lost = GpuDetail.blank(GpuIdentity(index=3), Gap.LOST)
    assert run.sees([*FOUR[:3], lost]) == ["errors.gpu-lost", MISSING]
    assert len(problems(run.last.findings)) == 1


@pytest.mark.parametrize("state", ["no-gpus", "not-loaded"])
def test_all_of_them_missing_counts_too(state):
    Run().sees(FOUR)
    run = Run()
    assert MISSING in run.sees([], state=state, on_bus=0)
    assert run.headlines[0].startswith("4 GPUs are missing")


@pytest.mark.parametrize(
    "now",
    [
        [*FOUR, card(4)],
        [card(n, bus=n + 11) for n in range(4)],
        [card(n, bus=13 - n) for n in range(4)],
    ],
    ids=["added", "renumbered", "shuffled"],
)
def test_these_are_no_change(now):
    assert after(FOUR, now) == []


@pytest.mark.parametrize(
    ("state", "on_bus"),
    [("starting", None), ("not-answering", None), ("not-asked", None), ("not-loaded", 4)],
)
def test_a_driver_that_says_nothing_neither_raises_it_nor_forgets(state, on_bus):
    assert MISSING not in after(FOUR, [], state=state, on_bus=on_bus)
    assert Run().sees(FOUR[:3]) == [MISSING]


def test_silence_does_not_end_it():
    Run().sees(FOUR)
    run = Run()
    run.sees(FOUR[:3])
    assert MISSING in run.sees([], seconds=20, state="not-answering")


@pytest.mark.parametrize(("driver", "outcome"), [("", [MISSING]), ("vfio-pci", [CHANGED])])
def test_a_card_that_is_still_on_the_bus_is_given_time(driver, outcome):
    Run().sees(FOUR)
    device = PciDevice(bus_id=FOUR[3].bus_id, vendor_id="10de", device_id="2204", driver=driver)
    run = Run()
    assert MISSING not in run.sees(FOUR[:3], bus=[device])
    assert ("healthy" in run.headlines[-1]) == (outcome == [CHANGED])
    assert run.sees(FOUR[:3], seconds=STARTING_S) == outcome


def test_a_swap_is_told_once_as_a_swap():
    swapped = [*FOUR[:3], card(9, bus=13)]
    assert after(FOUR, swapped) == [CHANGED]
    assert Run().sees(swapped) == []


def test_a_new_card_in_another_slot_does_not_hide_a_missing_one():
    assert after(FOUR, [*FOUR[:3], card(9)]) == [MISSING]


def test_a_second_card_may_halve_the_lanes_of_the_first_but_not_quarter_them():
    halves = [card(n, pcie_lanes=8, max_pcie_lanes=8) for n in range(2)]
    assert after([card(0)], halves) == [CHANGED]
    accept_changes("")
    assert LOST_LANES in after([card(0)], [card(0, pcie_lanes=4), card(1)])


def test_a_laptop_gpu_may_sleep_or_be_switched_off():
    awake = card(0, name="NVIDIA GeForce RTX 4090 Laptop GPU")
    asleep = GpuDetail.blank(GpuIdentity(index=0, bus_id=awake.bus_id), Gap.ASLEEP)
    assert after([awake], [asleep.replace(pci_id=awake.pci_id, name=awake.name)]) == []
    assert Run().sees([awake.replace(pcie_lanes=8)]) == []
    assert MISSING not in Run().sees([], state="no-gpus", on_bus=0)


def test_an_unplugged_egpu_is_a_note():
    port = PciDevice(bus_id="0000:00:07.0", class_id="0604", name="Thunderbolt 4 Root Port")
    egpu = PciDevice(bus_id=FOUR[1].bus_id, class_id="0300", parent=port.bus_id)
    Run().sees(FOUR[:2], bus=[port, egpu])
    run = Run()
    assert run.sees(FOUR[:1]) == [CHANGED]
    assert run.headlines[-1] == "The GPU is healthy"


@pytest.mark.parametrize("top_lanes", [16, None])
def test_an_idle_radeon_may_shed_lanes(top_lanes):
    busy = card(0, **RADEON, max_pcie_lanes=top_lanes)
    assert LOST_LANES not in after([busy], [busy.replace(pcie_lanes=1, **IDLE)], state="missing")
    narrow = busy.replace(pcie_lanes=4, max_pcie_lanes=top_lanes and 4)
    assert LOST_LANES in Run().sees([narrow], state="missing")


def test_radeons_are_counted_though_their_bus_is_renumbered():
    before, now = ([card(n, bus=first + n, **RADEON) for n in range(2)] for first in (10, 20))
    assert after(before, now, state="missing") == []
    assert Run().sees(now[:1], state="missing") == [MISSING]


def test_a_card_that_is_known_to_shed_lanes_is_judged_only_when_busy():
    idle = [card(0, pcie_lanes=8, **IDLE)]
    first = Run()
    first.sees(idle)
    first.sees([card(0)])
    run = Run()
    assert LOST_LANES not in run.sees(idle)
    assert LOST_LANES in run.sees([card(0, pcie_lanes=8)])


def test_each_machine_has_its_own_cards():
    Run("rig").sees(FOUR)
    assert Run().sees(FOUR[:1]) == []
    accept_changes("")
    run = Run("rig")
    assert run.sees(FOUR[:1]) == [MISSING]
    assert run.last.findings[0].remedies[0].host == "rig"


def test_a_batch_job_sees_only_its_share(monkeypatch):
    Run().sees(FOUR)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    assert Run().sees(FOUR[:1]) == []


@pytest.mark.parametrize("junk", [b"", b"{", b"\xff\x00", b'{"cards": 3}', b"[" * 10**5], ids=len)
def test_a_damaged_file_is_told_of_and_written_anew(junk):
    Run().sees(FOUR)
    CardFile("").path.write_bytes(junk)
    assert Run().sees(FOUR) == ["host.cards-forgotten"]
    assert Run().sees(FOUR[:3]) == [MISSING]


def test_a_folder_that_cannot_be_written_stops_nothing():
    CardFile("").path.parent.write_text("a file")
    assert Run().sees(FOUR) == []


def test_through_the_driver_and_only_a_recorded_watch_writes(scenario, root):
    def first_sample(recorder=None):
        with closing(watch(0.05, root=root.path, recorder=recorder)) as samples:
            return wait_for(lambda: (sample := next(samples)).gpus and sample, seconds=30)

    first_sample()
    assert not CardFile("").path.parent.exists()
    with closing(Recorder(history_path(), "")) as recorder:
        first_sample(recorder)
    scenario.set_gpu_count(1)
    assert wording.health(first_sample()) == ("error", "A GPU is missing")
