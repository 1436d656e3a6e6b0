"""Dialogs that say where machines come from."""
