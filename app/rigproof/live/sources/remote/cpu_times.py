"""The CPU time of another machine's cores and GPU processes, from some lines of its /proc."""

import re

from rigproof.live.jobs.proc import TICKS_PER_S
from rigproof.live.sources.job_meter import CpuTimes

_LONGEST_TEXT = 1_000_000
_UPTIME = re.compile(r"^(\d{1,12}\.\d{1,3}) \d[\d.]*$", re.MULTILINE)
_CORE = re.compile(r"^cpu(\d{1,4}) (\d{1,18}) (\d{1,18}) (\d{1,18}) ", re.MULTILINE)
# Fields 1, 4, 14 and 15 of proc_pid_stat(5). The name between the brackets may hold anything.
_STAT = re.compile(
    r"^(\d{1,7}) \(.{0,64}\) \S (\d{1,7})(?: \S+){9} (\d{1,18}) (\d{1,18}) ", re.MULTILINE
)
_PYTHON = re.compile(r"^proc/(\d{1,7})/cmdline$", re.MULTILINE)


def cpu_times_in(text: str) -> CpuTimes | None:
    text = text[:_LONGEST_TEXT]
    if not (uptime := _UPTIME.search(text)):
        return None
    cores_s = {int(n): sum(map(int, busy)) / TICKS_PER_S for n, *busy in _CORE.findall(text)}
    stats = [tuple(map(int, fields)) for fields in _STAT.findall(text)]
    jobs_s: dict[int, dict[int, float]] = {pid: {} for pid, *_ in stats}
    for pid, parent, user, system in stats:
        for job in jobs_s.keys() & {pid, parent}:
            jobs_s[job][pid] = (user + system) / TICKS_PER_S
    python_pids = frozenset(map(int, _PYTHON.findall(text))).intersection(jobs_s)
    return CpuTimes(float(uptime[1]), cores_s, jobs_s, python_pids)
