"""A GPU's state as a small square. Each has a shape, so that colour is never the only sign."""

from functools import cache

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QWidget

from rigproof.fleet.overview.gpu_cells import GpuState
from rigproof.gui.theme import colours
from rigproof.gui.widgets.basics import Label, row
from rigproof.report.drawings.palette import Palette

MARK_PX, STEP_PX = 15, 17


def gpu_mark(state: GpuState, widget: QWidget) -> QPixmap:
    return _drawn(state, colours(), widget.devicePixelRatioF())


@cache
def _drawn(state: GpuState, palette: Palette, scale: float) -> QPixmap:
    """Free is an empty box and busy a full one. Faulty is crossed, and unknown has a question."""
    edge, fill = {
        GpuState.FREE: (palette.good, palette.tint(palette.good, 0.12)),
        GpuState.BUSY: (palette.tint(palette.accent, 0.6),) * 2,
        GpuState.FAULTY: (palette.error,) * 2,
        GpuState.UNKNOWN: (palette.sunken,) * 2,
    }[state]
    picture = QPixmap(round(MARK_PX * scale), round(MARK_PX * scale))
    picture.setDevicePixelRatio(scale)
    picture.fill(Qt.GlobalColor.transparent)
    box = QRectF(1, 1, MARK_PX - 2, MARK_PX - 2)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(edge), 1.6))
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(box, 2.5, 2.5)
        if state is GpuState.FAULTY:
            cross = box.adjusted(3.5, 3.5, -3.5, -3.5)
            painter.setPen(QPen(QColor(palette.panel), 1.8, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(QLineF(cross.topLeft(), cross.bottomRight()))
            painter.drawLine(QLineF(cross.topRight(), cross.bottomLeft()))
        elif state is GpuState.UNKNOWN:
            font = QFont(painter.font())
            font.setPixelSize(11)
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(QColor(palette.unknown))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "?")
    return picture


class _GpuMark(QWidget):
    def __init__(self, state: GpuState) -> None:
        super().__init__()
        self._state = state
        self.setFixedSize(MARK_PX, MARK_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, gpu_mark(self._state, self))


def legend() -> QHBoxLayout:
    keys = (row(_GpuMark(state), Label(state, "muted"), spacing=4) for state in GpuState)
    return row(*keys, spacing=12)
