"""The profiler against real PyTorch jobs that time themselves, each run with it and without.

Its arguments are a Python that has PyTorch, Lightning and transformers, how many times to run each
job either way, and any of the jobs' names.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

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


def run(python, job, *, is_profiled):
    """The job's own figures, as the mean of its ranks, and its profile."""
    words = [str(FOLDER / word) if word.endswith(".py") else word for word in job.split()]
    profiler = [sys.executable, "-m", "rigproof", "profile", "--json", "--"] if is_profiled else []
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"RIGPROOF_HOME": folder, "HF_HUB_OFFLINE": "1"}
        command = [*profiler, python, *words, folder]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{job} failed:\n{done.stderr[-2000:]}")
        ranks = [json.loads(path.read_text()) for path in Path(folder).glob("rank-*.json")]
    own = {key: statistics.mean(rank[key] for rank in ranks) for key in ranks[0]}
    return own, json.loads(done.stdout) if is_profiled else None


def compare(name, python, turns):
    alone, profiled = [], []
    for turn in range(turns):
        # Each way goes first in turn, so that a machine that warms up favours neither.
        for is_profiled in (turn % 2 == 0, turn % 2 == 1):
            runs = profiled if is_profiled else alone
            runs.append(run(python, JOBS[name], is_profiled=is_profiled))
    for activity in ("data", "checkpoint"):
        pairs = [(own[activity], profile["shares"][activity]) for own, profile in profiled]
        timed, sampled = max(pairs, key=lambda pair: abs(pair[0] - pair[1]))
        what = f"{name}: {activity} {sampled:.1%}, by its own timer {timed:.1%}"
        report(what, 100 * abs(sampled - timed), POINTS, "pts")
    before, after = ([own["step_ms"] for own, _ in runs] for runs in (alone, profiled))
    slowdown = statistics.median(after) / statistics.median(before) - 1
    what = f"{name}: slowed, from {min(before):.1f} to {max(before):.1f} ms a step"
    report(what, 100 * slowdown, SLOWDOWN_PERCENT, "%")
    for own, profile in profiled:
        print(f"    {profile['verdict']}. Step {profile['step_ms']} ms, timed {own['step_ms']:.1f}")


def main(python, turns="3", *names):
    for name in names or JOBS:
        compare(name, python, int(turns))
