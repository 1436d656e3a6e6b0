"""What the jobs share: a data set that costs CPU, a small model, and their own stopwatch."""

import argparse
import json
import os
import time
from contextlib import contextmanager
from pathlib import Path

import torch

WIDTH, CLASSES, BATCH = 512, 10, 32
WARM_UP_STEPS = 3

parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("--seconds", type=float, default=30)
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--item-work", type=int, default=2000)
parser.add_argument("--save-every", type=int, default=10**9)
options = parser.parse_args()
torch.set_num_threads(options.threads)


class Items(torch.utils.data.Dataset):
    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        label = sum(number * number for number in range(options.item_work)) % CLASSES
        return {"inputs": torch.randn(WIDTH), "labels": label}


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        layers = [torch.nn.Linear(WIDTH, WIDTH) for _ in range(8)]
        self.layers = torch.nn.Sequential(*layers, torch.nn.Linear(WIDTH, CLASSES))

    def forward(self, inputs, labels):
        return {"loss": torch.nn.functional.cross_entropy(self.layers(inputs), labels)}


class Stopwatch:
    def __init__(self):
        self.steps, self.seconds = -WARM_UP_STEPS, {"data": 0.0, "checkpoint": 0.0}
        self.began_s = self.ended_s = time.perf_counter()
        self.ends_s = []

    @contextmanager
    def timing(self, activity):
        began_s = time.perf_counter()
        yield
        if self.steps >= 0:
            self.seconds[activity] += time.perf_counter() - began_s

    def step(self):
        """Says whether the time is up."""
        self.steps += 1
        self.ended_s = time.perf_counter()
        if self.steps <= 0:
            self.began_s = self.ended_s
        else:
            self.ends_s.append(time.monotonic())
        return self.ended_s - self.began_s > options.seconds

    def write(self):
        all_s = self.ended_s - self.began_s
        figures = {activity: seconds / all_s for activity, seconds in self.seconds.items()}
        path = options.folder / f"rank-{os.environ.get('RANK', 0)}.json"
        figures |= {"step_ms": 1000 * all_s / self.steps, "ends_s": self.ends_s}
        path.write_text(json.dumps(figures))


watch = Stopwatch()


class TimedLoader(torch.utils.data.DataLoader):
    def __iter__(self):
        batches = super().__iter__()
        while True:
            with watch.timing("data"):
                batch = next(batches)
            yield batch


def loader():
    return TimedLoader(Items(), BATCH, num_workers=options.workers)
