"""A card for each GPU: side by side for a few, and as the rows of a table for many."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from rigproof.core.findings import worst_severity
from rigproof.gui.live.gpu_card import METERS, NAME_SHARE, GpuCard
from rigproof.gui.widgets.basics import Label, clear, frame, grid, row
from rigproof.live.sample import Sample

# By how many cards stand side by side. More than these are rows.
_METERS_ACROSS = {1: 6, 2: 3, 3: 2, 4: 2}


class GpuCards(QWidget):
    # A GPU's number, or None.
    picked = Signal(object)
    # A GPU, as findings name it.
    find_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[GpuCard] = []
        self._grid = grid(down_px=1)
        self.setLayout(self._grid)
        self.hide()

    def show_sample(self, sample: Sample) -> None:
        if [card.gpu.index for card in self.cards] != [gpu.index for gpu in sample.gpus]:
            self._lay_out(sample)
        for card, gpu in zip(self.cards, sample.gpus, strict=True):
            about = (f for f in sample.findings if (gpu.bus_id or gpu.label) in f.subjects)
            card.show_reading(gpu, worst_severity(about))

    def _lay_out(self, sample: Sample) -> None:
        clear(self._grid)
        are_rows = len(sample.gpus) > max(_METERS_ACROSS)
        self.cards = [GpuCard(gpu, _METERS_ACROSS.get(len(sample.gpus))) for gpu in sample.gpus]
        if are_rows:
            self._grid.addWidget(_headings(), 0, 0)
        for place, card in enumerate(self.cards):
            card.clicked.connect(partial(self._pick, card))
            card.find_button.clicked.connect(partial(self._find, card))
            self._grid.addWidget(card, *((place + 1, 0) if are_rows else (0, place)))
        columns = 1 if are_rows else len(self.cards)
        for each in range(max(_METERS_ACROSS)):
            self._grid.setColumnStretch(each, each < columns)
        self.setVisible(bool(self.cards))
        self.picked.emit(None)

    def _find(self, card: GpuCard, *_: object) -> None:
        self.find_wanted.emit(card.gpu.bus_id or card.gpu.label)

    def _pick(self, chosen: GpuCard, *_: object) -> None:
        for card in self.cards:
            card.setChecked(card is chosen and chosen.isChecked())
        self.picked.emit(chosen.gpu.index if chosen.isChecked() else None)


def _headings() -> QWidget:
    shares = {"": NAME_SHARE} | {name: share for name, (*_, share) in METERS.items()}
    layout = row(spacing=0)
    for title, share in (shares | {"Link and limit": 1 - sum(shares.values())}).items():
        label = Label(title, "caption")
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        label.setContentsMargins(4, 0, 8, 0)
        if title in METERS:
            label.setAlignment(Qt.AlignmentFlag.AlignRight)
        layout.addWidget(label, stretch=round(1000 * share))
    return frame(layout, role="")
