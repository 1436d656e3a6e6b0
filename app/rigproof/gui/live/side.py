"""Beside the charts: the present alerts, who is using the GPUs, and the timeline."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from rigproof.core.findings import on_host
from rigproof.gui.widgets.basics import (
    STRETCH,
    Label,
    as_tooltip,
    button,
    column,
    frame,
    row,
    scrolling,
)
from rigproof.gui.widgets.findings import FindingList
from rigproof.gui.widgets.severity_icon import severity_icon
from rigproof.live import wording
from rigproof.live.alerts.host import WHY_SLOW, ProfileProcess
from rigproof.live.sample import Event, Sample

_WIDTH_PX = 330
_MOST_EVENTS, _MOST_PROCESSES = 300, 6
_TIME = _PID = Qt.ItemDataRole.UserRole


class Side(QWidget):
    time_chosen = Signal(float)
    remedy_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(_WIDTH_PX)
        self.findings = FindingList(is_pickable=True)
        self.processes = QTreeWidget()
        self.processes.setRootIsDecorated(False)
        self.processes.setHeaderLabels(wording.PROCESS_HEADER)
        header = self.processes.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.timeline = QListWidget()
        self.timeline.setMinimumHeight(90)
        self.timeline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.timeline.setIconSize(QSize(14, 14))
        self.timeline.setWordWrap(True)
        self.timeline.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.timeline.itemClicked, self.timeline.itemActivated):
            signal.connect(lambda item: self.time_chosen.emit(item.data(_TIME)))
        self._no_events = Label("No alert so far.", "muted")
        self.findings.remedy_chosen.connect(self.remedy_chosen)
        why_slow = button(WHY_SLOW, self._ask_why_slow, "quiet")
        why_slow.setToolTip("Profile the chosen process, without disturbing it")
        self._process_panel = _panel("Processes", self.processes, beside=why_slow)
        self._process_panel.hide()
        self._process_rows: dict[int, tuple[str, ...]] = {}
        # However many alerts there are, the processes and the timeline stay in sight.
        self._alerts = scrolling(column(self.findings))
        body = column(self._process_panel)
        body.insertWidget(0, self._alerts, stretch=100)
        body.addWidget(_panel("Timeline", self.timeline, self._no_events), stretch=1)
        self.setLayout(body)

    def show_sample(self, sample: Sample, host: str | None) -> None:
        """`host` is None for a log, whose machine is not at hand."""
        self.findings.show_findings(on_host(sample.findings, host))
        self._alerts.setVisible(bool(sample.findings))
        # Measured as if its scroll bar showed, or that bar would never go away.
        width_px = _WIDTH_PX - self._alerts.verticalScrollBar().sizeHint().width()
        self._alerts.setMaximumHeight(max(self.findings.heightForWidth(width_px), 0))
        if (rows := wording.process_rows_by_pid(sample)) != self._process_rows:
            self._show_processes(rows)

    @property
    def _chosen_pid(self) -> int | None:
        item = self.processes.currentItem()
        return item.data(0, _PID) if item else None

    def _ask_why_slow(self) -> None:
        self.remedy_chosen.emit(ProfileProcess(label=WHY_SLOW, pid=self._chosen_pid))

    def _show_processes(self, rows: dict[int, tuple[str, ...]]) -> None:
        """The largest is chosen, until the user chooses another."""
        chosen = self._chosen_pid if self._chosen_pid in rows else next(iter(rows), None)
        self._process_rows = rows
        self.processes.clear()
        for pid, cells in rows.items():
            item = QTreeWidgetItem(self.processes, list(cells))
            item.setData(0, _PID, pid)
            if pid == chosen:
                self.processes.setCurrentItem(item)
            item.setToolTip(1, as_tooltip(cells[1]))
        row_px = self.processes.sizeHintForRow(0)
        self.processes.setFixedHeight(row_px * min(len(rows), _MOST_PROCESSES) + 28)
        self._process_panel.setVisible(bool(rows))

    def show_events(self, events: Sequence[Event]) -> None:
        """They are given oldest first, and shown newest first."""
        self.timeline.clear()
        for event in reversed(events[-_MOST_EVENTS:]):
            when = time.strftime("%d %b %H:%M", time.localtime(event.unix_time_s))
            icon = severity_icon(None if event.is_over else event.finding.severity)
            item = QListWidgetItem(icon, f"{when}  {wording.event_in_words(event)}", self.timeline)
            item.setData(_TIME, event.unix_time_s)
            item.setToolTip(as_tooltip(event.finding.message))
        self._no_events.setVisible(not events)


def _panel(title: str, view: QWidget, *above: QWidget, beside: QWidget | None = None) -> QWidget:
    view.setAccessibleName(title)
    view.setProperty("role", "bare")
    heading = row(Label(title, "strong"), STRETCH, *([beside] if beside else []))
    layout = column(heading, *above, spacing=4, margin=10)
    layout.addWidget(view, stretch=1)
    return frame(layout)
