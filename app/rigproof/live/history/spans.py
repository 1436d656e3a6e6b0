"""Pairing each alert's beginning with its end."""

from collections.abc import Iterable
from typing import NamedTuple

from rigproof.core.findings import Finding
from rigproof.live.sample import Event


class AlertSpan(NamedTuple):
    # Its beginning, or its end if it began before these events.
    first: Event
    # None for what happened once, still goes on, or was not seen to begin.
    end_s: float | None = None


def alert_key(finding: Finding) -> tuple[str, tuple[str, ...]]:
    return finding.id, finding.subjects


def alert_spans(events: Iterable[Event]) -> list[AlertSpan]:
    """Both oldest first. An end belongs to the latest beginning."""
    spans: list[AlertSpan] = []
    begun: dict[object, int] = {}
    for event in events:
        key = alert_key(event.finding)
        if event.is_over and (place := begun.pop(key, None)) is not None:
            spans[place] = spans[place]._replace(end_s=event.unix_time_s)
            continue
        if not event.is_over:
            begun[key] = len(spans)
        spans.append(AlertSpan(event))
    return spans
