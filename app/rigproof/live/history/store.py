"""Stored readings: every second for a day, then each minute's least, mean and most for 90 days.

A row holds all of one moment's readings as 32-bit floats, which is what lets a month open at once.
"""

import math
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from rigproof.core.processes.ssh import THIS_MACHINE
from rigproof.core.storage.checksums import checksum
from rigproof.core.storage.database import DamagedDatabaseError, DatabaseError, check_pages
from rigproof.core.storage.history_events import add_event
from rigproof.core.storage.history_repair import (
    Row,
    SpoiltRowsError,
    Tell,
    intact_rows,
    with_history,
)
from rigproof.live.history.columns import ColumnLayout
from rigproof.live.history.trace import Trace, joined
from rigproof.live.sample import Event

DAY_S = 86_400
KEPT_S = {"seconds": DAY_S, "minutes": 90 * DAY_S}
_STEP_S = {"seconds": 1, "minutes": 60}
_FLOAT = np.dtype("<f4")
_MOST_EVENTS = 500
# A chart of more than this is drawn from minutes.
_LONGEST_IN_SECONDS_S = 6 * 3600
_ROWS_AT_ONCE = 3000
# The mean, and for a minute the least and the most.
_BLOCKS = {"seconds": 1, "minutes": 3}
_LAYOUT = itemgetter(2)


class Store:
    """One machine's part of an open history."""

    def __init__(self, connection: sqlite3.Connection, machine: str = THIS_MACHINE) -> None:
        self._sql, self._machine = connection, machine

    def add(self, trace: Trace) -> None:
        """A second that is already there is replaced, so two watchers leave no double rows."""
        table = "seconds" if trace.low is None else "minutes"
        layout = self._layout_id(trace.layout.model_dump_json())
        parts = [rows for rows in (trace.mean, trace.low, trace.high) if rows is not None]
        readings = zip(trace.times_s.tolist(), np.hstack(parts).astype(_FLOAT), strict=True)
        rows = ((self._machine, int(time_s), layout, row.tobytes()) for time_s, row in readings)
        self._sql.executemany(
            f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?, ?)",
            ((*row, checksum(*row)) for row in rows),
        )

    def _layout_id(self, text: str) -> int:
        # A damaged index could name another machine's.
        query = "SELECT id FROM layouts NOT INDEXED WHERE layout = ?"
        if found := self._sql.execute(query, [text]).fetchone():
            return int(found[0])
        number = self._sql.execute("INSERT INTO layouts (layout) VALUES (?)", [text]).lastrowid
        seal = [checksum(number, text), number]
        self._sql.execute("UPDATE layouts SET checksum = ? WHERE id = ?", seal)
        return number or 0

    def roll_up(self, minute_s: float) -> None:
        """Sums up the minute that this time is in, and drops what has grown too old."""
        start_s = minute_s // 60 * 60
        if len(seconds := self.read("seconds", start_s, start_s + 59)):
            self.add(seconds.thinned(60))
        self.prune(start_s)

    def prune(self, now_s: float) -> None:
        for table, kept_s in KEPT_S.items():
            # A clock that jumps years ahead must not empty it, so age is by rows as well.
            self._sql.execute(
                f"DELETE FROM {table} WHERE machine = ? AND time < ? "
                f"AND rowid <= (SELECT max(rowid) FROM {table}) - ?",
                [self._machine, now_s - kept_s, kept_s // _STEP_S[table]],
            )
        self._sql.execute(
            "DELETE FROM events WHERE machine = ?1 "
            "AND time < (SELECT min(time) FROM minutes WHERE machine = ?1) - ?2",
            [self._machine, DAY_S],
        )

    def read(self, table: str, start_s: float, end_s: float, step_s: float = 0) -> Trace:
        """With `step_s`, thinned piece by piece, so that a month is never all in RAM."""
        rows = self._sql.execute(
            f"SELECT * FROM {table} WHERE machine = ? AND time BETWEEN ? AND ? ORDER BY time",
            [self._machine, start_s, end_s],
        )
        pieces = []
        while batch := rows.fetchmany(_ROWS_AT_ONCE):
            for layout, alike in groupby(sorted(intact_rows(table, batch), key=_LAYOUT), _LAYOUT):
                piece = self._trace_of(layout, list(alike), table)
                pieces.append(piece.thinned(step_s) if step_s else piece)
        return joined(pieces).thinned(step_s) if step_s else joined(pieces)

    def best_table(self, start_s: float, end_s: float, longest_s: float) -> str:
        """Seconds, if the span is short enough and minutes do not reach further back into it."""
        first = "SELECT min(time) FROM {} WHERE machine = ? AND time BETWEEN ? AND ?"
        second_s, minute_s = (
            self._sql.execute(first.format(table), [self._machine, start_s, end_s]).fetchone()[0]
            for table in KEPT_S
        )
        if not all(isinstance(each, int | None) for each in (second_s, minute_s)):
            raise DamagedDatabaseError("The history's times are damaged.")
        has_all = second_s is not None and (minute_s is None or minute_s >= second_s - 60)
        return "seconds" if has_all and end_s - second_s <= longest_s else "minutes"

    def minutes_recorded(self, start_s: float, end_s: float) -> set[int]:
        """Their numbers since 1970. The latest has only seconds so far."""
        query = "SELECT DISTINCT time / 60 FROM {} WHERE machine = ? AND time BETWEEN ? AND ?"
        spans = {"minutes": start_s, "seconds": max(start_s, end_s - 120)}
        found = (
            self._sql.execute(query.format(t), [self._machine, spans[t], end_s]) for t in spans
        )
        return {minute for rows in found for [minute] in rows}

    def chart(self, start_s: float, end_s: float, points: int) -> tuple[Trace, float]:
        """About that many rows, from whichever table suits the span, and the step between them."""
        table = self.best_table(start_s, end_s, _LONGEST_IN_SECONDS_S)
        finest_s = _STEP_S[table]
        step_s = max((end_s - start_s) // points // finest_s, 1) * finest_s
        return self.read(table, start_s, end_s, step_s if step_s > finest_s else 0), step_s

    def in_full(self, start_s: float, end_s: float) -> tuple[Trace, float]:
        """At the finest step that is still kept for all of the span, and that step."""
        check_pages(self._sql)
        table = self.best_table(start_s, end_s, DAY_S + 3600)
        return self.read(table, start_s, end_s), _STEP_S[table]

    def add_events(self, events: Iterable[Event]) -> None:
        for each in events:
            add_event(
                self._sql, self._machine, each.unix_time_s, each.finding, is_over=each.is_over
            )

    def events(
        self, start_s: float = 0, end_s: float = math.inf, most: int = _MOST_EVENTS
    ) -> list[Event]:
        """The latest, oldest first, but for any that only a newer release can read."""
        rows = self._sql.execute(
            "SELECT * FROM events WHERE machine = ? AND time BETWEEN ? AND ? "
            "ORDER BY time DESC LIMIT ?",
            [self._machine, start_s, end_s, most],
        ).fetchall()
        if any(_is_spoilt_event("events", row) for row in intact_rows("events", rows)):
            raise SpoiltRowsError("The history's events are damaged.", _is_spoilt_event)
        return list(filter(None, map(_event_of, reversed(rows))))

    def _trace_of(self, layout_id: int, rows: Sequence[Row], table: str) -> Trace:
        layout = self._layout(layout_id)

        def is_spoilt(its_table: str, row: Row) -> bool:
            if its_table not in _BLOCKS or row[2] != layout_id:
                return False
            return len(row[3]) != _BLOCKS[its_table] * len(layout.columns) * _FLOAT.itemsize

        if any(is_spoilt(table, row) for row in rows):
            raise SpoiltRowsError("The history's readings are damaged.", is_spoilt)
        numbers = np.frombuffer(b"".join(row[3] for row in rows), _FLOAT)
        blocks = numbers.reshape(len(rows), _BLOCKS[table], len(layout.columns)).swapaxes(0, 1)
        return Trace(layout, np.array([row[1] for row in rows], np.float64), *blocks)

    def _layout(self, number: int) -> ColumnLayout:
        rows = self._sql.execute("SELECT * FROM layouts WHERE id = ?", [number]).fetchall()
        for _, text, its_checksum in intact_rows("layouts", rows):
            with suppress(ValidationError):
                return ColumnLayout.model_validate_json(text)
            if its_checksum is not None:
                raise DatabaseError("These readings were stored by a newer Rigproof.")
        raise SpoiltRowsError(
            "The history's readings are damaged.",
            lambda table, row: table == "layouts" and row[0] == number,
        )


def _event_of(row: Row) -> Event | None:
    _, time_s, what, text, _ = row
    with suppress(ValidationError):
        event = Event.model_validate_json(text)
        if event.unix_time_s == time_s:
            return event.replace(finding=event.finding.replace(title=what.partition("\n")[2]))
    return None


def _is_spoilt_event(table: str, row: Row) -> bool:
    """One without a checksum is from an earlier release, so it must be readable."""
    return table == "events" and row[-1] is None and not _event_of(row)


def chart_trace(path: Path, machine: str, start_s: float, end_s: float, points: int) -> Trace:
    """Of one file. `MachineHistory` reads all that a machine has."""
    return with_history(path, lambda sql: Store(sql, machine).chart(start_s, end_s, points))[0]


def full_trace(
    path: Path, machine: str, start_s: float, end_s: float, tell: Tell | None = None
) -> Trace:
    return with_history(path, lambda sql: Store(sql, machine).in_full(start_s, end_s), tell)[0]
