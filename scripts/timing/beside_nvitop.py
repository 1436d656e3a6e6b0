"""Eight busy stand-in GPUs with 50 real processes on them, and what monitors cost beside them.

with busy_machine() as scenario:
    ours, theirs = side_by_side(scenario, [*RIGPROOF, "watch"], nvitop_command(path))
"""

import fcntl
import os
import pty
import random
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

import psutil

from scripts.timing.measuring import simulated_machine
from tests.helpers import ROOT

GPUS, PROCESSES = 8, 50
WARM_UP_S, MEASURE_S = 10, 40
RIGPROOF = [sys.executable, "-m", "rigproof"]
# Python, since Rigproof reads more of a process that may be a training job.
_JOB = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()", "train.py", "--epochs=3"]


class Cost(NamedTuple):
    """Of a process and its children together."""

    cpu_percent: float
    # Pages that they share are counted in each.
    ram_mb: float


def train(scenario, seconds):
    """The readings change every second, as they do under a job."""
    for _ in range(seconds):
        scenario.set(
            "gpus",
            performance_state=2,
            pcie_gen=4,
            # For a GPU that has none of its own.
            processes=f"{os.getpid()}:20000",
            load_percent=random.randrange(90, 100),
            power_w=random.randrange(320, 350),
            clock_mhz=random.randrange(1700, 1800),
        )
        time.sleep(1)


@contextmanager
def busy_machine():
    with simulated_machine(GPUS) as (_, scenario), closing(Jobs(scenario)):
        yield scenario


class Jobs:
    """Real processes, which the stand-in driver lists on its GPUs."""

    def __init__(self, scenario):
        self._scenario, self._running = scenario, []
        self.replace_oldest(PROCESSES)

    def replace_oldest(self, count):
        ended, kept = self._running[:count], self._running[count:]
        self._running = kept + [subprocess.Popen(_JOB, stdin=subprocess.PIPE) for _ in range(count)]
        for gpu in range(GPUS):
            listed = " ".join(f"{job.pid}:2800" for job in self._running[gpu::GPUS])
            self._scenario.set(f"gpu{gpu}", processes=listed)
        for job in ended:
            job.communicate()

    def close(self):
        for job in self._running:
            job.communicate()


def nvitop_command(path):
    """At the pace of `rigproof watch`."""
    return [path, "--monitor", "--interval", "1"]


@contextmanager
def in_a_terminal(*command, rows=60, columns=160, settings=()):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read_it_all():
        with suppress(OSError):
            while os.read(ours, 2**16):
                pass

    threading.Thread(target=read_it_all, daemon=True).start()
    environment = os.environ | {"TERM": "xterm-256color"} | dict(settings)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=environment, cwd=ROOT, **streams) as process:
        try:
            yield psutil.Process(process.pid)
            assert process.poll() is None, f"{command} ended early"
        finally:
            process.terminate()


def family(process):
    return [process, *process.children(recursive=True)]


def cpu_s(process):
    """Threads and children that have ended are counted too. It is exact to the nanosecond."""
    # This is the id that clock_getcpuclockid(3) gives a process's CPU clock on Linux.
    own_s = sum(time.clock_gettime((~each.pid << 3) | 2) for each in family(process))
    ended = (each.cpu_times() for each in family(process))
    return own_s + sum(times.children_user + times.children_system for times in ended)


def ram_mb(process):
    return sum(each.memory_info().rss for each in family(process)) / 1e6


def side_by_side(scenario, *commands, **terminal):
    """The `Cost` of each, all running at once, in terminals of these `rows` and `columns`."""
    with ExitStack() as stack:
        processes = [stack.enter_context(in_a_terminal(*each, **terminal)) for each in commands]
        train(scenario, WARM_UP_S)
        before_s, started = list(map(cpu_s, processes)), time.monotonic()
        train(scenario, MEASURE_S)
        span_s = time.monotonic() - started
        return [
            Cost(100 * (cpu_s(process) - used_s) / span_s, ram_mb(process))
            for process, used_s in zip(processes, before_s, strict=True)
        ]
