"""How long and how fast to sample next, so that the job is seen well and is not slowed."""

import threading
from collections.abc import Iterator

from rigproof.hardware.activity import JOB_PERCENT
from rigproof.profile.analysis.loops import find_loops
from rigproof.profile.analysis.shares import STALL_SHARE
from rigproof.profile.analysis.step_time import step_period
from rigproof.profile.result import Activity, ProfileProgress
from rigproof.profile.sampling.py_spy import Turn
from rigproof.profile.sampling.recording import Recording, seconds_of
from rigproof.profile.sampling.sampler import JobSampler

# Each turn costs py-spy a look through the interpreter's symbols, so they grow longer.
_SHORTEST_TURN_S, _LONGEST_TURN_S = 3, 60
_LEAST_LEFT_S = 0.3
_SLOWEST_HZ, _FASTEST_HZ = 20, 100
# By then a share is known to within a point, and the slowest rate will do.
_WELL_SAMPLED_S = 60
# py-spy may have this share of the job's cores, or this share of those that are idle.
_BUSY_CORES_SHARE, _IDLE_CORES_SHARE = 0.012, 0.25
# One rank is sampled this fast for a moment, if its steps are too short to be counted otherwise.
_BURST_HZ, _BURST_S, _WELL_SEEN_SHARE = 1000, 1.5, 0.85
_LONGEST_STARTUP_S = 3600
# A PyTorch job that has shown no loop may still be preparing its data. It is given this long.
_PREPARING_S = 120
# And a shell script this long to come to its Python.
_SCRIPT_S = 10
_MOST_STAYS = 500_000
_RESOURCES_TURN_S = 0.1


class Schedule:
    def __init__(self, sampler: JobSampler, recording: Recording, limit_s: float) -> None:
        self._sampler, self._recording, self._limit_s = sampler, recording, limit_s
        self._loops = find_loops(recording, limit_s)
        self._has_had_burst = False

    def run(self, cancel: threading.Event, *, has_few_turns: bool) -> Iterator[ProfileProgress]:
        recording, sampler = self._recording, self._sampler
        pause_s = 0.0
        while not (cancel.is_set() or recording.has_ended or self._has_enough()):
            if not pause_s and sampler.can_take_stacks:
                readings = sampler.take_stacks(self._next_turn(), cancel)
                yield from self._progress(readings)
                self._loops = find_loops(recording, self._limit_s)
                # The turns must outlast a start-up of an hour.
                if has_few_turns and self._is_starting and recording.elapsed_s > _LONGEST_TURN_S:
                    pause_s = recording.elapsed_s / 4
            elif recording.threads and not pause_s and sampler.has_given_up:
                return
            else:
                yield from self._progress(sampler.wait(pause_s or _RESOURCES_TURN_S, cancel.is_set))
                pause_s = 0

    @property
    def _is_starting(self) -> bool:
        recording, loops = self._recording, self._loops
        if loops.is_recognised or not recording.threads:
            return bool(recording.threads) and not loops.sampled_s
        is_young = recording.age_s + loops.sampled_s < _PREPARING_S
        return not loops.sampled_s or (recording.has_torch and is_young and not self._has_load)

    @property
    def _has_load(self) -> bool:
        latest = [moments[-1] for moments in list(self._recording.gpu_moments.values())]
        return any((moment.load_percent or 0) >= JOB_PERCENT for moment in latest)

    def _has_enough(self) -> bool:
        recording = self._recording
        if not recording.threads:
            is_script = recording.was_started and not recording.obstacle
            return recording.elapsed_s >= max(self._limit_s, _SCRIPT_S if is_script else 0)
        if sum(map(len, recording.threads.values())) > _MOST_STAYS:
            return True
        if self._is_starting:
            return recording.elapsed_s > _LONGEST_STARTUP_S
        is_overdue = recording.elapsed_s - self._loops.start_s > 2 * self._limit_s + _PREPARING_S
        return is_overdue or self._limit_s - self._loops.sampled_s < _LEAST_LEFT_S

    def _next_turn(self) -> Turn:
        if self._needs_burst():
            self._has_had_burst = True
            return Turn(_BURST_S, _BURST_HZ, only_pid=min(self._loops.stays))
        seconds = min(max(self._recording.elapsed_s, _SHORTEST_TURN_S), _LONGEST_TURN_S)
        if self._is_starting:
            longest_s = max(self._limit_s, _SHORTEST_TURN_S, self._recording.elapsed_s / 2)
        else:
            longest_s = self._limit_s - self._loops.sampled_s
        return Turn(min(seconds, longest_s), self._rate_hz())

    def _needs_burst(self) -> bool:
        """Only a stall needs the step's time, and a stalled job has a core to spare."""
        loops = self._loops
        if self._has_had_burst or not (loops.is_recognised and loops.stays):
            return False
        stays = loops.stays[min(loops.stays)]
        waiting_s = seconds_of(stay for stay in stays if stay.place.activity is Activity.DATA)
        if waiting_s < STALL_SHARE * seconds_of(stays) or self._idle_cores() < 0.5:
            return False
        period = step_period(stays, len(loops.worker_pids) // len(loops.stays))
        return not period or period.seen_share < _WELL_SEEN_SHARE

    def _idle_cores(self) -> float:
        used = [reading.cpu_percent for _, reading in self._recording.host[-4:]]
        busy_percent = max((each for each in used if each is not None), default=100)
        return (self._recording.cores or 1) * (1 - busy_percent / 100)

    def _rate_hz(self) -> int:
        if self._loops.sampled_s > _WELL_SAMPLED_S:
            return _SLOWEST_HZ
        if not (cost_s := self._sampler.sample_cost_s):
            return _FASTEST_HZ
        cores = self._recording.cores or 1
        allowed = max(_BUSY_CORES_SHARE * cores, _IDLE_CORES_SHARE * self._idle_cores())
        return round(min(max(allowed / cost_s, _SLOWEST_HZ), _FASTEST_HZ))

    def _progress(self, readings: Iterator[None]) -> Iterator[ProfileProgress]:
        recording, is_starting = self._recording, self._is_starting
        began_s = recording.elapsed_s
        done_s = self._loops.sampled_s if recording.threads else began_s
        for _ in readings:
            if is_starting:
                yield ProfileProgress(doing="waiting for start-up to end")
            else:
                share = (done_s + recording.elapsed_s - began_s) / self._limit_s
                yield ProfileProgress(doing="sampling", fraction=min(share, 1))
