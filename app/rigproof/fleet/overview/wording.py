"""A row in words, alike in the window, a terminal and a report."""

from rigproof.fleet.overview.gpu_cells import GpuCell, GpuState
from rigproof.fleet.overview.rows import MachineRow

UNKNOWN = "–"
MARKS = {GpuState.FREE: "o", GpuState.BUSY: "#", GpuState.FAULTY: "X", GpuState.UNKNOWN: "?"}
LEGEND = "GPUs: " + ", ".join(f"{mark} {state}" for state, mark in MARKS.items()) + "."


def marks(row: MachineRow) -> str:
    return "".join(MARKS[cell.state] for cell in row.cells) or UNKNOWN


def free_in_words(row: MachineRow) -> str:
    is_unknown = row.count(GpuState.UNKNOWN) == len(row.cells)
    return UNKNOWN if is_unknown else str(row.free_gpus)


def load_in_words(row: MachineRow) -> str:
    return UNKNOWN if row.load_percent is None else f"{row.load_percent:.0f}%"


def temperature_in_words(row: MachineRow) -> str:
    return UNKNOWN if row.temperature_c is None else f"{row.temperature_c:.0f} °C"


def cell_in_words(cell: GpuCell) -> list[str]:
    gpu = cell.gpu
    readings = []
    if gpu.load_percent is not None:
        readings.append(f"load {gpu.load_percent:.0f}%")
    if gpu.memory_used_gib is not None:
        total = f" / {gpu.memory_total_gib:.0f}" if gpu.memory_total_gib else ""
        readings.append(f"VRAM {gpu.memory_used_gib:.1f}{total} GiB")
    if gpu.temperature_c is not None:
        readings.append(f"{gpu.temperature_c:.0f} °C")
    lines = (
        f"{gpu.label} ({gpu.short_model}): {cell.state}",
        ", ".join(readings) or "No readings",
        f"Used by {', '.join(cell.users)}" if cell.users else "",
        cell.fault,
    )
    return list(filter(None, lines))
