"""Prometheus gives readings. Whatever has to run on a machine needs SSH."""

from PySide6.QtWidgets import QWidget

from rigproof.gui import dialogs
from rigproof.gui.machines.machines import Machines


def is_only_in_prometheus(machines: Machines, host: str) -> bool:
    return host in machines.reported and host not in machines.hosts


def may_run_on(parent: QWidget, machines: Machines, host: str, what: str) -> bool:
    """Offers to add a machine that only Prometheus has, since its name there may not be ssh's."""
    if not is_only_in_prometheus(machines, host):
        return True
    question = (
        f"{what} needs SSH, and {host} is known only from Prometheus. Add it as an SSH machine "
        "under that name, and go on?"
    )
    if is_agreed := dialogs.confirmed(parent, question):
        machines.add(host)
    return is_agreed
