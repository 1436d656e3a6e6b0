"""Made-up processes, and histories that have them."""

import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest

from rigproof.live.alerts.alerter import Alerter
from rigproof.live.history.recorder import Recorder
from rigproof.live.jobs.proc import shares_host_pids
from rigproof.live.sample import GpuProcess
from tests.helpers import wait_for
from tests.live.samples import sample

KEY = "hf_secret"
on_the_host = pytest.mark.skipif(not shares_host_pids(), reason="In a container none is named")


def process(pid=100, gpu=0, user="ana", **facts):
    usual = {"name": "python train.py", "command": f"python train.py --key {KEY}", "memory_gib": 10}
    return GpuProcess(gpu=f"GPU-{gpu}", pid=pid, user=user, started_unix_s=1e9, **usual | facts)


def minutes_ago(count):
    return int(time.time()) // 60 * 60 - 60 * count


def run(start_s, seconds, *processes, step_s=4, **readings):
    times_s = range(start_s, start_s + seconds + 1, step_s)
    made = sample(0, **{"power_w": 360} | readings).replace(processes=processes)
    return [made.model_copy(update={"unix_time_s": time_s}) for time_s in times_s]


def record(path, *runs, machine=""):
    alerter = Alerter()
    with closing(Recorder(path, machine)) as recorder:
        for each in (each for samples in runs for each in samples):
            recorder.add(alerter.judged(each, each.unix_time_s))
    recorder._thread.join()


@contextmanager
def real_job(*arguments, code="input()"):
    command = [sys.executable, "-c", code, *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        wait_for(psutil.Process(job.pid).cmdline)
        try:
            yield job
        finally:
            job.kill()


def as_listed(job, *, earlier_s=0):
    started_s = psutil.Process(job.pid).create_time() - earlier_s
    return GpuProcess(gpu="GPU-0", pid=job.pid, started_unix_s=started_s)
