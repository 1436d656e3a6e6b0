"""Noticing a changed byte, which SQLite does not, in a row or in a spare copy of some."""

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from rigproof.core.files import write_text
from rigproof.core.storage.privacy import tighten


def checksum(*values: object) -> int:
    """Of plain numbers and text, as SQLite gives them back. The last value may be a blob."""
    if values and isinstance(blob := values[-1], bytes):
        return zlib.crc32(blob, checksum(*values[:-1]))
    return zlib.crc32(ascii(values).encode())


def write_spare(path: Path, content: object) -> None:
    write_text(path, json.dumps({"checksum": checksum(json.dumps(content)), "content": content}))
    tighten(path)


def read_spare(path: Path) -> Any:
    """None if it is missing, or is not as it was written."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        spare = json.loads(path.read_bytes())
        if spare["checksum"] == checksum(json.dumps(spare["content"])):
            return spare["content"]
    return None
