"""The JSON of `rigproof machines`."""

from collections.abc import Callable

from rigproof.core.json_mapping import JsonObject, Schema
from rigproof.fleet.overview.fleet import FleetOverview
from rigproof.fleet.overview.gpu_cells import GpuCell
from rigproof.fleet.overview.rows import MachineRow

GPU_CELL = Schema(
    GpuCell,
    """index=gpu.index name=gpu.name bus_id=gpu.bus_id state load_percent=gpu.load_percent
    memory_used_gib=gpu.memory_used_gib memory_total_gib=gpu.memory_total_gib
    temperature_c=gpu.temperature_c users""",
)


def _trait(key: str) -> Callable[[MachineRow], str | None]:
    return lambda row: getattr(row.traits, key) or None


SURVEYED_MACHINE = Schema(
    MachineRow,
    """host cards driver links network mtu severity status free_gpus load_percent temperature_c
    users finding_ids gpus=cells""",
    cards=_trait("cards"),
    driver=_trait("driver"),
    links=_trait("links"),
    network=_trait("network"),
    mtu=_trait("mtu"),
    finding_ids=lambda row: list(dict.fromkeys(each.finding.id for each in row.findings)),
    gpus=GPU_CELL,
)


def overview_json(fleet: FleetOverview) -> JsonObject:
    return {
        "verdict": fleet.verdict,
        "gpu_counts": {state.value: count for state, count in fleet.gpu_counts.items()},
        "machines": SURVEYED_MACHINE.write_each(fleet.rows),
    }
