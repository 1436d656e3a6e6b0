"""A machine that only Prometheus has. Its past is asked for there, and nothing is recorded here."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing

from PySide6.QtCore import QObject

from rigproof.core.errors import RigproofError
from rigproof.fleet.prometheus.machine_past import PrometheusHistory, past_unread
from rigproof.fleet.prometheus.one_machine import PrometheusMachine
from rigproof.gui.live.charts.span import MOST_POINTS
from rigproof.gui.live.watcher import Watcher
from rigproof.live.history.trace import Trace
from rigproof.live.outputs.output import Output

# A third of a usual scrape interval, so that a new scrape shows soon.
POLL_S = 5


class PrometheusWatcher(Watcher):
    def __init__(self, parent: QObject, machine: str, outputs: Sequence[Output], url: str) -> None:
        super().__init__(parent, machine, outputs)
        self.prometheus_url, self._source = url, PrometheusMachine(url, machine)

    def recordings(self) -> PrometheusHistory:
        return PrometheusHistory(self._source, tuple(self.events))

    def read(self, start_s: float, end_s: float, show: Callable[[Trace], object]) -> None:
        def take(trace: Trace) -> None:
            self.problems = []
            show(trace if len(trace) else self.history.trace)

        def fail(failure: RigproofError) -> None:
            # That Prometheus is out of reach is told once.
            self.problems = [] if self.sample and self.sample.outage else [past_unread(failure)]
            show(self.history.trace)

        recordings = self.recordings()
        self._reading.start(
            lambda cancel: recordings.trace(start_s, end_s, MOST_POINTS, cancel), take, fail
        )

    def _sample(self, stop: threading.Event) -> None:
        samples = self._source.watch(
            POLL_S, stop, power_budget=lambda: self.power_budget, outputs=self._outputs
        )
        with closing(samples):
            for sample in samples:
                self._sampling.post(self.add_sample, sample)

    def _catch_up(self) -> None:
        """Nothing is kept here that could fall behind."""
