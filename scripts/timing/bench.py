"""The benchmarks beside the tools that people trust. Each pair is run in turn, several times."""

import json
import re
import statistics
import subprocess
import sys
import threading
import time

from rigproof.bench.loader.images import generate_jpegs
from rigproof.bench.options import Options
from rigproof.bench.runner.full_run import run_order
from rigproof.bench.runner.order import Order
from rigproof.bench.suite import QUICK, benchmarks
from scripts.timing.measuring import report, simulated_machine
from tests.helpers import ROOT

TURNS = 5


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stdout


def ours(test, metric, **options):
    *_, run = run_order(Order(benchmarks([test]), Options(**options)))
    return run.of(metric)[0].value


def clpeak_gb_s():
    return float(
        re.search(r"enqueueWriteBuffer +: ([\d.]+)", output("clpeak", "--transfer-bandwidth"))[1]
    )


def clpeak_tflops():
    """The best of its vector widths."""
    rates = re.findall(r"float\d* +: ([\d.]+)", output("clpeak", "--compute-sp"))
    return max(map(float, rates)) / 1000


def fio_gb_s(file):
    job = ("--name=read", f"--filename={file}", "--rw=read", "--bs=1M", "--size=512M", "--loops=5")
    return (
        json.loads(output("fio", *job, "--output-format=json"))["jobs"][0]["read"]["bw_bytes"] / 1e9
    )


def compare(what, measure_ours, measure_theirs, target_percent, *, may_be_faster=False):
    turns = [(measure_ours(), measure_theirs()) for _ in range(TURNS)]
    mine, theirs = map(statistics.median, zip(*turns, strict=True))
    short_percent = 100 - 100 * mine / theirs
    off_percent = max(short_percent, 0) if may_be_faster else abs(short_percent)
    report(f"{what}: {mine:.4g} against {theirs:.4g}", off_percent, target_percent, "%")


def cancelling_s(scenario):
    scenario.set("gpu0", h2d_fault="hang")
    cancel = threading.Event()
    for run in run_order(Order(QUICK), cancel):
        if run.progress and run.progress.subject:
            threading.Timer(2, cancel.set).start()
            asked_at = time.monotonic() + 2
    return time.monotonic() - asked_at


def main(python_with_torch=sys.executable):
    with simulated_machine(gpus=2) as (folder, scenario):
        compare(
            "OpenCL GB/s, clpeak",
            lambda: ours("transfer", "h2d_pinned", backend="opencl", copy_mib=1024),
            clpeak_gb_s,
            10,
        )
        compare(
            "OpenCL FP32 TFLOPS, clpeak",
            lambda: ours("compute", "fp32_tflops", backend="opencl"),
            clpeak_tflops,
            10,
            may_be_faster=True,
        )
        (data := folder / "data").mkdir()
        fio_gb_s(data / "large")
        compare(
            "Disk GB/s, fio",
            lambda: ours("disk", "sequential_read", data_dir=data),
            lambda: fio_gb_s(data / "large"),
            15,
        )
        generate_jpegs(data)
        compare(
            "Loader images/s, torch",
            lambda: ours("loader", "images_per_s", data_dir=data, step_ms=1, workers=2),
            lambda: float(output(python_with_torch, "scripts/timing/torch_loader.py", data)),
            15,
        )
        started = time.monotonic()
        list(run_order(Order(QUICK)))
        report("Quick, with two stand-in GPUs", time.monotonic() - started, 60, "s")
        report("Cancelling a hung test", cancelling_s(scenario), 1, "s")
