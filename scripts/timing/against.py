"""This tree beside an earlier commit: `--version`, the window's start, `review` and `watch`.

The two take turns, so that whatever else the machine is doing slows both alike.
"""

import compileall
import io
import os
import statistics
import subprocess
import sys
import tarfile
import time
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from scripts.timing.beside_nvitop import cpu_s, in_a_terminal, train
from scripts.timing.measuring import simulated_machine
from scripts.timing.start import UNTIL_PAINTED
from tests.helpers import ROOT, SAMPLES

RIGPROOF = ("-m", "rigproof")
COMMANDS = {
    "--version": (*RIGPROOF, "--version"),
    "A painted window": ("-c", UNTIL_PAINTED),
    "review, a list": (*RIGPROOF, "review", SAMPLES / "list.txt"),
    "review, a plan": (*RIGPROOF, "review", SAMPLES / "stored/0.1.0/plan.toml"),
    "watch, one sample": (*RIGPROOF, "watch", "--count", "1"),
}
WATCH_WARM_UP_S, WATCH_S_PER_TURN = 4, 8


class Cost(NamedTuple):
    cpu_ms: float
    wall_ms: float


def checked_out(commit, folder):
    command = ("git", "archive", commit, "app", "resources")
    archive = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    compileall.compile_dir(folder, quiet=1)
    return folder


def settings_for(tree, home):
    """Each has a home of its own, or they would rebuild each other's catalogue."""
    path = os.pathsep.join(str(tree / name) for name in ("app", "resources"))
    return {"PYTHONPATH": path, "RIGPROOF_HOME": str(home)}


def cost_of(arguments, settings):
    """CPU time includes that of the children, which each of these commands waits for."""
    started_s = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | settings,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        complaints = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    # Status 1 is a finding, and any other a failure that would pass for speed.
    if os.waitstatus_to_exitcode(status) not in (0, 1) or "Traceback" in complaints:
        sys.exit(f"{arguments} failed in {settings['PYTHONPATH']}:\n{complaints}")
    return Cost(1000 * (usage.ru_utime + usage.ru_stime), 1000 * (time.perf_counter() - started_s))


def one_after_the_other(arguments, trees):
    return [cost_of(arguments, settings) for settings in trees]


def taking_turns(measure, then, now, turns):
    """Pairs of costs. Which goes first alternates, and a first pair only warms the caches."""
    orders = (1 if turn % 2 else -1 for turn in range(turns + 1))
    return [measure((then, now)[::order])[::order] for order in orders][1:]


def watching(scenario, trees):
    """Each one's CPU time for a second of watching. They run at once, over the same readings.

    Each turn starts both anew, since two runs of one tree can stay 10% apart.
    """
    with ExitStack() as stack:
        processes = [
            stack.enter_context(in_a_terminal(sys.executable, *RIGPROOF, "watch", settings=each))
            for each in trees
        ]
        train(scenario, WATCH_WARM_UP_S)
        before_s = list(map(cpu_s, processes))
        train(scenario, WATCH_S_PER_TURN)
        used_s = (cpu_s(each) - was_s for each, was_s in zip(processes, before_s, strict=True))
        return [1000 * each / WATCH_S_PER_TURN for each in used_s]


def report_pairs(what, pairs_ms):
    """It is slower or faster only if three turns in four say so."""
    then_ms, now_ms = map(statistics.median, zip(*pairs_ms, strict=True))
    low, ratio, high = statistics.quantiles([now / then for then, now in pairs_ms], n=4)
    verdict = "SLOWER" if low > 1 else "faster" if high < 1 else "alike"
    figures = f"{then_ms:>9.1f}{now_ms:>9.1f}{ratio:>7.2f}  {low:.2f} to {high:.2f}"
    print(f"{what:<28}{figures}  {verdict}", flush=True)


def main(commit, turns="15"):
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if "DISPLAY" in os.environ else "offscreen")
    with simulated_machine(gpus=8) as (folder, scenario):
        then = settings_for(checked_out(commit, folder / "tree"), folder / "then")
        now = settings_for(ROOT, folder / "now")
        print(f"{'Medians, in ms':<28}{commit[:8]:>9}{'now':>9}{'ratio':>7}  middle half")
        for name, arguments in COMMANDS.items():
            pairs = taking_turns(partial(one_after_the_other, arguments), then, now, int(turns))
            report_pairs(f"{name}: CPU", [[cost.cpu_ms for cost in pair] for pair in pairs])
            report_pairs(f"{name}: wall", [[cost.wall_ms for cost in pair] for pair in pairs])
        pairs = taking_turns(partial(watching, scenario), then, now, int(turns))
        report_pairs("watch, each second: CPU", pairs)
