"""Alerts sent to ntfy, Slack, mail and the rest of Apprise's services."""

from rigproof.live.outputs.notifications.notifier import DeliveryOutcome, Notifier
from rigproof.live.outputs.notifications.urls import notification_urls, saved_urls_path

__all__ = ["DeliveryOutcome", "Notifier", "notification_urls", "saved_urls_path"]
