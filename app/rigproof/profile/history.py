"""Every profile that was made. Profiles and benchmark runs share one numbering."""

from sqlite3 import Connection
from typing import NamedTuple

from pydantic import ValidationError

from rigproof.core.errors import InputError
from rigproof.core.storage.checksums import checksum
from rigproof.core.storage.history_file import history_path, next_run_number, transaction
from rigproof.core.storage.history_repair import Row, Tell, intact_rows, with_history
from rigproof.profile.result import JobProfile


class ProfileEntry(NamedTuple):
    id: int
    unix_time_s: float
    program: str
    headline: str


def save(profile: JobProfile, tell: Tell | None = None) -> int:
    """Gives its number. One that has a number replaces its earlier self."""
    # An argument may be bytes that are not text, which JSON cannot hold.
    command = [word.encode(errors="replace").decode() for word in profile.command]
    text = profile.replace(command=command).model_dump_json(exclude_none=True)

    def write(database: Connection) -> int:
        with transaction(database) as sql:
            number = profile.id or next_run_number(sql)
            row = (number, profile.program, float(profile.unix_time_s), profile.headline, text)
            statement = "INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?, ?, ?)"
            sql.execute(statement, [*row, checksum(*row)])
            return number

    return with_history(history_path(), write, tell)


def entries(tell: Tell | None = None) -> list[ProfileEntry]:
    """The latest first."""

    def read(sql: Connection) -> list[ProfileEntry]:
        rows = map(_sound, sql.execute("SELECT * FROM profiles ORDER BY id DESC"))
        return [ProfileEntry(row[0], row[2], row[1], row[3]) for row in rows]

    return with_history(history_path(), read, tell)


def find(number: int, tell: Tell | None = None) -> JobProfile | None:
    """None where the number is a benchmark run's, or nothing's."""

    def read(sql: Connection) -> Row | None:
        row = sql.execute("SELECT * FROM profiles WHERE id = ?", [number]).fetchone()
        return _sound(row) if row else None

    if not (row := with_history(history_path(), read, tell)):
        return None
    try:
        return JobProfile.model_validate_json(row[4]).replace(id=number)
    except ValidationError:
        raise InputError(f"Profile {number} is from a newer Rigproof.") from None


def load(number: int, tell: Tell | None = None) -> JobProfile:
    if not (profile := find(number, tell)):
        raise InputError(f"There is no profile {number}. rigproof runs lists them.")
    return profile


def _sound(row: Row) -> Row:
    return intact_rows("profiles", [row])[0]
