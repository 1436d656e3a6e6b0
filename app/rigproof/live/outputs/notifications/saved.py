"""A notifier for the URLs of the settings page, which may change while the window watches."""

import threading

from rigproof.core.errors import RigproofError
from rigproof.core.findings import Finding
from rigproof.live.file_version import file_version
from rigproof.live.outputs.notifications.notifier import Notifier, not_delivered
from rigproof.live.outputs.notifications.urls import saved_urls, saved_urls_path
from rigproof.live.sample import Sample


class SavedNotifier(Notifier):
    def __init__(self) -> None:
        super().__init__([])
        self._path = saved_urls_path()
        self._version: tuple[int, int] | None = None
        self._unreadable: Finding | None = None
        self._following = threading.Lock()

    @property
    def problem(self) -> Finding | None:
        return self._unreadable or super().problem

    def take(self, sample: Sample, host: str = "") -> None:
        with self._following:
            if (version := file_version(self._path)) != self._version:
                self._version = version
                try:
                    self._use(saved_urls())
                    self._unreadable = None
                except RigproofError as failure:
                    self._unreadable = not_delivered(str(failure), "Mend or remove that file.")
        super().take(sample, host)
