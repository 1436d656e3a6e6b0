"""The output that tells every receiver when alerts begin and end."""

import socket
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from rigproof.core.debug_log import keep_secret
from rigproof.core.findings import Finding, Severity
from rigproof.core.model import Frozen
from rigproof.core.processes.ssh import THIS_MACHINE
from rigproof.live.outputs.notifications.delivery import deliver
from rigproof.live.outputs.notifications.messages import trial_notification
from rigproof.live.outputs.notifications.receiver import Receiver
from rigproof.live.sample import Event, Sample

NOT_DELIVERED = "host.notifications-not-delivered"
LAST_TRY_S = 5


class DeliveryOutcome(Frozen):
    # Such as "Receiver 1 (ntfy)", which gives nothing away.
    receiver: str
    # Such as "refused the connection".
    failure: str | None = None

    @property
    def is_delivered(self) -> bool:
        return self.failure is None

    def __str__(self) -> str:
        return f"{self.receiver} {self.failure or 'took the message'}."


class Notifier:
    """Several watches may share one, each from its own thread."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._receivers: list[Receiver] = []
        self._this_machine = socket.gethostname()
        self._use(urls)

    @property
    def problem(self) -> Finding | None:
        outcomes = (DeliveryOutcome(receiver=r.label, failure=r.failure) for r in self._receivers)
        if not (failures := [str(each) for each in outcomes if not each.is_delivered]):
            return None
        return not_delivered(
            f"{' '.join(failures)} Rigproof keeps the alerts, and will keep trying.",
            "Check the URL, and that this machine can reach the service.",
        )

    def take(self, sample: Sample, host: str = THIS_MACHINE) -> None:
        events = [_without_commands(event, sample) for event in sample.events]
        findings = [each for each in sample.findings if each.id != NOT_DELIVERED]
        for receiver in self._receivers:
            # That one is failing is news only to the others.
            news = [
                event
                for event in events
                if event.is_over or event.finding.id != NOT_DELIVERED or not receiver.failure
            ]
            receiver.add(host or self._this_machine, news, findings, sample.unix_time_s)

    def send_test(self, cancel: threading.Event | None = None) -> list[DeliveryOutcome]:
        """Waits for all of them, and gives their outcomes in the order of the URLs."""
        message, stop = trial_notification(self._this_machine), cancel or threading.Event()

        def tried(receiver: Receiver) -> DeliveryOutcome:
            failure = deliver(receiver.url, message, stop)
            return DeliveryOutcome(receiver=receiver.label, failure=failure)

        with ThreadPoolExecutor(len(self._receivers) or 1) as pool:
            return list(pool.map(tried, self._receivers))

    def close(self) -> None:
        """What is waiting gets one short try, whatever the rate limits."""
        for receiver in self._receivers:
            receiver.begin_last_try()
        deadline_s = time.monotonic() + LAST_TRY_S
        for receiver in self._receivers:
            receiver.end(deadline_s)

    def _use(self, urls: Sequence[str]) -> None:
        """A receiver that stays keeps what it has yet to be told."""
        before, receivers = {each.url: each for each in self._receivers}, []
        for number, url in enumerate(urls, 1):
            keep_secret(url)
            receivers.append(before.pop(url) if url in before else Receiver(url, number))
            receivers[-1].number = number
        self._receivers = receivers
        for receiver in before.values():
            receiver.abandon()


def not_delivered(message: str, fix: str) -> Finding:
    title = "Notifications are not being delivered"
    return Finding(
        id=NOT_DELIVERED, severity=Severity.WARNING, title=title, message=message, fix=fix
    )


def _without_commands(event: Event, sample: Sample) -> Event:
    """No alert should quote a command line. If one ever does, it still stays on the machine."""
    words = event.finding.model_dump(include={"title", "message", "fix"})
    for process in sample.processes:
        if process.command and " " in process.command:
            name = process.name or "a process"
            words = {key: text.replace(process.command, name) for key, text in words.items()}
    return event.model_copy(update={"finding": event.finding.model_copy(update=words)})
