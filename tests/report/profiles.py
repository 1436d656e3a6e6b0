"""A made-up job, before and after it was given loader workers."""

import math

from rigproof.core.findings import Finding
from rigproof.profile.result import JobProfile, Shares, TimeSlice

SECRET = "hunter2"


def _shares(data):
    return Shares(data=data, copying=0.04, compute=0.9 - data, sync=0.04, other=0.02)


def _timeline(data):
    slices = [
        TimeSlice(start_s=n, seconds=1, is_startup=True, gpu_load_percent=0) for n in range(6)
    ]
    for second in range(6, 26):
        now = data * (1 + 0.15 * math.sin(second))
        shares = Shares(checkpoint=0.7, data=0.2, compute=0.1) if second == 18 else _shares(now)
        load_percent = 100 * (shares.compute + shares.sync + shares.copying)
        slices.append(
            TimeSlice(start_s=second, seconds=1, shares=shares, gpu_load_percent=load_percent)
        )
    return slices


def _line(number, source, share, activity):
    place = {"file": "/home/ada/vision/train.py", "function": "main", "line": number}
    return place | {"source": source, "share": share, "activity": activity}


def _gpus(load_percent):
    card = {"index": 0, "name": "RTX 3090", "is_used_by_job": True, "vram_used_gib": 9.5}
    return [card | {"load_percent": load_percent, "power_w": 100 + 2.5 * load_percent}]


_RANK = {"pid": 4242, "name": "python", "role": "rank", "cpu_percent": 99, "ram_gib": 3.2}
_WORKER = {"name": "python", "role": "loader-worker", "cpu_percent": 60, "ram_gib": 0.5}

STALLED = JobProfile(
    id=1,
    unix_time_s=1_790_000_000,
    program="train.py",
    command=("/home/ada/.venv/bin/python", "train.py", "--login", SECRET),
    pid=4242,
    sampled_s=20,
    startup_s=6,
    shares=_shares(0.6),
    is_recognised=True,
    timeline=_timeline(0.6),
    lines=[
        _line(41, "for images, labels in loader:", 0.6, "data"),
        _line(45, "loss.backward()", 0.2, "compute"),
        _line(48, "if loss.item() < best:", 0.04, "sync"),
    ],
    processes=[_RANK],
    gpus=_gpus(38),
    disk={"read_mb_s": 42, "write_mb_s": 1, "busy_percent": 9},
    step_ms=250,
    workers=0,
    cpu_cores=16,
    loader_trial={"step_ms": 100},
    findings=[
        Finding(
            id="job.no-workers",
            severity="warning",
            title="The loader has no workers",
            message="The loop loads its own data for 60% of its time.",
            fix="Give the DataLoader num_workers=8. The job could be up to 2.5 times as fast.",
        )
    ],
    headline="The job waits for data 60% of the time",
)
CURED = STALLED.replace(
    id=2,
    unix_time_s=1_790_000_600,
    shares=_shares(0.03),
    timeline=_timeline(0.03),
    processes=[_RANK, *(_WORKER | {"pid": 4300 + n} for n in range(8))],
    gpus=_gpus(95),
    step_ms=108,
    workers=8,
    loader_trial=None,
    findings=[],
    headline="The job keeps its GPU busy",
)
