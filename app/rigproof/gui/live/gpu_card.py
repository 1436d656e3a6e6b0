"""One GPU's present readings, each against its own limit. It is painted whole, which is cheap."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QPushButton, QSizePolicy

from rigproof.core.findings import Severity
from rigproof.gui.theme import colours
from rigproof.gui.widgets.basics import as_tooltip
from rigproof.gui.widgets.jargon import explanations
from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.hardware.throttling import FAULTS, throttle_state
from rigproof.live.wording import gpu_state, readings_in_words, vram_temperature

_HEAD_HEIGHT, _ROW_HEIGHT = 42, 22
# Each meter's short name, its reading, the limit that it is drawn against, and its share of a row.
METERS = {
    "Load": ("Load", "load_percent", None, 0.08),
    "VRAM": ("VRAM", "memory_used_gib", "memory_total_gib", 0.115),
    "Temperature": ("Temp", "temperature_c", "slowdown_temperature_c", 0.10),
    "Power": ("Power", "power_w", "power_limit_w", 0.11),
    "Fan": ("Fan", "fan_percent", None, 0.08),
    "Clock": ("Clock", "clock_mhz", "max_clock_mhz", 0.095),
}
NAME_SHARE = 0.18
_FIND_WIDTH, _FIND_HEIGHT = 34, 18
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class GpuCard(QAbstractButton):
    """Pressing it picks its curves out in the charts."""

    def __init__(self, gpu: GpuDetail, meters_across: int | None) -> None:
        """With no `meters_across`, it is a row of a table."""
        super().__init__()
        self.setCheckable(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._across, self._is_row = meters_across or 1, not meters_across
        meters_px = _ROW_HEIGHT * len(METERS) // self._across
        self.setFixedHeight(_ROW_HEIGHT if self._is_row else _HEAD_HEIGHT + meters_px + 4)
        self.gpu, self.state = gpu, ""
        self.readings: dict[str, str] = {}
        self.severity: Severity | None = None
        self.find_button = QPushButton("Find", self)
        self.find_button.setToolTip("Find this card in the machine")
        self.find_button.setAccessibleName(f"Find {gpu.label}")
        self.find_button.setProperty("role", "quiet")
        self.find_button.setStyleSheet("font-size: 11px; padding: 0")
        self.find_button.setFixedSize(_FIND_WIDTH, _FIND_HEIGHT)

    def show_reading(self, gpu: GpuDetail, severity: Severity | None) -> None:
        """`severity` is that of its worst alert."""
        readings = readings_in_words(gpu)
        vram = f"VRAM {degrees}" if (degrees := vram_temperature(gpu)) else ""
        parts = [readings["Link"], vram, gpu_state(gpu)]
        if vram and throttle_state(gpu) in FAULTS:
            parts.reverse()  # There is no room for all three, and the end is cut off.
        state = " · ".join(dict.fromkeys(filter(None, parts)))
        if (readings, state, severity) == (self.readings, self.state, self.severity):
            return
        self.gpu, self.readings, self.state, self.severity = gpu, readings, state, severity
        self.setAccessibleName(f"{gpu.label}, {gpu.model}")
        self.setAccessibleDescription(", ".join([state, *map(" ".join, readings.items())]))
        about = " · ".join(filter(None, (gpu.name, gpu.bus_id, state)))
        self.setToolTip(as_tooltip(about) + explanations(state))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.find_button.move(self.width() - _FIND_WIDTH - 4, 2 if self._is_row else 5)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, width = colours(), self.width()
        is_alarm = self.severity in (Severity.ERROR, Severity.WARNING)
        edge = palette.severity(self.severity) if is_alarm else palette.border
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(palette.accent if self.hasFocus() or self.isChecked() else edge))
            painter.setBrush(QColor(palette.tint(palette.accent, 0.1 if self.isChecked() else 0)))
            radius = 4 if self._is_row else 8
            painter.drawRoundedRect(
                QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius
            )
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            title = f"{self.gpu.label} · {self.gpu.short_model}"
            state = (f"⚠ {self.state}", edge) if is_alarm else (self.state, palette.muted)
            if self._is_row:
                self._paint_row(painter, title, state)
                return
            painter.fillRect(10, 10, 4, 26, QColor(palette.gpu(self.gpu.index)))
            heading = QRectF(20, 6, width - 26 - _FIND_WIDTH, 17)
            _write(painter, heading, title, palette.text, 13, is_bold=True)
            _write(painter, QRectF(20, 23, width - 26, 15), *state)
            # Of two, the readings on the right are the longer ones.
            edges = (0, 0.45, 1) if self._across == 2 else [n / self._across for n in range(7)]
            for place, name in enumerate(METERS):
                down, across = divmod(place, self._across)
                left, right = (edge * (width - 10) for edge in edges[across : across + 2])
                cell = QRectF(left + 10, _HEAD_HEIGHT + _ROW_HEIGHT * down, right - left - 10, 18)
                self._paint_meter(painter, cell, name, METERS[name][0])

    def _paint_row(self, painter: QPainter, title: str, state: tuple[str, str]) -> None:
        palette, width = colours(), self.width()
        painter.fillRect(6, 5, 4, 12, QColor(palette.gpu(self.gpu.index)))
        left = NAME_SHARE * width
        _write(painter, QRectF(16, 0, left - 20, _ROW_HEIGHT), title, palette.text, is_bold=True)
        for name, (*_, share) in METERS.items():
            self._paint_meter(painter, QRectF(left, 2, share * width - 8, 17), name, "")
            left += share * width
        _write(painter, QRectF(left + 4, 0, width - left - 8 - _FIND_WIDTH, _ROW_HEIGHT), *state)

    def _paint_meter(self, painter: QPainter, cell: QRectF, name: str, label: str) -> None:
        palette, (_, reading, limit, _) = colours(), METERS[name]
        value, most = getattr(self.gpu, reading), getattr(self.gpu, limit) if limit else 100
        words = cell.adjusted(0, 0, 0, -3)
        text, colour = self.readings[name].replace(" / ", "/"), palette.text
        taken = _write(
            painter, words, text, palette.muted if value is None else colour, side=_RIGHT
        )
        _write(painter, words.adjusted(0, 0, -taken - 2, 0), label, palette.muted, 10)
        bar = QRectF(cell.left(), cell.bottom() - 2, cell.width(), 2)
        painter.fillRect(bar, QColor(palette.sunken))
        if value and most:
            bar.setWidth(cell.width() * min(value / most, 1))
            painter.fillRect(bar, QColor(palette.gpu(self.gpu.index)))


def _write(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str,
    size_px: int = 11,
    *,
    is_bold: bool = False,
    side: Qt.AlignmentFlag = _LEFT,
) -> int:
    """Gives the width that it took."""
    if not text:
        return 0
    font = QFont(painter.font())
    if font.pixelSize() != size_px or font.bold() != is_bold:
        font.setPixelSize(size_px)
        font.setBold(is_bold)
        painter.setFont(font)
    painter.setPen(QColor(colour))
    metrics = painter.fontMetrics()
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()))
    painter.drawText(area, side, shown)
    return metrics.horizontalAdvance(shown)
