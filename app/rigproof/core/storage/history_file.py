"""The history database: its tables, and opening it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rigproof.core.files import os_reason
from rigproof.core.paths import data_dir
from rigproof.core.processes.ssh import is_host
from rigproof.core.storage.checksums import write_spare
from rigproof.core.storage.database import (
    DatabaseError,
    connect,
    explained_failures,
)
from rigproof.core.storage.migrations import Format
from rigproof.core.storage.privacy import keep_private

if TYPE_CHECKING:
    from sqlite_utils import Database

FORMAT = Format("history")

_FIRST_TABLES = (
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY, layout TEXT NOT NULL UNIQUE)",
    """CREATE TABLE seconds (machine TEXT NOT NULL, time INTEGER NOT NULL, layout INTEGER NOT NULL,
        readings BLOB NOT NULL, UNIQUE (machine, time))""",
    """CREATE TABLE minutes (machine TEXT NOT NULL, time INTEGER NOT NULL, layout INTEGER NOT NULL,
        readings BLOB NOT NULL, UNIQUE (machine, time))""",
    """CREATE TABLE events (machine TEXT NOT NULL, time REAL NOT NULL, what TEXT NOT NULL,
        event TEXT NOT NULL)""",
    "CREATE INDEX events_by_time ON events (machine, time)",
    """CREATE TABLE watches (id INTEGER PRIMARY KEY, machine TEXT NOT NULL, boot TEXT NOT NULL,
        pid INTEGER NOT NULL, process_start REAL NOT NULL, last_time REAL, state TEXT NOT NULL)""",
)


@FORMAT.migration
def watching(database: "Database") -> None:
    for statement in _FIRST_TABLES:
        database.execute(statement)


@FORMAT.migration
def benchmarks(database: "Database") -> None:
    database.execute(
        "CREATE TABLE runs (id INTEGER PRIMARY KEY, machine TEXT NOT NULL, time REAL NOT NULL, "
        "headline TEXT NOT NULL, run TEXT NOT NULL)"
    )


@FORMAT.migration
def machines(database: "Database") -> None:
    database.execute("CREATE TABLE machines (host TEXT PRIMARY KEY)")


@FORMAT.migration
def checksums(database: "Database") -> None:
    for table in ("layouts", "seconds", "minutes", "events", "runs"):
        database.execute(f"ALTER TABLE {table} ADD COLUMN checksum INTEGER")


@FORMAT.migration
def profiles(database: "Database") -> None:
    database.execute(
        "CREATE TABLE profiles (id INTEGER PRIMARY KEY, program TEXT NOT NULL, time REAL NOT NULL, "
        "headline TEXT NOT NULL, profile TEXT NOT NULL, checksum INTEGER NOT NULL)"
    )


@FORMAT.migration
def jobs(database: "Database") -> None:
    for statement in (
        """CREATE TABLE jobs (machine TEXT NOT NULL, job INTEGER NOT NULL, time INTEGER NOT NULL,
            facts TEXT NOT NULL, checksum INTEGER NOT NULL, UNIQUE (machine, job))""",
        """CREATE TABLE job_minutes (machine TEXT NOT NULL, time INTEGER NOT NULL,
            watched INTEGER NOT NULL, shares BLOB NOT NULL, checksum INTEGER NOT NULL,
            UNIQUE (machine, time))""",
        """CREATE TABLE xids (machine TEXT NOT NULL, time REAL NOT NULL, gpu INTEGER NOT NULL,
            xid INTEGER NOT NULL, jobs TEXT NOT NULL, checksum INTEGER NOT NULL)""",
        "CREATE INDEX xids_by_time ON xids (machine, time)",
        """CREATE TABLE fetches (machine TEXT PRIMARY KEY, first INTEGER NOT NULL,
            last INTEGER NOT NULL, checksum INTEGER NOT NULL)""",
    ):
        database.execute(statement)


def next_run_number(sql: sqlite3.Connection) -> int:
    """Within a transaction. A number names one benchmark run or one profile, never both."""
    query = "SELECT max(id) FROM runs UNION ALL SELECT max(id) FROM profiles"
    highest: int = max(number or 0 for [number] in sql.execute(query))
    return highest + 1


def machines_path(history: Path) -> Path:
    """The saved machines are in a file of their own as well, so that they outlast the history."""
    return history.with_name("machines.json")


def history_path() -> Path:
    return data_dir() / "history.sqlite"


def open_history(path: Path) -> sqlite3.Connection:
    """Readers and several writers can share it, and a commit survives a power cut."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        keep_private(path, machines_path(path))
    except OSError as failure:
        raise DatabaseError(f"Cannot use {path}: {os_reason(failure)}.") from None
    with explained_failures(path):
        database = connect(path)
        try:
            _prepare(database, path)
        except BaseException:
            database.close()
            raise
    return database


@contextmanager
def history_at(path: Path) -> Iterator[sqlite3.Connection]:
    """`history_repair.with_history` does the same, and mends any damage."""
    with closing(open_history(path)) as database, explained_failures(path):
        yield database


@contextmanager
def history_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """Of another user, in a folder that may not be written to. It is never migrated or mended."""
    # With no -wal file, nobody has it open and all is in the file. SQLite would try to make one.
    way = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    address = f"{path.absolute().as_uri()}?{way}"
    with explained_failures(path), closing(sqlite3.connect(address, uri=True)) as database:
        if not FORMAT.is_current(database):
            raise DatabaseError(f"{path} is kept by an older Rigproof. Restart its service.")
        yield database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield database


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    # In one transaction, lest another copy of the app migrate it between two questions.
    database.execute("BEGIN")
    with database:
        is_current = FORMAT.is_current(database)
        FORMAT.check_tables(database)
    if not is_current:
        with transaction(database):
            FORMAT.migrate(database)
            hosts = [
                host for [host] in database.execute("SELECT host FROM machines ORDER BY rowid")
            ]
            if hosts and all(map(is_host, hosts)) and not machines_path(path).exists():
                write_spare(machines_path(path), hosts)
    try:
        database.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as failure:
        # This one statement does not wait for a lock, and whoever holds it is doing the same.
        if failure.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
    database.execute("PRAGMA synchronous = FULL")
