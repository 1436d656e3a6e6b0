"""Running the system's programs, and this one."""

import os
import sys
from collections.abc import Mapping


def system_environment() -> dict[str, str]:
    """The executable points the library path at its own libraries, which others must not load."""
    environment = dict(os.environ)
    if getattr(sys, "frozen", False):
        environment["LD_LIBRARY_PATH"] = environment.pop("LD_LIBRARY_PATH_ORIG", "")
    return environment


def users_environment(given: Mapping[str, str] | None = None) -> dict[str, str]:
    """For a user's own program, which must find nothing that the executable's loader has set."""
    environment = dict(os.environ if given is None else given)
    if not getattr(sys, "frozen", False):
        return environment
    environment.pop("LD_LIBRARY_PATH", None)
    if "LD_LIBRARY_PATH_ORIG" in environment:
        environment["LD_LIBRARY_PATH"] = environment.pop("LD_LIBRARY_PATH_ORIG")
    return {name: value for name, value in environment.items() if not name.startswith("_PYI_")}


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def own_command() -> list[str]:
    return [sys.executable, *([] if getattr(sys, "frozen", False) else ["-P", "-m", "rigproof"])]
