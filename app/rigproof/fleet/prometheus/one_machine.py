"""One machine of a Prometheus, for Live and `rigproof watch`: its samples, and its past."""

import math
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from itertools import groupby

import numpy as np

from rigproof.core.errors import CancelledError, InputError
from rigproof.core.findings import Finding, most_serious_first
from rigproof.core.model import nearest
from rigproof.core.words import counted, quoted
from rigproof.fleet.prometheus import findings, queries
from rigproof.fleet.prometheus.client import PrometheusClient, PrometheusError
from rigproof.fleet.prometheus.samples import sample_of
from rigproof.fleet.prometheus.scrapes import ALL_METRICS, Exporter, Scrapes, scrapes_at
from rigproof.fleet.prometheus.source import FleetPoll, PrometheusFleet
from rigproof.hardware.gpu import Gap
from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.live.history.columns import ColumnLayout, row_of
from rigproof.live.history.trace import Trace, joined
from rigproof.live.outputs.output import Output
from rigproof.live.power_budget import PowerBudget
from rigproof.live.sample import Event, Sample
from rigproof.machine.model.driver import Driver

_SHORTEST_STEP_S = 1


class PrometheusMachine:
    def __init__(self, url: str, host: str) -> None:
        self._fleet = PrometheusFleet(url)
        self.url, self.host = self._fleet.url, host
        self._exporters: Sequence[Exporter] = ()
        self._last: Sample | None = None
        self._outage: Finding | None = None

    def watch(
        self,
        interval_s: float,
        stop: threading.Event | None = None,
        *,
        power_budget: Callable[[], PowerBudget | None] = lambda: None,
        outputs: Sequence[Output] = (),
        must_answer: bool = False,
    ) -> Generator[Sample, None, None]:
        """With `must_answer`, a first poll that fails is an error and not an outage."""
        stop = stop or threading.Event()
        with closing(self._fleet):
            while not stop.is_set():
                self._fleet.power_budgets[self.host] = power_budget()
                try:
                    sample = self._polled(stop)
                except CancelledError:
                    return
                except (PrometheusError, InputError) as failure:
                    if must_answer and not self._last:
                        raise
                    sample = self._without_readings(findings.source_lost(failure), interval_s)
                problems = [each.problem for each in outputs if each.problem]
                shown = most_serious_first([*sample.findings, *problems])
                self._last = sample = sample.model_copy(update={"findings": shown})
                for output in outputs:
                    output.take(sample, self.host)
                yield sample
                stop.wait(interval_s)

    def trace(
        self, start_s: float, end_s: float, points: int, cancel: threading.Event | None = None
    ) -> Trace:
        """At most that many rows, each a moment's readings. Any thread may ask."""
        exporters = self._exporters
        if not exporters:
            with closing(PrometheusFleet(self.url)) as fleet:
                poll = fleet.poll(cancel)
            exporters = poll.exporters[self._named_in(poll)]
        step_s = max(math.ceil((end_s - start_s) / points), _SHORTEST_STEP_S)
        # On a fixed grid, so that a chart does not shimmer as it moves.
        first_s = math.ceil(start_s / step_s) * step_s
        count = int((end_s - first_s) // step_s) + 1
        with closing(PrometheusClient(self.url)) as client, client.understanding():
            client.cancel = cancel or threading.Event()
            moments = _moments(client, exporters, first_s, step_s, count)
        return _trace_of(
            [
                sample_of(scrapes, first_s + place * step_s)
                for place, moment in enumerate(moments)
                if (scrapes := [moment[each] for each in exporters if each in moment])
            ]
        )

    def _polled(self, stop: threading.Event) -> Sample:
        poll = self._fleet.poll(stop)
        name = self._named_in(poll)
        self._exporters, sample = poll.exporters[name], poll[name]
        self._fleet.keep_to(self._exporters)
        ended, self._outage = self._outage, None
        over = [Event(unix_time_s=poll.unix_time_s, finding=ended, is_over=True)] if ended else []
        told = {"findings": (*sample.findings, *poll.findings), "events": (*over, *sample.events)}
        return sample.model_copy(update=told)

    def _named_in(self, poll: FleetPoll) -> str:
        """By its name, or by an instance or a short name that only it has."""
        if self.host in poll:
            return self.host
        meant = [
            name
            for name, exporters in poll.exporters.items()
            if self.host.casefold() in (name.casefold(), name.casefold().partition(".")[0])
            or any(self.host in (each.instance, each.hostname) for each in exporters)
        ]
        if len(meant) == 1:
            return meant[0]
        near = meant[0] if meant else nearest(self.host, poll)
        hint = f"Did you mean {quoted(near)}?" if near else "rigproof machines lists them."
        has = counted(len(poll), "machine")
        raise InputError(f"Prometheus has {has}, and none called {quoted(self.host)}. {hint}")

    def _without_readings(self, outage: Finding, interval_s: float) -> Sample:
        last, is_news = self._last, self._outage is None
        self._outage = outage
        now_s = last.unix_time_s + interval_s if last else time.time()
        return Sample(
            unix_time_s=now_s,
            driver=Driver(),
            gpus=[GpuDetail.blank(gpu, Gap.STALE) for gpu in (last.gpus if last else ())],
            outage=outage,
            findings=[outage],
            events=[Event(unix_time_s=now_s, finding=outage)] if is_news else (),
        )


def _moments(
    client: PrometheusClient,
    exporters: Sequence[Exporter],
    first_s: float,
    step_s: float,
    count: int,
) -> list[Scrapes]:
    if count < 1:
        return []
    query = queries.selector(
        ALL_METRICS,
        instance=[each.instance for each in exporters],
        # One target can hold a whole fleet.
        Hostname=["", *(each.hostname for each in exporters)],
    )
    return scrapes_at(client.over(query, first_s, step_s, count), first_s, step_s, count)


def _trace_of(samples: Sequence[Sample]) -> Trace:
    """A stretch for each set of GPUs, since a row goes by their places."""
    stretches = []
    for _, group in groupby(samples, lambda sample: [gpu.key for gpu in sample.gpus]):
        alike = list(group)
        layout = ColumnLayout().taking_in(alike[0].gpus).taking_in(alike[-1].gpus)
        times_s = np.array([sample.unix_time_s for sample in alike], np.float64)
        stretches.append(Trace(layout, times_s, np.array(list(map(row_of, alike)), np.float32)))
    return joined(stretches)
