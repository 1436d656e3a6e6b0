"""Every run that was made."""

from sqlite3 import Connection
from typing import NamedTuple

from pydantic import ValidationError

from rigproof._released.old_runs import upgraded
from rigproof.bench.run import Run
from rigproof.core.errors import InputError
from rigproof.core.storage.checksums import checksum
from rigproof.core.storage.history_file import history_path, next_run_number, transaction
from rigproof.core.storage.history_repair import (
    Row,
    SpoiltRowsError,
    Tell,
    intact_rows,
    with_history,
)


class RunEntry(NamedTuple):
    id: int
    unix_time_s: float
    machine: str
    headline: str


def save(run: Run, tell: Tell | None = None) -> int:
    """Gives its number. One that has a number replaces its earlier self."""
    row = (run.host, float(run.unix_time_s), run.headline, run.model_dump_json(exclude_none=True))

    def write(database: Connection) -> int:
        with transaction(database) as sql:
            statement = "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)"
            number = run.id or next_run_number(sql)
            sql.execute(statement, [number, *row, checksum(*row)])
            return number

    return with_history(history_path(), write, tell)


def entries(tell: Tell | None = None) -> list[RunEntry]:
    """The latest first."""

    def read(sql: Connection) -> list[RunEntry]:
        found = []
        for row in sql.execute("SELECT * FROM runs ORDER BY id DESC"):
            number, machine, time_s, headline, *_ = _sound(row)
            found.append(RunEntry(number, time_s, machine, headline))
        return found

    return with_history(history_path(), read, tell)


def load(number: int, tell: Tell | None = None) -> Run:
    def read(sql: Connection) -> Row | None:
        row = sql.execute("SELECT * FROM runs WHERE id = ?", [number]).fetchone()
        return _sound(row) if row else None

    if not (row := with_history(history_path(), read, tell)):
        raise InputError(f"There is no run {number}. rigproof runs lists them.")
    if not (run := _run_in(row)):
        raise InputError(f"Run {number} is from a newer Rigproof.")
    return run.replace(id=number)


def _sound(row: Row) -> Row:
    intact_rows("runs", [row])
    if _is_spoilt("runs", row):
        raise SpoiltRowsError(f"Run {row[0]} is damaged.", _is_spoilt)
    return row


def _is_spoilt(table: str, row: Row) -> bool:
    """One without a checksum is from an earlier release, so it must be readable."""
    if table != "runs" or row[-1] is not None:
        return False
    run = _run_in(row)
    return not run or (run.host, run.unix_time_s) != row[1:3]


def _run_in(row: Row) -> Run | None:
    try:
        return upgraded(Run.model_validate_json(row[4]))
    except ValidationError:
        return None
