"""Reaching what a tab or the window offers, from a widget that belongs to none in particular."""

from typing import Any

from PySide6.QtCore import QObject


def offered_above(widget: QObject, name: str) -> Any:
    """That attribute of the nearest widget around it that has one, or None."""
    owner: QObject | None = widget
    while owner and not hasattr(owner, name):
        owner = owner.parent()
    return getattr(owner, name, None)
