"""One URL, with a thread of its own, so that a dead one delays no sample and no other URL."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Sequence

from rigproof.core.error_log import logged
from rigproof.core.findings import Finding
from rigproof.live.outputs.notifications.delivery import deliver
from rigproof.live.outputs.notifications.messages import notification_of
from rigproof.live.outputs.notifications.outbox import Outbox
from rigproof.live.outputs.notifications.urls import scheme_of
from rigproof.live.sample import Event

FIRST_RETRY_S, LONGEST_RETRY_S = 3, 300

_log = logging.getLogger(__name__)


class Receiver:
    def __init__(self, url: str, number: int) -> None:
        self.url, self.number = url, number
        # Why the last message did not arrive, until one does.
        self.failure: str | None = None
        self._outboxes: defaultdict[str, Outbox] = defaultdict(Outbox)
        self._retry_at_s = self._retry_after_s = 0.0
        self._changed = threading.Condition()
        self._is_closing, self._cancel = False, threading.Event()
        self._thread = threading.Thread(target=self._run, name="receiver", daemon=True)
        self._thread.start()

    @property
    def label(self) -> str:
        return f"Receiver {self.number} ({scheme_of(self.url) or 'not a URL'})"

    def add(
        self, machine: str, events: Sequence[Event], findings: Sequence[Finding], unix_time_s: float
    ) -> None:
        with self._changed:
            outbox = self._outboxes[machine]
            due_s = outbox.due_s()
            outbox.add(events, findings, time.monotonic(), unix_time_s)
            if outbox.due_s() != due_s:
                self._changed.notify()

    def begin_last_try(self) -> None:
        with self._changed:
            self._is_closing = True
            self._changed.notify()

    def abandon(self) -> None:
        """Nothing more is sent."""
        self._cancel.set()
        self.begin_last_try()

    def end(self, deadline_s: float) -> None:
        self._thread.join(max(deadline_s - time.monotonic(), 0))
        self._cancel.set()
        self._thread.join(1)

    def _run(self) -> None:
        while (machine := self._next_due()) is not None:
            self._send(machine)
        for machine in list(self._outboxes):
            if not self._cancel.is_set():
                self._send(machine)

    def _next_due(self) -> str | None:
        """Waits until a machine's message may go. None once it is closing."""
        with self._changed:
            while not self._is_closing:
                times_s = {machine: box.due_s() for machine, box in self._outboxes.items()}
                due = [(at_s, machine) for machine, at_s in times_s.items() if at_s is not None]
                wait_s = max(min(due)[0], self._retry_at_s) - time.monotonic() if due else None
                if wait_s is not None and wait_s <= 0:
                    return min(due)[1]
                self._changed.wait(wait_s)
        return None

    def _send(self, machine: str) -> None:
        with self._changed:
            outbox = self._outboxes[machine]
            digest = outbox.digest()
        if digest is None:
            return
        try:
            failure = deliver(self.url, notification_of(digest, machine), self._cancel)
        except Exception as bug:
            # A thread that died would look like a machine with nothing to tell.
            logged(bug)
            failure = "could not be tried, for an error that is in Rigproof's errors.log"
        _log.debug("%s %s", self.label, failure or "took a message")
        with self._changed:
            if failure:
                doubled_s = max(2 * self._retry_after_s, FIRST_RETRY_S)
                self._retry_after_s = min(doubled_s, LONGEST_RETRY_S)
            else:
                self._retry_after_s = 0
                outbox.sent(digest, time.monotonic())
            self._retry_at_s = time.monotonic() + self._retry_after_s
            self.failure = failure
