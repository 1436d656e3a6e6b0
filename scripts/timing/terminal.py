"""All of `rigproof watch` in a terminal, beside nvitop: 8 GPUs and 50 processes."""

import shutil
import sys

from scripts.timing.beside_nvitop import RIGPROOF, busy_machine, nvitop_command, side_by_side
from scripts.timing.measuring import report

# nvitop's share depends on the window too, so each size has its own pair.
SIZES = ((80, 24), (200, 60))


def main(nvitop=None):
    if not (nvitop := nvitop or shutil.which("nvitop")):
        sys.exit("The target is nvitop's CPU, so give its path: scripts/speed.py terminal NVITOP")
    with busy_machine() as scenario:
        for columns, rows in SIZES:
            commands = [*RIGPROOF, "watch"], nvitop_command(nvitop)
            ours, theirs = side_by_side(scenario, *commands, columns=columns, rows=rows)
            what = f"Terminal view at {columns}x{rows}, CPU against nvitop's"
            report(what, ours.cpu_percent, theirs.cpu_percent, "%")
            print(f"  RAM {ours.ram_mb:.0f} MB, and nvitop's {theirs.ram_mb:.0f} MB")
