"""Noticing, at the cost of one system call, that another process has changed a small file."""

from pathlib import Path


def file_version(path: Path) -> tuple[int, int] | None:
    """None where there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
