"""One run of py-spy. It only reads the job's memory, and never stops it."""

import os
import shutil
import signal
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from rigproof.core.words import one_line
from rigproof.profile.sampling.jobs import RunningJob

_POLL_S = 0.01
_WRITING_S = 20
# It counts samples and not seconds, so its own limit is only for when Rigproof has died.
_SPARE_S = 5


class Turn(NamedTuple):
    seconds: float
    rate_hz: int
    # With a pid, only that process is sampled.
    only_pid: int | None = None


def find_py_spy() -> str | None:
    """In the executable, or beside the interpreter, neither of which need be on the path."""
    folders = [
        getattr(sys, "_MEIPASS", None),
        sysconfig.get_path("scripts"),
        str(Path(sys.executable).parent),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
        os.environ.get("PATH"),
    ]
    return shutil.which("py-spy", path=os.pathsep.join(filter(None, folders)))


class SpyRun:
    def __init__(self, program: str, job: RunningJob, turn: Turn, folder: Path) -> None:
        self.turn, self.output, self._log = turn, folder / "stacks.json", folder / "py-spy.log"
        # On the steady clock. It takes a moment to find its way round the interpreter.
        self.began_at_s: float | None = None
        self.cpu_s = self._setup_cpu_s = 0.0
        self.output.unlink(missing_ok=True)
        self._log.write_bytes(b"")
        command = [
            *(program, "record", "--nonblocking", "--idle", "--threads", "--full-filenames"),
            *("--format", "speedscope", "--output", str(self.output)),
            *("--rate", str(turn.rate_hz), "--duration", str(round(1.5 * turn.seconds) + _SPARE_S)),
            *("--pid", str(turn.only_pid or job.pid)),
            *([] if turn.only_pid else ["--subprocesses"]),
        ]
        self._process = job.start_sampler(command, self._log)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def has_begun(self) -> bool:
        if self.began_at_s is None and b"Sampling process" in self._log.read_bytes():
            self.began_at_s, self._setup_cpu_s = time.monotonic(), self._used_cpu_s()
        return self.began_at_s is not None

    def finish(self) -> None:
        """Asks it to write what it has."""
        self.cpu_s = max(self._used_cpu_s() - self._setup_cpu_s, 0)
        for ending in (signal.SIGINT, signal.SIGTERM):
            if self.is_running:
                with suppress(OSError):
                    os.kill(self._process.pid, ending)
            deadline = time.monotonic() + _WRITING_S
            while self.is_running and time.monotonic() < deadline:
                time.sleep(_POLL_S)

    @property
    def complaint(self) -> str:
        lines = self._log.read_text(errors="replace").splitlines()
        errors = (line for line in lines if line.startswith(("Error", "Permission")))
        return one_line(next(errors, "").removeprefix("Error: ")[:200])

    def _used_cpu_s(self) -> float:
        with suppress(psutil.Error):
            return float(sum(psutil.Process(self._process.pid).cpu_times()[:2]))
        return 0
