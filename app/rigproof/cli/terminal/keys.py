"""The keys in what a terminal sends. One that types a character is named by that character."""

import re

_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]?|O.|[^\x1b])?|.", re.DOTALL)
_ARROWS = {"A": "Up", "B": "Down", "C": "Right", "D": "Left", "H": "Home", "F": "End"}
_NUMBERED = {1: "Home", 4: "End", 5: "PgUp", 6: "PgDn", 7: "Home", 8: "End"}
_NAMES = {
    **{f"\x1b{start}{letter}": name for letter, name in _ARROWS.items() for start in "[O"},
    **{f"\x1b[{number}~": name for number, name in _NUMBERED.items()},
    "\x1b": "Esc",
    "\r": "Enter",
    "\n": "Enter",
    "\x7f": "Backspace",
    "\x08": "Backspace",
    "\x0c": "Ctrl+L",
}


def keys_in(typed: str) -> list[str]:
    """A sequence that is not known is dropped whole, so that its letters do nothing."""
    sequences = _SEQUENCE.findall(typed)
    return [_NAMES.get(each, each) for each in sequences if each in _NAMES or each.isprintable()]


def ends_midway(typed: str) -> bool:
    """A slow link can deliver an arrow key in two parts, of which the first reads as Esc."""
    return re.search(r"\x1b(?:\[[0-?]*|O)?\Z", typed) is not None
