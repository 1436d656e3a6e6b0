"""100 and 1,000 machines of 8 GPUs in a real Prometheus: opening them, and keeping them open."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rigproof.live.sampler import watch
from scripts.timing.measuring import report, simulated_machine
from tests.fleet.prometheus_past import MadeUpPast, uuid_of
from tests.helpers import ROOT

GPUS, TURNS = 8, 3
# The future is written too, so that the readings stay fresh while they are timed.
TIMES_S = range(-360, 480, 60)
# For 100 machines.
OPEN_S, CPU_PERCENT = 2, 5


@contextmanager
def prometheus_with(count, exporter):
    with closing(watch()) as samples:
        sample = next(each for each in samples if each.gpus)
    past = MadeUpPast(int(time.time()), TIMES_S)
    for number in range(count):
        host = f"gpu{number:04}"
        if exporter == "dcgm":
            # One in twenty has a fault, since findings cost time too.
            past.dcgm_machine(host, GPUS, **{} if number % 20 else {"GPU_TEMP": 92})
        else:
            gpus = [gpu.replace(uuid=uuid_of(host, gpu.index)) for gpu in sample.gpus]
            past.rigproof_machine(host, sample.replace(gpus=gpus))
    with TemporaryDirectory() as folder, past.served(Path(folder)) as prometheus:
        yield prometheus.url


def command_s(url, count):
    """By the clock, which takes in Prometheus's own work, and of our CPU time."""
    command = [sys.executable, "-m", "rigproof", "machines", "--prometheus", url]
    started_s = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read()
        *_, usage = os.wait4(process.pid, 0)
    assert f"gpu{count - 1:04}" in printed, printed[:500]
    assert "stopped reporting" not in printed, "The made-up readings have run out."
    return time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime


def window_s(url, count):
    """The same until its rows are painted, and then its share of a core."""
    command = [sys.executable, "-m", "scripts.timing.fleet_window", url, str(count)]
    done = subprocess.run(command, capture_output=True, check=True, cwd=ROOT, timeout=300)
    return map(float, done.stdout.split())


def medians(timing, *arguments):
    return map(statistics.median, zip(*(timing(*arguments) for _ in range(TURNS)), strict=True))


def main(*chosen):
    """`chosen` are counts of machines and exporters: `100 dcgm`. Left out, all are timed."""
    counts = [int(each) for each in chosen if each.isdecimal()] or [100, 1000]
    exporters = [each for each in chosen if not each.isdecimal()] or ["dcgm", "rigproof"]
    with simulated_machine(gpus=GPUS):
        for count, exporter in ((count, exporter) for count in counts for exporter in exporters):
            with prometheus_with(count, exporter) as url:
                times, fleet = count / 100, f"{count:,} machines from {exporter}"
                wall_s, cpu_s = medians(command_s, url, count)
                report(f"{fleet}: the command", wall_s, times * OPEN_S, "s")
                report("  its CPU time", cpu_s, times * OPEN_S, "s")
                wall_s, cpu_s, percent = window_s(url, count)
                report("  the window's view", wall_s, times * OPEN_S, "s")
                report("  its CPU time", cpu_s, times * OPEN_S, "s")
                report("  keeping it open", percent, times * CPU_PERCENT, "%")
