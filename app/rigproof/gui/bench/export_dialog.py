"""Whom the report is for, and the form in which it is saved."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from rigproof.bench.run import Run
from rigproof.gui import dialogs
from rigproof.gui.background import BackgroundJob
from rigproof.gui.bench.pdf import PAPERS, save_pdf, usual_paper
from rigproof.gui.settings import Settings
from rigproof.gui.widgets.basics import STRETCH, Label, button, column, form, row
from rigproof.gui.widgets.choice import Choice
from rigproof.report import document
from rigproof.report.acceptance.layout import plain_printout, run_printout
from rigproof.report.acceptance.particulars import LONGEST_NAME, Particulars
from rigproof.report.bench import as_shown, bench_document, comparison_document

_FORMATS = {"PDF": ".pdf", "Web page (HTML)": ".html", "Markdown": ".md"}


class ReportSettings(Settings):
    """The customer and the machine are not kept: the next report is for another."""

    def recalled(self, key: str) -> str:
        return str(self._file.value(f"report/{key}", ""))

    def keep(self, key: str, words: str) -> None:
        self._file.setValue(f"report/{key}", words)


class ExportDialog(QDialog):
    """Of one run, or of two that are compared, the earlier first."""

    def __init__(self, parent: QWidget, *runs: Run) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export the report")
        self.setMinimumWidth(460)
        self.finished.connect(self.deleteLater)
        self._runs, self._job, settings = runs, BackgroundJob(self), ReportSettings()
        self.customer, self.technician, self.machine_name = (
            QLineEdit(maxLength=LONGEST_NAME, placeholderText=hint)
            for hint in ("Optional", "Optional", "Optional: a name or an order number")
        )
        self.technician.setText(settings.recalled("technician"))
        self.identifiers = QCheckBox("Show serial numbers, UUIDs and the host's name")
        self.format = Choice("Format", _FORMATS)
        self.paper = Choice("Paper", {name: name for name in PAPERS})
        paper = settings.recalled("paper")
        self.paper.set_value(paper if paper in PAPERS else usual_paper())
        self.problem = Label(role="error", wrap=True)
        self.problem.hide()
        self.save_button = button("Save…", self._save, "primary")
        self.save_button.setDefault(True)
        names = {
            "Customer": self.customer,
            "Technician": self.technician,
            "Machine": self.machine_name,
        }
        fields = form((names if len(runs) == 1 else {}) | {"Format": self.format})
        fields.addRow(Label("Paper"), self.paper)
        self.format.currentIndexChanged.connect(
            lambda: fields.setRowVisible(self.paper, self.format.value() == ".pdf")
        )
        buttons = row(STRETCH, button("Cancel", self.reject), self.save_button)
        self.setLayout(column(fields, self.identifiers, self.problem, STRETCH, buttons, margin=16))

    def _save(self) -> None:
        particulars = Particulars(
            customer=self.customer.text(),
            technician=self.technician.text(),
            machine_name=self.machine_name.text(),
            with_identifiers=self.identifiers.isChecked(),
        )
        runs, paper = self._runs, self.paper.value()
        name = "acceptance" if len(runs) == 1 and runs[0].is_acceptance else "benchmarks"
        if path := dialogs.file_to_save(self, "Export", Path(name + self.format.value())):
            settings = ReportSettings()
            settings.keep("technician", particulars.technician)
            settings.keep("paper", paper)
            self.save_button.setEnabled(False)
            self._job.start(
                lambda _: _export(runs, particulars, path, paper),
                lambda _: self.accept(),
                self._fail,
            )

    def _fail(self, failure: Exception) -> None:
        self.problem.show_if_any(str(failure))
        self.save_button.setEnabled(True)


def _export(runs: tuple[Run, ...], particulars: Particulars, path: Path, paper: str) -> None:
    is_pdf = path.suffix.lower() == ".pdf"
    if len(runs) > 1:
        compared = comparison_document(*(as_shown(run, particulars) for run in runs))
        if is_pdf:
            save_pdf(plain_printout(compared), path, paper)
        else:
            document.save(compared, path)
    elif is_pdf:
        save_pdf(run_printout(runs[0], particulars), path, paper)
    else:
        document.save(bench_document(runs[0], particulars), path)
