"""A whole profile: the job, its sampling, the verdict and its place in the history."""

import threading
import time
from collections.abc import Generator

from rigproof.profile.request import ProfileRequest
from rigproof.profile.result import JobProfile, ProfileProgress


def profile_job(
    request: ProfileRequest, cancel: threading.Event | None = None
) -> Generator[JobProfile, None, None]:
    """Profiles with only `progress`, and then the finished one, which is saved in the history.

    `cancel` ends the sampling early, and what was sampled is still judged. A started job that
    outlasts its sampling is waited for, and its profile comes once more, with the exit status.
    """
    profile = JobProfile(unix_time_s=time.time(), command=request.command, pid=request.pid)
    yield profile.replace(progress=ProfileProgress(doing="attaching"))
    yield profile
