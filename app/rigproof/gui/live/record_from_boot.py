"""How to switch on the service that records while no window is open."""

import shlex
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from rigproof.core.processes.programs import own_command
from rigproof.gui.widgets.basics import STRETCH, Label, button, column, row
from rigproof.live.service_unit import NAME, STATE_FOLDER, USER

_PACKAGED_UNIT = Path(f"/usr/lib/systemd/system/{NAME}.service")
_SWITCH_ON = f"sudo systemctl enable --now {NAME}"


class RecordFromBoot(QDialog):
    """It only shows the commands, since they need root and may be for another machine."""

    def __init__(self, parent: QWidget, host: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Record from boot")
        self.setFixedWidth(900)
        self.finished.connect(self.deleteLater)
        purpose = (
            f"A systemd service can watch {host or 'this machine'} from boot, with nobody logged "
            "in. Its alerts, readings and jobs then show here. Run these in a terminal"
            f"{f' on {host}' if host else ''}."
        )
        layout = column(Label(purpose, wrap=True), spacing=10, margin=16)
        for title, commands in _steps(host).items():
            layout.addLayout(_step(title, commands))
        more = (
            "To send alerts or serve metrics too, add --notify FILE or --metrics PORT to --systemd."
        )
        layout.addLayout(row(Label(more, "muted"), STRETCH, button("Close", self.accept)))
        self.setLayout(layout)


def _steps(host: str) -> dict[str, list[str]]:
    program = "rigproof" if host else shlex.join(own_command())
    by_hand = [
        f"{program} watch --systemd | sudo tee /etc/systemd/system/{NAME}.service",
        f"id {USER} || sudo useradd --system --user-group --home-dir {STATE_FOLDER} "
        f"--shell /usr/sbin/nologin {USER}",
        "sudo systemctl daemon-reload",
        _SWITCH_ON,
    ]
    if host:
        first = {"1. If it has the .deb": [_SWITCH_ON], "Otherwise": by_hand}
    else:
        first = {"1. Switch it on": [_SWITCH_ON] if _PACKAGED_UNIT.exists() else by_hand}
    reading = "2. Let yourself read its history, which holds command lines, and log in again"
    return first | {reading: [f'sudo usermod -aG {USER} "$USER"']}


def _step(title: str, commands: list[str]) -> QLayout:
    text = "\n".join(commands)
    copy = button("Copy", lambda: QGuiApplication.clipboard().setText(text), "quiet")
    copy.setAccessibleName(f"Copy the commands: {title}")
    heading = row(Label(title, "strong"), STRETCH, copy)
    return column(heading, Label(text, "evidence", wrap=True), spacing=2)
