"""Every saved machine's health, and what differs between them."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from rigproof.catalog.store import Catalog
from rigproof.core.errors import RigproofError
from rigproof.core.findings import Finding
from rigproof.fleet.differences import TRAITS
from rigproof.fleet.survey import health_of, surveyed, traits_of
from rigproof.gui import dialogs
from rigproof.gui.background import BackgroundJob
from rigproof.gui.find_card import show_card_finder
from rigproof.gui.live.watchers import Watchers
from rigproof.gui.machines.copying import offer_to_copy
from rigproof.gui.machines.machines import Machines
from rigproof.gui.widgets.basics import STRETCH, Label, button, column, row, scrolling
from rigproof.gui.widgets.findings import FindingList
from rigproof.gui.widgets.severity_icon import severity_icon
from rigproof.machine.diagnosis import Diagnosis
from rigproof.report.overview import overview_document

_HINT = (
    "Rigproof uses your own ssh, with its config and keys, and stores only the name. Check and "
    "Live need nothing installed on the other machine."
)


class Overview(QDialog):
    def __init__(self, parent: QWidget, machines: Machines, watchers: Watchers) -> None:
        super().__init__(parent)
        self.setWindowTitle("Machines")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1080, 600)
        self._machines, self._watchers = machines, watchers
        self._survey: dict[str, Diagnosis | RigproofError] = {}
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.name = QLineEdit(placeholderText="name, or user@name")
        self.name.setAccessibleName("Machine to add")
        self.name.returnPressed.connect(self._add)
        self.table, self.findings = self._table(), FindingList()
        self._row_buttons = (
            button("Pick", self._pick),
            button("Copy Rigproof there…", lambda: offer_to_copy(self, self._host)),
            button("Forget", lambda: machines.forget(self._host)),
        )
        layout = column(Label(_HINT, "muted", wrap=True), margin=16)
        layout.addLayout(row(self.name, button("Add", self._add, "primary")))
        layout.addWidget(self.table, stretch=1)
        layout.addWidget(scrolling(column(self.findings, STRETCH)), stretch=1)
        layout.addLayout(row(*self._row_buttons, STRETCH, button("Close", self.reject)))
        self.setLayout(layout)
        machines.listed.connect(self._list)
        machines.failed.connect(self._complain)
        watchers.sampled.connect(self._show_health)
        self._list()

    def find_card_of(self, finding: Finding, subject: str) -> None:
        """A machine's finding names that machine first."""
        host = finding.subjects[0]
        found = self._survey.get(host)
        show_card_finder(self, subject, host, found if isinstance(found, Diagnosis) else None)

    def done(self, result: int) -> None:
        for job in self.findChildren(BackgroundJob):
            job.cancel_and_forget()
        super().done(result)

    @property
    def _host(self) -> str:
        return self.table.selectedItems()[0].text(0)

    def _table(self) -> QTreeWidget:
        table = QTreeWidget()
        table.setAccessibleName("Machines")
        table.setRootIsDecorated(False)
        table.setIconSize(QSize(14, 14))
        table.setHeaderLabels(["Machine", "Health", *TRAITS])
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.itemSelectionChanged.connect(self._show_state)
        table.itemActivated.connect(self._pick)
        return table

    def _add(self) -> None:
        if host := self.name.text().strip():
            self._machines.add(host)

    def _pick(self) -> None:
        self._machines.pick(self._host)
        self.accept()

    def _complain(self, failure: RigproofError) -> None:
        dialogs.complain(self, failure)

    def _list(self) -> None:
        self.name.clear()
        for host in self.rows.keys() - self._machines.hosts:
            self.table.invisibleRootItem().removeChild(self.rows.pop(host))
            self._survey.pop(host, None)
        for host in (each for each in self._machines.hosts if each not in self.rows):
            self.rows[host] = QTreeWidgetItem(self.table, [host])
            self._show_health(host)
            take = partial(self._take, host)
            BackgroundJob(self).start(partial(surveyed, host, Catalog()), take, take)
        self._show_state()

    def _show_health(self, host: str) -> None:
        if item := self.rows.get(host):
            severity, headline = health_of(self._watchers.of(host).sample, self._survey.get(host))
            item.setIcon(1, severity_icon(severity))
            item.setText(1, headline)

    def _take(self, host: str, found: Diagnosis | RigproofError) -> None:
        if item := self.rows.get(host):
            self._survey[host] = found
            for place, words in enumerate(traits_of(found).values(), 2):
                item.setText(place, words)
            self._show_health(host)
            self._show_state()

    def _show_state(self) -> None:
        for each in self._row_buttons:
            each.setEnabled(bool(self.table.selectedItems()))
        read = (each for each in self._survey.values() if isinstance(each, Diagnosis))
        gpus = {card.subject for each in read for card in each.exam.cards}
        self.findings.show_findings(overview_document(self._survey).findings, gpus)
