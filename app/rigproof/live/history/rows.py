"""Stored readings: every second for a day, then each minute's least, mean and most for 90 days.

A row holds all of one moment's readings as 32-bit floats, which is what lets a month open at once.
This is all that recording needs. It does without NumPy, which would add 12 MB to the service.
"""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from pydantic import ValidationError

from rigproof.core.processes.ssh import THIS_MACHINE
from rigproof.core.storage.checksums import checksum
from rigproof.core.storage.database import DatabaseError
from rigproof.core.storage.float32 import FLOAT_BYTES, packed_floats, unpacked_floats
from rigproof.core.storage.history_events import add_event
from rigproof.core.storage.history_repair import Row, SpoiltRowsError, intact_rows
from rigproof.live.history.columns import ColumnLayout, joined_layout
from rigproof.live.sample import Event

DAY_S = 86_400
KEPT_S = {"seconds": DAY_S, "minutes": 90 * DAY_S}
STEP_S = {"seconds": 1, "minutes": 60}
# The mean, and for a minute the least and the most.
BLOCKS = {"seconds": 1, "minutes": 3}
_ROWS_AT_ONCE = 3000
_LAYOUT = itemgetter(2)
# The processor's own NaN, as from 0 / 0. On x86 its sign differs from that of `math.nan`.
_MEAN_OF_NONE = 0 * math.inf


class PackedRows(NamedTuple):
    layout: ColumnLayout
    times_s: Sequence[float]
    readings: Sequence[bytes]


class RowStore:
    """One machine's part of an open history. `Store` adds reading it as arrays."""

    def __init__(self, connection: sqlite3.Connection, machine: str = THIS_MACHINE) -> None:
        self._sql, self._machine = connection, machine

    def add_rows(self, table: str, packed: PackedRows) -> None:
        """A second that is already there is replaced, so two watchers leave no double rows."""
        layout = self._layout_id(packed.layout.model_dump_json())
        timed = zip(packed.times_s, packed.readings, strict=True)
        rows = ((self._machine, int(time_s), layout, readings) for time_s, readings in timed)
        self._sql.executemany(
            f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?, ?)",
            ((*row, checksum(*row)) for row in rows),
        )

    def add_events(self, events: Iterable[Event]) -> None:
        for each in events:
            add_event(
                self._sql, self._machine, each.unix_time_s, each.finding, is_over=each.is_over
            )

    def roll_up(self, minute_s: float) -> None:
        """Sums up the minute that this time is in, and drops what has grown too old."""
        start_s = minute_s // 60 * 60
        layout, seconds = self.seconds(start_s, start_s + 59)
        if seconds:
            by_column = map(_mean_least_most, zip(*seconds, strict=True))
            readings = packed_floats(chain.from_iterable(zip(*by_column, strict=True)))
            self.add_rows("minutes", PackedRows(layout, [start_s], [readings]))
        self.prune(start_s)

    def prune(self, now_s: float) -> None:
        for table, kept_s in KEPT_S.items():
            # A clock that jumps years ahead must not empty it, so age is by rows as well.
            self._sql.execute(
                f"DELETE FROM {table} WHERE machine = ? AND time < ? "
                f"AND rowid <= (SELECT max(rowid) FROM {table}) - ?",
                [self._machine, now_s - kept_s, kept_s // STEP_S[table]],
            )
        self._sql.execute(
            "DELETE FROM events WHERE machine = ?1 "
            "AND time < (SELECT min(time) FROM minutes WHERE machine = ?1) - ?2",
            [self._machine, DAY_S],
        )

    def seconds(self, start_s: float, end_s: float) -> tuple[ColumnLayout, list[Sequence[float]]]:
        """Of a short span, oldest first, in one layout that has every GPU of it."""
        pieces = list(self.pieces("seconds", start_s, end_s))
        layout, by_time = joined_layout(piece.layout for piece in pieces), {}
        for piece in pieces:
            sources = None if piece.layout == layout else layout.columns_in(piece.layout)
            for time_s, readings in zip(piece.times_s, piece.readings, strict=True):
                row = unpacked_floats(readings)
                if sources is not None:
                    columns = layout.columns.values()
                    row = [row[sources[n]] if n in sources else math.nan for n in columns]
                by_time[time_s] = row
        return layout, [by_time[time_s] for time_s in sorted(by_time)]

    def pieces(self, table: str, start_s: float, end_s: float) -> Iterator[PackedRows]:
        """A few thousand rows at a time, and of those the rows of each layout together."""
        rows = self._sql.execute(
            f"SELECT * FROM {table} WHERE machine = ? AND time BETWEEN ? AND ? ORDER BY time",
            [self._machine, start_s, end_s],
        )
        while batch := rows.fetchmany(_ROWS_AT_ONCE):
            for layout, alike in groupby(sorted(intact_rows(table, batch), key=_LAYOUT), _LAYOUT):
                yield self._piece_of(layout, list(alike), table)

    def _piece_of(self, layout_id: int, rows: Sequence[Row], table: str) -> PackedRows:
        layout = self._layout(layout_id)

        def is_spoilt(its_table: str, row: Row) -> bool:
            if its_table not in BLOCKS or row[2] != layout_id:
                return False
            return len(row[3]) != BLOCKS[its_table] * len(layout.columns) * FLOAT_BYTES

        if any(is_spoilt(table, row) for row in rows):
            raise SpoiltRowsError("The history's readings are damaged.", is_spoilt)
        return PackedRows(layout, [row[1] for row in rows], [row[3] for row in rows])

    def _layout_id(self, text: str) -> int:
        # A damaged index could name another machine's.
        query = "SELECT id FROM layouts NOT INDEXED WHERE layout = ?"
        if found := self._sql.execute(query, [text]).fetchone():
            return int(found[0])
        number = self._sql.execute("INSERT INTO layouts (layout) VALUES (?)", [text]).lastrowid
        seal = [checksum(number, text), number]
        self._sql.execute("UPDATE layouts SET checksum = ? WHERE id = ?", seal)
        return number or 0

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


def _mean_least_most(column: Sequence[float]) -> tuple[float, float, float]:
    """What `Trace.thinned` gives for a step."""
    known = finite = column
    if not math.isfinite(sum(column)):
        known = [number for number in column if not math.isnan(number)]
        finite = list(filter(math.isfinite, known))
    mean = sum(finite) / len(finite) if finite else _MEAN_OF_NONE
    return mean, min(known, default=math.nan), max(known, default=math.nan)
