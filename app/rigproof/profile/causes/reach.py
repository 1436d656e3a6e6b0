"""How a job ended, and why there is less to say of it than there might be."""

import signal
from collections.abc import Iterator

from rigproof.core.processes.programs import is_root
from rigproof.core.registry import Issue, error, note, unknown
from rigproof.profile.analysis.job_facts import JobFacts
from rigproof.profile.causes.registry import cause
from rigproof.profile.sampling import linux
from rigproof.profile.sampling.recording import Obstacle
from rigproof.profile.sudo_line import sudo_profile_line

# As Python and a shell report Ctrl+C.
INTERRUPTED = (-signal.SIGINT, 128 + signal.SIGINT)
# A job that is over sooner gives too few readings for anything.
_BRIEF_S = 1
_ONLY_RESOURCES = "So only its use of the CPU, the disk and the GPUs is shown."


def _has_python(job: JobFacts) -> bool:
    return any(log.is_python for log in job.recording.processes.values())


def _obstacle(job: JobFacts) -> Obstacle | None:
    return None if job.recording.threads else job.recording.obstacle


@cause("job.failed")
def failed(job: JobFacts) -> Iterator[Issue]:
    """A job that Rigproof started did not exit with status 0. Ctrl+C is no failure."""
    if not (status := job.exit_status) or status in INTERRUPTED:
        return
    if status > 0:
        ending, fix = f"exited with status {status}", "Its own output should say why."
    else:
        ending = f"was ended by signal {-status} ({signal.strsignal(-status)})"
        fix = "Rigproof never signals a job. If it ran out of RAM or crashed, see rigproof check."
    yield error(f"The job {ending}.", fix, title=f"The job {ending.partition(' (')[0]}")


@cause("job.not-permitted")
def not_permitted(job: JobFacts) -> Iterator[Issue]:
    """Reading a running process takes root, or on some systems only the same user."""
    if _obstacle(job) is not Obstacle.NOT_PERMITTED:
        return
    scope = linux.ptrace_scope()
    if scope == linux.NOBODY:
        fix = "kernel.yama.ptrace_scope is 3, which bars even root. Set it to 1, and reboot."
    elif is_root():
        fix = (
            "Start the container with docker run --cap-add SYS_PTRACE, or start the job as "
            "rigproof profile -- COMMAND."
        )
    else:
        can_start = scope < linux.ONLY_ROOT and not job.recording.was_started
        other_way = "Start the job as rigproof profile -- COMMAND, which needs no root, or run"
        fix = f"{other_way if can_start else 'Run'}: {sudo_profile_line(job.pid)}"
    yield unknown(
        f"This user may not read the stacks of process {job.pid}. {_ONLY_RESOURCES}",
        fix,
        title="Attaching to the job is not permitted",
    )


@cause("job.no-stacks")
def no_stacks(job: JobFacts) -> Iterator[Issue]:
    """py-spy is missing, or cannot read this Python, which may be newer than it is."""
    if _obstacle(job) is Obstacle.NO_PY_SPY:
        yield unknown(
            f"py-spy, which reads a job's stacks, was not found. {_ONLY_RESOURCES}",
            "Install it beside Rigproof, with pip install py-spy.",
            title="py-spy is missing",
        )
    elif _obstacle(job) is Obstacle.PY_SPY_FAILED:
        said = f": {job.recording.complaint}" if job.recording.complaint else ""
        yield unknown(
            f"py-spy could not read the job's stacks{said.rstrip('.')}. {_ONLY_RESOURCES}",
            "It reads only CPython. For a very new one, upgrade Rigproof or py-spy.",
            title="The job's stacks could not be read",
        )


@cause("job.not-python")
def not_python(job: JobFacts) -> Iterator[Issue]:
    """Only a Python program has stacks that can be read."""
    if not _has_python(job) and job.recording.elapsed_s >= _BRIEF_S:
        yield note(
            f"No Python process was seen in the job. {_ONLY_RESOURCES}",
            "If it starts Python elsewhere, as docker run and sbatch do, give that --pid.",
            title="The job is not Python",
        )


@cause("job.too-short")
def too_short(job: JobFacts) -> Iterator[Issue]:
    """The job ended, or sampling was stopped, before there was enough of it after start-up."""
    recording = job.recording
    if (
        job.has_stacks
        or _obstacle(job)
        or (not _has_python(job) and recording.elapsed_s >= _BRIEF_S)
    ):
        return
    what = "The job ended" if recording.has_ended else "Sampling ended"
    yield unknown(
        f"{what} after {recording.elapsed_s:.1f} s, with too little sampled after start-up to say "
        "where its time goes.",
        "Let it run for ten seconds or more after start-up.",
        title=f"{what} too soon to profile" if recording.has_ended else f"{what} too soon",
    )
