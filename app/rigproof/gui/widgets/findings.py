"""Findings as a column of cards, one for each problem."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from rigproof.core.findings import Finding, problems
from rigproof.gui.widgets.basics import clear, column
from rigproof.gui.widgets.finding_card import FindingCard

_AT_ONCE, _NEXT_MS = 3, 20


class FindingList(QWidget):
    remedy_chosen = Signal(object)
    # A card that is picked, by mouse or keyboard, opens to show its evidence.
    picked = Signal(object)

    def __init__(self, *, is_pickable: bool = False) -> None:
        super().__init__()
        self.cards: list[FindingCard] = []
        self.findings: tuple[Finding, ...] = ()
        self._is_pickable = is_pickable
        self._column = column()
        self.setLayout(self._column)
        self.hide()

    def show_findings(
        self, findings: Sequence[Finding], gpus: Collection[str] | None = None
    ) -> None:
        """`gpus` are the subjects that are GPUs, where that is known."""
        if tuple(findings) == self.findings:
            return
        self.findings = tuple(findings)
        # An alert is reworded as its figures change, and what was opened stays open.
        opened = {_key(card) for card in self.cards if card.disclosure.isChecked()}
        clear(self._column)
        self.cards = [
            FindingCard(p, is_pickable=self._is_pickable, gpus=gpus) for p in problems(findings)
        ]
        for card in self.cards:
            card.disclosure.setChecked(_key(card) in opened)
            card.remedy_chosen.connect(self.remedy_chosen)
            card.picked.connect(partial(self.pick, card.finding))
            card.hide()
            self._column.addWidget(card)
        self._reveal_some()
        self.setVisible(bool(findings))

    def pick(self, finding: Finding | None) -> None:
        for card in self.cards:
            card.set_picked(finding in card.problem)
        self.picked.emit(finding)

    def _reveal_some(self) -> None:
        """Laying out many at once would be a pause that can be felt."""
        hidden = [card for card in self.cards if card.isHidden()]
        for card in hidden[:_AT_ONCE]:
            card.show()
        if hidden[_AT_ONCE:]:
            QTimer.singleShot(_NEXT_MS, self, self._reveal_some)


def _key(card: FindingCard) -> tuple[str, tuple[str, ...]]:
    return card.finding.id, card.finding.subjects
