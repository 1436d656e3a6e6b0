"""Made-up machines for the terminal view, and as much of a terminal as it uses."""

import re

from rich.cells import cell_len

from rigproof.cli.terminal.frames.frame import frame
from rigproof.cli.terminal.frames.text import Size
from rigproof.cli.terminal.state import ViewState
from rigproof.live.sample import GpuProcess
from tests.live.samples import NOON_S, Watch, sample

USUAL = Size(80, 24)
HOT = {"temperature_c": 94, "clock_limit_bits": 0x20, "clock_mhz": 1200, "fan_percent": 100}
_TOKEN = re.compile(r"\x1b\[([?\d;]*)([A-Za-z])|(.)", re.DOTALL)


def process(pid, **facts):
    usual = {"gpu": "GPU-0", "name": "python", "user": "alice", "started_unix_s": NOON_S - 7200}
    return GpuProcess(pid=pid, **usual | {"command": f"python job{pid}.py"} | facts)


def crowd(count, gpus=8):
    """The first holds the most VRAM."""
    return [process(100 + n, gpu=f"GPU-{n % gpus}", memory_gib=60 - n) for n in range(count)]


def viewing(processes=(), *, gpus=8, host="", **of_gpu_0):
    watch, state = Watch(), ViewState(host)
    for _ in range(20 if of_gpu_0 else 1):
        watch(1, gpus=gpus, **of_gpu_0)
        state.take(watch.last.replace(processes=processes))
    return state


def with_processes(state, processes):
    state.take(sample(NOON_S + 30, gpus=len(state.sample.gpus)).replace(processes=processes))


def lines(state, size=USUAL):
    return ["".join(span.text for span in line) for line in frame(state, size)]


def text(state, size=USUAL):
    return " ".join(" ".join(lines(state, size)).split())


def emulated(sent):
    """The lines of a screen that has been sent this."""
    rows, row, column = {}, 1, 1
    for numbers, command, character in _TOKEN.findall(sent):
        if command == "H":
            row, column = map(int, numbers.split(";")) if numbers else (1, 1)
        elif command == "J":
            rows = {}
        elif command == "K":
            rows[row] = {at: each for at, each in rows.get(row, {}).items() if at < column}
        elif character:
            for part in [character, ""][: cell_len(character)]:
                rows.setdefault(row, {})[column] = part
                column += 1
    filled = (rows.get(row, {}) for row in range(1, max(rows, default=0) + 1))
    return [
        "".join(cells.get(at, " ") for at in range(1, max(cells, default=0) + 1)).rstrip()
        for cells in filled
    ]
