"""The profiler against real PyTorch jobs that time themselves.

Its arguments are a Python that has PyTorch, Lightning and transformers, how many times to run each
job for its cost, and any of the jobs' names.

Two runs of one job differ by more than the profiler costs. So the cost is measured within a run:
the profiler is frozen for half of it, in short slices, and the job's pace is compared across them.
"""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from scripts.timing.measuring import report

FOLDER = Path(__file__).parent / "profile_jobs"
TORCHRUN = "-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1"
JOBS = {
    "healthy": "plain.py --item-work 10",
    "every-core": f"plain.py --item-work 10 --threads {os.cpu_count()}",
    "no-workers": "plain.py --item-work 15000",
    "one-worker": "plain.py --item-work 40000 --workers 1",
    "checkpoints": "plain.py --save-every 2",
    "lightning": "with_lightning.py --item-work 8000 --save-every 5",
    "trainer": "with_trainer.py --item-work 8000 --save-every 5",
    "torchrun": f"{TORCHRUN} plain.py --item-work 15000 --save-every 8",
}
POINTS, SLOWDOWN_PERCENT = 5, 3
SLICE_S = 0.25


def profiler_processes(profiler):
    """All but the job, which has the folder of jobs on its command line."""
    found = [profiler]
    with suppress(psutil.Error):
        found += [each for each in profiler.children() if str(FOLDER) not in str(each.cmdline())]
    return found


def in_slices(profiler):
    """Freezes and thaws it until it ends. Each slice is a start, an end, and if it was frozen."""
    slices = []
    while profiler.poll() is None:
        for is_frozen in random.sample((True, False), 2):
            for process in profiler_processes(profiler):
                with suppress(psutil.Error):
                    process.suspend() if is_frozen else process.resume()
            start_s = time.monotonic()
            time.sleep(SLICE_S)
            slices.append((start_s, time.monotonic(), is_frozen))
    return slices


def run(python, job, *, is_sliced):
    """Each rank's own figures, the profile, and the slices."""
    words = [str(FOLDER / word) if word.endswith(".py") else word for word in job.split()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"RIGPROOF_HOME": name, "HF_HUB_OFFLINE": "1"}
        command = [
            sys.executable,
            "-m",
            "rigproof",
            "profile",
            "--json",
            "--",
            python,
            *words,
            name,
        ]
        with (folder / "out").open("w") as out, (folder / "log").open("w") as log:
            profiler = psutil.Popen(command, env=environment, stdout=out, stderr=log)
            slices = in_slices(profiler) if is_sliced else []
        if profiler.wait():
            sys.exit(f"{job} failed:\n{(folder / 'log').read_text()[-2000:]}")
        ranks = [json.loads(path.read_text()) for path in folder.glob("rank-*.json")]
        return ranks, json.loads((folder / "out").read_text()), slices


def slowdowns(ends_s, slices):
    """For each pair of slices, how much more the job did in the frozen one than over both.

    py-spy makes up the samples that it missed, so a pair bears the whole cost of its time.
    """

    def pace(start_s, end_s, _):
        first, last = np.interp((start_s, end_s), ends_s, range(len(ends_s)))
        return (last - first) / (end_s - start_s)

    for pair in zip(slices[::2], slices[1::2], strict=True):
        if ends_s[0] < pair[0][0] and pair[1][1] < ends_s[-1]:
            thawed, frozen = (pace(*each) for each in sorted(pair, key=lambda each: each[2]))
            yield (frozen - thawed) / (frozen + thawed)


def compare(name, python, turns):
    ranks, profile, _ = run(python, JOBS[name], is_sliced=False)
    for activity in ("data", "checkpoint"):
        timed = statistics.mean(rank[activity] for rank in ranks)
        sampled = profile["shares"][activity]
        what = f"{name}: {activity} {sampled:.1%}, by its own timer {timed:.1%}"
        report(what, 100 * abs(sampled - timed), POINTS, "pts")
    print(
        f"    {profile['verdict']}. Step {profile['step_ms']} ms, timed {ranks[0]['step_ms']:.1f}"
    )
    shares = []
    for _ in range(turns):
        [rank, *_], _, slices = run(python, JOBS[name], is_sliced=True)
        shares += slowdowns(rank["ends_s"], slices)
    error = statistics.stdev(shares) / len(shares) ** 0.5
    what = f"{name}: slowed, give or take {100 * error:.1f}"
    report(what, 100 * statistics.mean(shares), SLOWDOWN_PERCENT, "%")


def main(python, turns="1", *names):
    for name in names or JOBS:
        compare(name, python, int(turns))
