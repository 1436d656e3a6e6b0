"""The buttons that choose how much time the charts show, and which."""

import time
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from rigproof.gui.live.charts.span import SPANS_S, TimeSpan
from rigproof.gui.widgets.basics import STRETCH, ShortLabel, button, row


class SpanBar(QWidget):
    length_chosen = Signal(float)
    # By a share of the span.
    moved = Signal(float)
    present_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._lengths = {
            length_s: button(title, partial(self.length_chosen.emit, length_s), "quiet")
            for title, length_s in SPANS_S.items()
        }
        self._later = button("Later", partial(self.moved.emit, 0.5), "quiet")
        self._present = button("Now", self.present_wanted.emit, "quiet")
        self.caption = ShortLabel(role="caption")
        earlier = button("Earlier", partial(self.moved.emit, -0.5), "quiet")
        for each in self._lengths.values():
            each.setCheckable(True)
        buttons = (*self._lengths.values(), earlier, self._later, self._present)
        self.setLayout(row(*buttons, STRETCH, self.caption, spacing=2))

    def show_span(self, span: TimeSpan, *, is_live: bool) -> None:
        for length_s, each in self._lengths.items():
            each.setChecked(length_s == span.length_s)
        for each in (self._later, self._present):
            each.setEnabled(span.end_s is not None)
        self._present.setText("Now" if is_live else "End")
        hint = "Drag to move, Ctrl+wheel to zoom."
        until = time.strftime("Until %d %b %Y, %H:%M:%S", time.localtime(span.end_s))
        self.caption.setText(until if span.end_s else hint)
