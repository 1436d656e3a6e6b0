import pytest

from rigproof.machine.analysis.slots.firmware import slot_called
from rigproof.machine.analysis.whereabouts import whereabouts_of
from rigproof.machine.captures.reader import open_captures
from rigproof.machine.captures.sysfs import machine as sysfs
from rigproof.machine.captures.sysfs.file_trees import Folder
from rigproof.machine.model import snapshot
from rigproof.machine.probes.this_machine import probe
from rigproof.report.drawings.palette import LIGHT
from rigproof.report.whereabouts import CardPlace
from tests.machine.outputs import CHIPSET_PORT, PLX, bridge, card, lspci, slotted, smi, smi_gpu

# Their ports are 00:0b.1 and 00:0c.1.
TWO = lspci(slotted("0a", (4, 8)), slotted("0b", (4, 8)))
PLAN = "2x RTX 3090\nASRock X570 Taichi\nRyzen 9 5950X"


def slots(*rows):
    """Each is a name and an address, and perhaps its use and its width."""

    def record(name, address, use="In Use", lanes=16):
        return (
            f"Handle 0x0001, DMI type 9\nSystem Slot Information\n\tDesignation: {name}\n"
            f"\tType: x{lanes} PCI Express\n\tCurrent Usage: {use}\n"
            f"\tBus Address: 0000:{address}\n\n"
        )

    return "".join(record(*row) for row in rows)


def found(checked):
    return [whereabouts_of(each, checked.diagnosis) for each in checked.diagnosis.exam.cards]


def labels(checked):
    return [each.slot for each in found(checked)]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("PCIE3", "0a:00.0"), ("PCIE1", "0b:00.0")], ["PCIE3", "PCIE1"]),
        ([("PCIE1", "00:0b.1"), ("PCIE3", "00:0c.1")], ["PCIE1", "PCIE3"]),
        ([("PCIE1", "0a:00.0"), ("PCIE3", "0a:00.0")], [None, None]),
        ([("PCIE1", "0a:00.0"), ("PCIE3", "00:0b.1")], [None, None]),
        ([("PCIE", "0a:00.0"), ("PCIE", "0b:00.0")], [None, None]),
        ([("PCIE1", "00:00.0"), ("PCIE3", "ff:1f.7")], [None, None]),
        ([("PCIE1", "0a:00.0", "Available"), ("PCIE3", "0b:00.0")], [None, "PCIE3"]),
        ([("PCIE2", "0a:00.0", "In Use", 1), ("Not Specified", "0b:00.0")], [None, None]),
    ],
)
def test_the_bios_names_a_slot_only_where_it_makes_sense(check, rows, expected):
    assert labels(check(TWO + slots(*rows))) == expected


@pytest.mark.parametrize(("buses", "expected"), [(["05"], ["PCIE1"]), (["05", "06"], [None] * 2)])
def test_a_switch_names_the_slot_only_if_it_leads_to_one_card(check, buses, expected):
    below = (bridge(f"04:{bus}.0", bus, name=PLX) + card(bus) for bus in buses)
    text = lspci(bridge("00:03.1", "03"), bridge("03:00.0", "04", name=PLX), *below)
    assert labels(check(text + slots(("PCIE1", "00:03.1")))) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Physical Slot: 4", "Physical Slot: 2", ["Slot 4", "Slot 2"]),
        ("Physical Slot: 4", "Physical Slot: 4-1", [None, None]),
        ("Physical Slot: 0", "DeviceName: Onboard - Video", [None, None]),
        ("DeviceName: SLOT 3", "DeviceName: Second VGA", ["SLOT 3", None]),
        ("DeviceName: SLOT 3", "DeviceName: SLOT 3", [None, None]),
    ],
)
def test_slot_numbers_and_acpi_labels(check, first, second, expected):
    a, b, c = TWO.split("\tNUMA node")
    assert labels(check(f"{a}\t{first}\n\tNUMA node{b}\t{second}\n\tNUMA node{c}")) == expected


def test_a_virtual_machines_slots_are_not_believed(check):
    text = smi(smi_gpu("0a", virtualization="Pass-Through")) + slots(("PCIE1", "0a:00.0"))
    assert labels(check(text)) == [None]
    assert labels(check(text.replace("Pass-Through", "None"))) == ["PCIE1"]


def test_equal_cards_are_not_given_the_plans_slots_by_order(check):
    checked = check(TWO, PLAN)
    assert [(w.slot, w.planned_slots) for w in found(checked)] == [(None, ("PCIE1", "PCIE3"))] * 2
    place = CardPlace(checked.diagnosis.exam.cards[1], checked.diagnosis)
    assert "nothing tells them apart" in place.basis
    assert place.draw(LIGHT).count("GPU 1? ") == 2


def test_the_plan_names_the_slot_that_the_bios_has_left(check):
    first, second = found(check(TWO + slots(("PCIE3", "0a:00.0")), PLAN))
    assert (first.slot, first.slot_source) == ("PCIE3", "smbios")
    assert (second.slot, second.slot_source) == ("PCIE1", "plan")


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        ([slotted("0a")], ["PCIE1"]),
        ([slotted("0a", has=(4, 4))], ["PCIE1"]),
        ([slotted("0a", (4, 8))], [None]),
        ([slotted("0a", (3, 4), port=CHIPSET_PORT)], [None]),
        ([slotted("0a"), slotted("0b")], [None, None]),
    ],
)
def test_the_plan_is_believed_only_where_the_readings_agree(check, devices, expected):
    assert labels(check(lspci(*devices), PLAN.removeprefix("2x "))) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("pciex16_2", "PCIEX16_2"), ("SLOT1 PCI-E 4.0 X16", "SLOT1"), ("SLOT10", None), ("J1", None)],
)
def test_a_bios_name_is_matched_to_the_boards(name, expected):
    assert slot_called(name, ["PCIEX16", "PCIEX16_2", "SLOT1"]) == expected


@pytest.mark.parametrize(
    ("file", "expected", "vbios"),
    [
        ("bug-report/x570-rtx3090-second-slot-x8.log.gz", ["J3600 Pcie x8 slot"], None),
        ("bug-report/x299-3x-a6000-plx.log.gz", [None] * 3, "94.02.5C.00.02"),
        ("lspci/8x-h100-pcie-switches-vvv.txt", ["SLOT 28", "SLOT 24", "SLOT 23"], None),
        ("sysfs/lact-rx6600-endpoint-says-x16.tar.gz", [None], "113-D534-R66E"),
    ],
)
def test_real_machines(check, catalog, shared_data, file, expected, vbios):
    machine = open_captures([shared_data / "captures" / file], catalog)
    checked = check(snapshot.loads(snapshot.dumps(machine), "saved"))
    assert (labels(checked)[:3], found(checked)[0].vbios) == (expected, vbios)


def test_sysfs_gives_slot_numbers_and_labels(tmp_path):
    device = "sys/bus/pci/devices/0000:0a:00.0"
    files = {f"{device}/class": "0x030000", f"{device}/vendor": "0x10de"}
    files |= {f"{device}/label": "SLOT 7", "sys/bus/pci/slots/7/address": "0000:0a:00"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    [read] = sysfs.read_root(Folder(tmp_path)).pci
    assert (read.physical_slot, read.firmware_label) == ("7", "SLOT 7")


def test_nvml_gives_the_vbios_and_zeros_are_none(scenario, catalog, tmp_path):
    scenario.set("gpu0", vbios="94.02.42.00.A9")
    scenario.set("gpu1", vbios="00.00.00.00.00")
    assert [gpu.vbios for gpu in probe(catalog, root=tmp_path).gpus] == ["94.02.42.00.A9", None]
