"""An AMD or Intel card's readings, from its folder in sysfs."""

import re
from typing import Any

from rigproof.hardware.gpu import ClockLimit
from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.machine.captures import values
from rigproof.machine.captures.sysfs.file_trees import FileTree
from rigproof.machine.model.pci import PciDevice

# The sensor that stands for the card, by its label. i915's has none.
_MAIN_SENSORS = ("edge", "pkg", "junction", "")
# amdgpu's, and xe's.
_VRAM_SENSORS = ("mem", "vram")
_LINK_LEVEL = re.compile(r"([\d.]+)GT/s, (x\d+)[^*\n]*(\*?)")
_MOST_SENSORS = 8


def read(tree: FileTree, folder: str, device: PciDevice) -> GpuDetail:
    gpu = GpuDetail(index=0, bus_id=device.bus_id, pci_id=device.pci_id)
    if device.state in ("asleep", "gone"):
        return gpu
    hwmon = hwmon_of(tree, folder)

    def scaled(path: str, unit: float) -> float | None:
        value = values.number(tree.text(path))
        return None if value is None else value / unit

    def degrees(sensor: str | None, which: str) -> float | None:
        return scaled(f"{sensor}_{which}", 1e3) if sensor else None

    sensors = _sensors(tree, hwmon)
    sensor, of_vram = (
        next((sensors[label] for label in labels if label in sensors), None)
        for labels in (_MAIN_SENSORS, _VRAM_SENSORS)
    )
    fan_rpm, top_rpm = scaled(f"{hwmon}/fan1_input", 1), scaled(f"{hwmon}/fan1_max", 1)
    return gpu.replace(
        name=values.words(tree.text(f"{folder}/product_name")),
        serial=values.identifier(tree.text(f"{folder}/serial_number")),
        vbios=values.identifier(tree.text(f"{folder}/vbios_version")),
        load_percent=scaled(f"{folder}/gpu_busy_percent", 1),
        memory_used_gib=scaled(f"{folder}/mem_info_vram_used", 2**30),
        memory_total_gib=scaled(f"{folder}/mem_info_vram_total", 2**30),
        temperature_c=degrees(sensor, "input"),
        slowdown_temperature_c=degrees(sensor, "crit"),
        memory_temperature_c=max(degrees(of_vram, "input") or 0, 0) or None,
        memory_slowdown_temperature_c=max(degrees(of_vram, "crit") or 0, 0) or None,
        power_w=scaled(f"{hwmon}/power1_average", 1e6) or scaled(f"{hwmon}/power1_input", 1e6),
        power_limit_w=scaled(f"{hwmon}/power1_cap", 1e6) or scaled(f"{hwmon}/power1_max", 1e6),
        default_power_limit_w=scaled(f"{hwmon}/power1_cap_default", 1e6),
        clock_mhz=_clock_mhz(tree, folder, hwmon),
        max_clock_mhz=_max_clock_mhz(tree, folder),
        clock_limit_bits=_clock_limit_bits(tree, folder, hwmon),
        fan_percent=100 * fan_rpm / top_rpm if fan_rpm is not None and top_rpm else None,
        replays=values.whole(tree.text(f"{folder}/pcie_replay_count")),
        **_link(tree.text(f"{folder}/pp_dpm_pcie")),
    )


def hwmon_of(tree: FileTree, folder: str) -> str:
    return f"{folder}/hwmon/{next(iter(tree.names(f'{folder}/hwmon')), '?')}"


def _sensors(tree: FileTree, hwmon: str) -> dict[str, str]:
    """By label."""
    sensors = (f"{hwmon}/temp{number}" for number in range(_MOST_SENSORS, 0, -1))
    return {tree.text(f"{s}_label"): s for s in sensors if tree.text(f"{s}_input")}


def _clock_mhz(tree: FileTree, folder: str, hwmon: str) -> float | None:
    if (hertz := values.number(tree.text(f"{hwmon}/freq1_input"))) is not None:
        return hertz / 1e6
    return values.number(of_intel(tree, folder, "freq0/act_freq", "rps_act_freq_mhz"))


def _max_clock_mhz(tree: FileTree, folder: str) -> float | None:
    levels = re.findall(r"(\d{1,5})Mhz", tree.text(f"{folder}/pp_dpm_sclk"), re.IGNORECASE)
    top = of_intel(tree, folder, "freq0/rp0_freq", "rps_RP0_freq_mhz")
    return max(map(float, levels), default=values.number(top))


def _clock_limit_bits(tree: FileTree, folder: str, hwmon: str) -> int | None:
    """Intel's drivers give their reasons. amdgpu slows a card at any sensor's critical level."""
    reasons = {
        limit: of_intel(tree, folder, f"freq0/throttle/reason_{name}", f"throttle_reason_{name}")
        for limit, name in ((ClockLimit.SOFTWARE_THERMAL, "thermal"), (ClockLimit.POWER_CAP, "pl1"))
    }
    if any(reasons.values()):
        return sum(int(limit) for limit, state in reasons.items() if state == "1")
    levels = [
        [values.number(tree.text(f"{hwmon}/temp{number}_{which}")) for which in ("input", "crit")]
        for number in (1, 2, 3)
    ]
    margins = [critical - now for now, critical in levels if now and critical]
    if not margins:
        return None
    return int(ClockLimit.SOFTWARE_THERMAL) if min(margins) <= 0 else 0


def of_intel(tree: FileTree, folder: str, in_xe: str, in_i915: str) -> str:
    """A file of the first engine group, by its name under each of Intel's two drivers."""
    if text := tree.text(f"{folder}/tile0/gt0/{in_xe}"):
        return text
    card = next((name for name in tree.names(f"{folder}/drm") if name.startswith("card")), "?")
    return tree.text(f"{folder}/drm/{card}/gt/gt0/{in_i915}")


def _link(levels: str) -> dict[str, Any]:
    """amdgpu lists the slot's real link at each power level, and stars the present one."""
    found = _LINK_LEVEL.findall(levels)
    if not found:
        return {}
    speed, width, _ = next((level for level in found if level[2]), found[-1])
    return {
        "pcie_gen": values.gen_at(speed),
        "pcie_lanes": values.lanes(width),
        "max_pcie_gen": values.gen_at(found[-1][0]),
        "max_pcie_lanes": values.lanes(found[-1][1]),
    }
