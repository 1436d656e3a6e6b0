"""The Live tab: a health line, a card for each GPU, charts, alerts and a timeline."""

import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from rigproof.core.errors import CancelledError, RigproofError
from rigproof.core.files import write_text
from rigproof.core.findings import Remedy, Severity
from rigproof.core.paths import resource
from rigproof.gui import dialogs
from rigproof.gui.background import BackgroundJob
from rigproof.gui.find_card import show_card_finder
from rigproof.gui.live.charts import Charts
from rigproof.gui.live.gpu_cards import GpuCards
from rigproof.gui.live.side import Side
from rigproof.gui.live.span import MOST_POINTS, TimeSpan
from rigproof.gui.live.span_bar import SpanBar
from rigproof.gui.live.watchers import Watchers
from rigproof.gui.machines.machines import Machines
from rigproof.gui.widgets.basics import button, column, menu_button, row, scrolling
from rigproof.gui.widgets.verdict import VerdictBanner
from rigproof.live import wording
from rigproof.live.history.interruptions import WENT_DOWN, LastMinute
from rigproof.live.history.store import full_trace
from rigproof.live.logs.reading import open_log
from rigproof.live.logs.replay import Replay, replayed
from rigproof.live.logs.writing import as_csv
from rigproof.live.sample import Sample
from rigproof.machine.model.driver import Driver, DriverState

_LONGEST_REDRAW_S = 60
_NOTHING_YET = Sample(unix_time_s=0, driver=Driver(state=DriverState.STARTING))


class LiveTab(QWidget):
    # For a remedy that another tab carries out.
    remedy_chosen = Signal(object)

    def __init__(self, machines: Machines, watchers: Watchers) -> None:
        super().__init__()
        self._machines, self._watchers, self.job = machines, watchers, BackgroundJob(self)
        self.watcher = watchers.of(machines.current)
        # The log that is open in place of the machine.
        self.replay: Replay | None = None
        self._log_path: Path | None = None
        self.span = TimeSpan()
        self._drawn_at_s = 0.0
        self.verdict, self.cards, self.charts = VerdictBanner(), GpuCards(), Charts()
        self.span_bar, self.side = SpanBar(), Side()
        self.back_button = button("Back to live", self.close_log, "primary")
        self.back_button.hide()
        self.setLayout(self._laid_out())
        self._connect()
        self._show_replay(None)

    def show_span(self, span: TimeSpan) -> None:
        self.span = span
        self.span_bar.show_span(span, is_live=not self.replay)
        self._draw()

    def choose_log(self) -> None:
        if path := dialogs.file_to_open(self, "Open a log of readings", "CSV logs (*.csv *.gz)"):
            self.open_log(path)

    def open_example(self) -> None:
        self.open_log(resource("examples", "overheating.csv"))

    def open_log(self, path: Path) -> None:
        def read(cancel: threading.Event) -> Replay:
            return replayed(open_log(path, cancel), self.watcher.power_budget, cancel)

        self._log_path = path
        self.job.start(read, self._show_replay, self._fail)
        self.back_button.show()
        self._refresh()

    def close_log(self) -> None:
        self.job.cancel_and_forget()
        self._show_replay(None)

    def export(self) -> None:
        """What the charts span, at the finest step that is kept."""
        watcher, bounds_s, replay = self.watcher, self.span.bounds(self._now_s), self.replay
        inputs = [self._log_path] if replay else []
        path = dialogs.file_to_save(self, "Export the readings", Path("readings.csv"), inputs)
        if not path:
            return
        recent = (replay.recording.trace if replay else watcher.history.trace).between(*bounds_s)
        is_all_here = replay or (len(recent) and recent.times_s[0] < bounds_s[0] + 2)

        def write(_: threading.Event) -> None:
            stored = None if is_all_here else full_trace(watcher.path, watcher.machine, *bounds_s)
            is_longer = stored and (not len(recent) or stored.times_s[0] < recent.times_s[0] - 1)
            write_text(path, as_csv(stored if stored and is_longer else recent))

        BackgroundJob(self).start(write, lambda _: None, partial(dialogs.complain, self))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self._draw()

    @property
    def _now_s(self) -> float:
        sample = self.replay.last if self.replay else self.watcher.sample
        return sample.unix_time_s if sample else time.time()

    def _laid_out(self) -> QBoxLayout:
        logs = {"Open a CSV log…": self.choose_log, "Simulated example": self.open_example}
        heading = row(self.back_button, menu_button("Logs", logs), button("Export…", self.export))
        heading.insertWidget(0, self.verdict, stretch=1)
        readings = column(self.cards, self.span_bar, spacing=6)
        readings.addWidget(self.charts, stretch=1)
        return column(heading, row(scrolling(readings), self.side), spacing=10, margin=16)

    def _connect(self) -> None:
        self._machines.picked.connect(self._change_machine)
        self._watchers.sampled.connect(self._take_sample)
        self._watchers.events_changed.connect(self._show_events)
        self._watchers.failed.connect(partial(dialogs.complain, self))
        self.cards.picked.connect(self.charts.pick)
        self.cards.find_wanted.connect(self._find_card)
        self.side.remedy_chosen.connect(self._carry_out)
        self.side.time_chosen.connect(lambda at_s: self._move(0.5, TimeSpan(300, at_s)))
        self.span_bar.length_chosen.connect(
            lambda s: self.show_span(replace(self.span, length_s=s))
        )
        self.span_bar.present_wanted.connect(lambda: self.show_span(TimeSpan(self.span.length_s)))
        for signal in (self.span_bar.moved, self.charts.dragged):
            signal.connect(lambda share: self._move(share, self.span))
        self.charts.zoomed.connect(
            lambda factor, at_s: self.show_span(self.span.zoomed(factor, at_s, self._now_s))
        )

    def _find_card(self, subject: str) -> None:
        show_card_finder(self, subject, None if self.replay else self.watcher.machine)

    def _move(self, share: float, span: TimeSpan) -> None:
        self.show_span(span.moved(share, self._now_s))

    def _change_machine(self) -> None:
        self.watcher.forget_reading()
        self.watcher = self._watchers.of(self._machines.current)
        self.close_log()

    def _take_sample(self, host: str, sample: Sample) -> None:
        if host != self.watcher.machine:
            return
        for event in sample.events:
            if event.finding.id == WENT_DOWN and not self.replay:
                self._carry_out(event.finding.remedies[0])
        if self.isVisible() and not self.window().isMinimized() and not self.replay:
            self._refresh()
            # A long span is drawn again only once it has moved by a point.
            due_s = min(self.span.length_s / MOST_POINTS, _LONGEST_REDRAW_S)
            if self.span.end_s is None and abs(sample.unix_time_s - self._drawn_at_s) >= due_s:
                self._draw()

    def _carry_out(self, remedy: Remedy) -> None:
        if isinstance(remedy, LastMinute):
            self.show_span(TimeSpan(65, remedy.unix_time_s + 5))
        else:
            self.remedy_chosen.emit(remedy)

    def _show_replay(self, replay: Replay | None) -> None:
        self.replay = replay
        self.back_button.setVisible(bool(replay))
        times_s = replay.recording.trace.times_s if replay else None
        self.show_span(
            TimeSpan() if times_s is None else TimeSpan(max(float(times_s[-1] - times_s[0]), 20))
        )
        self._show_events()
        self._refresh()

    def _fail(self, failure: RigproofError) -> None:
        self._show_replay(self.replay)
        if not isinstance(failure, CancelledError):
            dialogs.complain(self, failure)

    def _show_events(self) -> None:
        self.side.show_events(self.replay.events if self.replay else list(self.watcher.events))

    def _refresh(self) -> None:
        replay, power_budget = self.replay, self.watcher.power_budget
        sample = replay.with_every_finding if replay else self.watcher.sample or _NOTHING_YET
        if self.job.is_running:
            self.verdict.show_verdict(Severity.NOTE, "Reading the log…")
        elif replay:
            self.verdict.show_verdict(
                replay.severity, replay.headline, replay.summary(power_budget)
            )
        else:
            detail = wording.summary(sample, power_budget) or wording.host_in_words(sample.host)
            self.verdict.show_verdict(*wording.health(sample), detail)
        self.cards.show_sample(sample)
        self.side.show_sample(sample, None if replay else self.watcher.machine)

    def _draw(self) -> None:
        start_s, end_s = self.span.bounds(self._now_s)
        self._drawn_at_s = end_s
        show = partial(self.charts.show_trace, span=self.span, end_s=end_s, is_live=not self.replay)
        if self.replay:
            self.watcher.forget_reading()
            show(self.replay.recording.trace)
        else:
            self.watcher.read(start_s, end_s, show)
