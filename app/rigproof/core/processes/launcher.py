"""How a shell is started on another machine: by ssh, unless a subclass knows another way."""

import os
import subprocess
from collections.abc import Mapping

from rigproof.core.processes.ssh import SshError, failure_of, ssh_command, ssh_environment

# A node's own disk, which outlasts the crash that a marker is left to tell of.
_NODE_DIR = "/var/tmp"


class Launcher:
    # Whether the shell may have to wait its turn, in which case `keep_waiting` ends the wait.
    is_queued = False
    # How long the shell is given to end, once its input is closed.
    closing_s = 0.3

    def __init__(self, host: str, variables: Mapping[str, str] | None = None) -> None:
        """With no host, the shell is on this machine. `variables` are those of `common.sh`."""
        self.host, self.variables = host, variables or {}

    def command(self) -> list[str]:
        return ssh_command(self.host, "sh") if self.host else ["sh"]

    def environment(self) -> dict[str, str]:
        return ssh_environment()

    def keep_waiting(self) -> None:
        """Called now and then until a queued shell has started. It raises to give up."""

    def started(self) -> None:
        """Called once a queued shell has started."""

    def failure(self, complaints: str) -> SshError:
        """Why the shell ended before its script did."""
        return failure_of(self.host, complaints)

    def interruption(self) -> SshError | None:
        """What has stopped the script from outside, if anything is known to have."""
        return None

    def stop(self, process: "subprocess.Popen[bytes]") -> None:
        """A last chance to end a process that is about to be killed."""


def own_home(host: str) -> dict[str, str]:
    """For one of many machines, which may share a home, and with it one history and one marker."""
    name = "".join(each if each.isalnum() or each in ".-" else "_" for each in host)
    return {"node_dir": os.environ.get("RIGPROOF_NODE_DIR") or _NODE_DIR, "node_name": name}
