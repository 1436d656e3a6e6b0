"""A job that was attached to or started. Nothing here ever signals one."""

import os
import select
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import psutil

from rigproof import RELAY_FLAG
from rigproof.core.errors import InputError, RigproofError
from rigproof.core.files import os_reason
from rigproof.core.processes.programs import own_command, system_environment, users_environment
from rigproof.core.words import quoted
from rigproof.profile.request import ProfileRequest
from rigproof.profile.sampling import linux, relay

_STANDARD_ERROR = 2


class SamplerProcess(Protocol):
    pid: int

    def poll(self) -> int | None: ...


class RunningJob:
    """One that was already running."""

    # How many more times py-spy can be run on it. None is no limit.
    turns_left: int | None = None
    exit_status: int | None = None

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.process: psutil.Process | None = None
        with suppress(psutil.Error):
            self.process = psutil.Process(pid)

    def has_ended(self) -> bool:
        with suppress(psutil.Error):
            if self.process and self.process.is_running():
                return self.process.status() == psutil.STATUS_ZOMBIE
        return True

    def start_sampler(self, command: Sequence[str], log: Path) -> SamplerProcess:
        with log.open("wb") as output:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=system_environment(),
                start_new_session=True,
            )

    def end_sampling(self) -> None:
        pass


@contextmanager
def _surroundings(request: ProfileRequest) -> Iterator[dict[str, Any]]:
    """Popen's arguments. A job keeps every descriptor that the shell gave, as for `<(...)`."""
    common = {"cwd": request.folder and str(request.folder), "close_fds": False}
    if not request.log_path:
        output = _STANDARD_ERROR if request.diverts_output else None
        yield common | {"stdout": output, "start_new_session": False}
        return
    request.log_path.parent.mkdir(parents=True, exist_ok=True)
    with request.log_path.open("ab") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        yield common | streams | {"start_new_session": True}


def _environment(request: ProfileRequest) -> dict[str, str]:
    return dict(request.environment or users_environment(linux.environment_at_start()))


class StartedJob(RunningJob):
    """It shares this process's terminal and process group, as if the shell had started it."""

    def __init__(self, request: ProfileRequest) -> None:
        with _surroundings(request) as surroundings:
            process = subprocess.Popen(request.command, env=_environment(request), **surroundings)
        super().__init__(process.pid)
        self._waiter = threading.Thread(target=self._wait, args=[process], daemon=True)
        self._waiter.start()

    def has_ended(self) -> bool:
        return not self._waiter.is_alive()

    def _wait(self, process: "subprocess.Popen[bytes]") -> None:
        self.exit_status = process.wait()


class _RelayedSampler:
    def __init__(self, pid: int, replies: int) -> None:
        self.pid, self._replies, self._has_ended = pid, replies, False

    def poll(self) -> int | None:
        if not self._has_ended and select.select([self._replies], [], [], 0)[0]:
            self._has_ended = relay.read_line(self._replies) is None
        return 0 if self._has_ended else None


class RelayedJob(RunningJob):
    """The same, but beneath the ancestors that `relay` makes."""

    def __init__(self, request: ProfileRequest) -> None:
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        self._ending, ending = os.pipe()
        theirs = (requests, replies, ending)
        for descriptor in theirs:
            os.set_inheritable(descriptor, True)
        arguments = [*own_command(), RELAY_FLAG, *map(str, theirs)]
        with _surroundings(request) as surroundings:
            job = {name: surroundings.pop(name) for name in ("cwd", "start_new_session")}
            top = subprocess.Popen(arguments, **surroundings)
        threading.Thread(target=top.wait, daemon=True).start()
        for descriptor in theirs:
            os.close(descriptor)
        self.turns_left = relay.LINKS
        relay.write_line(
            self._requests, job | {"args": request.command, "env": _environment(request)}
        )
        start = relay.read_line(self._ending) or {}
        if "pid" not in start:
            self.end_sampling()
            os.close(self._ending)
            if number := start.get("errno"):
                raise OSError(number, os.strerror(number))
            raise RigproofError("The job was not started, since its launcher failed.")
        super().__init__(start["pid"])
        self._waiter = threading.Thread(target=self._wait, daemon=True)
        self._waiter.start()

    def has_ended(self) -> bool:
        """A job outlives a waiter that somebody has killed."""
        return not self._waiter.is_alive() and (self.exit_status is not None or super().has_ended())

    def start_sampler(self, command: Sequence[str], log: Path) -> SamplerProcess:
        request = {"command": command, "log": str(log), "environment": system_environment()}
        relay.write_line(self._requests, request)
        if not (pid := relay.read_line(self._replies)):
            raise OSError("its launcher has ended")
        self.turns_left = (self.turns_left or 1) - 1
        return _RelayedSampler(pid, self._replies)

    def end_sampling(self) -> None:
        os.close(self._requests)
        os.close(self._replies)

    def _wait(self) -> None:
        self.exit_status = (relay.read_line(self._ending) or {}).get("status")
        os.close(self._ending)


def open_job(request: ProfileRequest) -> RunningJob:
    return _started(request) if request.pid is None else _attached(request.pid)


def _started(request: ProfileRequest) -> RunningJob:
    kind = RelayedJob if linux.tracer_must_be_ancestor() else StartedJob
    program = request.command[0]
    try:
        return kind(request)
    except OSError as failure:
        is_missing = isinstance(failure, FileNotFoundError) and "/" not in program
        reason = "there is no such command" if is_missing else os_reason(failure)
        hint = " Put python before a script." if program.endswith(".py") else ""
        raise InputError(f"Cannot start {quoted(program)}: {reason}.{hint}") from None


def _attached(pid: int) -> RunningJob:
    job = RunningJob(pid) if 0 < pid < 2**31 else None
    if not job or not job.process or job.has_ended():
        raise InputError(
            f"There is no process {pid}. In a container, use the id that ps shows there, and not "
            "nvidia-smi's."
        )
    # One rank cannot be judged without the others, which have the same parent.
    with suppress(psutil.Error):
        parent = job.process.parent()
        if parent and rank_of(job.process) is not None and is_python(parent):
            return RunningJob(parent.pid)
    return job


def rank_of(process: psutil.Process) -> int | None:
    with suppress(psutil.Error, OSError, ValueError, KeyError):
        environment = process.environ()
        return int(environment.get("RANK") or environment["LOCAL_RANK"])
    return None


def is_python(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        names = [process.name(), *process.cmdline()[:1]]
        with suppress(psutil.AccessDenied):
            names.append(process.exe())
        if any(Path(name).name.lower().startswith("python") for name in names):
            return True
    return linux.has_loaded(process.pid, "libpython")
