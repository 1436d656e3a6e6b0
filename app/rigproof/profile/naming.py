"""What a job is called."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePath


def program_name(command: Sequence[str]) -> str:
    """`train.py`, through `python`, `torchrun` and the like. Other arguments may be keys."""
    # A process that has retitled itself gives its whole command line as one word.
    command = command[0].split() if len(command) == 1 else command
    words = [word for word in command if not word.startswith("-") and "\n" not in word]
    scripts = [word for word in words if word.endswith((".py", ".sh"))]
    modules = [
        word for flag, word in pairwise(command[:3]) if flag == "-m" and "python" in command[0]
    ]
    installed = [word for word in words[1:2] if PurePath(word).parent.name == "bin"]
    names = [*scripts, *modules, *installed, *command[:1]]
    return PurePath(names[0]).name if names else ""
