"""The Prometheus that the overview reads. Only its address is kept, and that holds no secret."""

from pathlib import Path

from rigproof.core.paths import data_dir
from rigproof.core.storage.checksums import read_spare, write_spare
from rigproof.fleet.prometheus.access import checked_url


def saved_prometheus() -> str:
    """Empty where there is none."""
    url = read_spare(_path())
    return url if isinstance(url, str) else ""


def save_prometheus(url: str) -> None:
    """An empty one forgets it."""
    write_spare(_path(), checked_url(url) if url.strip() else "")


def _path() -> Path:
    return data_dir() / "prometheus.json"
