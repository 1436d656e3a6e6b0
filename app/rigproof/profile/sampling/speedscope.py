"""py-spy's speedscope file: the one of its formats that is both compact and in order of time."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rigproof.profile.stacks.places import Place, StackFrame, StackReader

MAIN_THREAD = "main"
_THREAD = re.compile(r'(?:Process (\d+) )?Thread (\w+)(?: "(.*)")?', re.DOTALL)


class ThreadSamples(NamedTuple):
    pid: int
    # Its id, or MAIN_THREAD.
    thread: str
    places: list[Place]


def read_samples(path: Path, pid: int, reader: StackReader) -> Iterator[ThreadSamples]:
    """`pid` is for threads that name no process. A file that is absent or cut short has none."""
    try:
        content = json.loads(path.read_text(encoding="utf-8", errors="replace"))
    except (OSError, ValueError):
        return
    # Those with no file stand for the process and the thread.
    frames = [
        StackFrame(frame["file"], frame["line"] or 0, frame["name"]) if frame["file"] else None
        for frame in content["shared"]["frames"]
    ]

    @cache
    def place(indices: tuple[int, ...]) -> Place | None:
        stack = [frame for index in indices if (frame := frames[index])]
        return reader.place(stack) if stack else None

    for profile in content["profiles"]:
        named = _THREAD.match(profile["name"])
        places = [found for sample in profile["samples"] if (found := place(tuple(sample)))]
        if named and places:
            owner = int(named[1] or pid)
            is_main = named[3] == "MainThread" or named[2] == str(owner)
            yield ThreadSamples(owner, MAIN_THREAD if is_main else named[2], places)
