"""What `watch` needs of anything that it hands its samples to."""

from typing import Protocol

from rigproof.core.findings import Finding
from rigproof.live.sample import Sample


class Output(Protocol):
    """Whoever makes one closes it, since several watches may share it."""

    @property
    def problem(self) -> Finding | None:
        """Why it is not doing its job, for as long as that is so."""

    def take(self, sample: Sample, host: str) -> None:
        """Returns at once, whatever the network or the disk does."""

    def close(self) -> None: ...
