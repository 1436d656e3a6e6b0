"""A line of the timeline as the history holds it."""

import json
from sqlite3 import Connection

from rigproof.core.findings import Finding
from rigproof.core.storage.checksums import checksum

# Two watchers see the same thing within this of each other.
SAME_EVENT_S = 15


def add_event(
    sql: Connection, machine: str, unix_time_s: float, finding: Finding, *, is_over: bool = False
) -> None:
    key = " ".join([finding.id, finding.severity, *finding.subjects, str(is_over)])
    # The format has no place for a title in the event, and two with other titles differ.
    told = finding.model_dump(mode="json", exclude={"title", "cause", "tune"})
    text = json.dumps({"unix_time_s": unix_time_s, "finding": told, "is_over": is_over})
    row = (machine, float(unix_time_s), f"{key}\n{finding.title}", text)
    sql.execute(
        "INSERT INTO events SELECT ?1, ?2, ?3, ?4, ?5 WHERE NOT EXISTS (SELECT 1 FROM events "
        "WHERE machine = ?1 AND time BETWEEN ?2 - ?6 AND ?2 + ?6 AND what = ?3)",
        [*row, checksum(*row), SAME_EVENT_S],
    )
