"""A command as it is typed in the window, where no shell reads it."""

import os
import re
import shlex

from rigproof.core.errors import InputError
from rigproof.core.words import quoted

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELL_OPERATOR = re.compile(r"[|&;]{1,2}|\d?[<>]{1,2}(&\d)?")


def command_words(text: str) -> tuple[str, ...]:
    """Quotes, `~` and variables set before the program mean what they do in a shell."""
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError:
        raise InputError("The command has a quote that is not closed.") from None
    if not words:
        raise InputError("Type the command that starts your job, such as python train.py.")
    if operator := next(filter(_SHELL_OPERATOR.fullmatch, words), None):
        raise InputError(
            f"No shell reads this command, so {quoted(operator)} would not work. Put it in a "
            "script, and type that script's name."
        )
    return (*(["env"] if _ASSIGNMENT.match(words[0]) else []), *map(os.path.expanduser, words))
