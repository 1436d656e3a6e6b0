"""History as CSV: a row for each GPU and moment, with the host's readings beside it."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime
from itertools import product

from rigproof.core.sheets import guarded
from rigproof.live.history.columns import HOST, JOB_CPU
from rigproof.live.history.trace import Trace
from rigproof.live.logs.columns import FACTS, HOST_PREFIX, IDENTITY

_ENDINGS = ("", "_min", "_max")
# Scripts may count columns, so a release's new ones come after all of the earlier ones.
_ADDED_IN_TURN = {"hardware_slowdown": 1, JOB_CPU: 2}


def as_csv(trace: Trace) -> str:
    """A minute's row has each reading's mean, and its least and most under `_min` and `_max`."""
    names = [name + _ENDINGS[block] for block, name in _columns(trace)]
    sheet = io.StringIO()
    sheet.write("\ufeff")  # This is what makes Excel read it as UTF-8.
    writer = csv.writer(sheet)
    writer.writerow(["time", *IDENTITY, *FACTS, *names])
    writer.writerows(_rows(trace))
    return sheet.getvalue()


def _columns(trace: Trace) -> list[tuple[int, str]]:
    """Each reading's name, after which of the mean, least and most it is."""
    layout, blocks = trace.layout, range(1 if trace.low is None else len(_ENDINGS))
    names = [*layout.gpu_readings, *(HOST_PREFIX + name for name in layout.host_readings)]
    return sorted(product(blocks, names), key=lambda column: _ADDED_IN_TURN.get(column[1], 0))


def _rows(trace: Trace) -> Iterator[list[str]]:
    layout = trace.layout
    blocks = [rows for rows in (trace.mean, trace.low, trace.high) if rows is not None]
    facts = [[_cell(getattr(gpu, name)) for name in (*IDENTITY, *FACTS)] for gpu in layout.gpus]
    of_host = {HOST_PREFIX + name: layout.columns[HOST, name] for name in layout.host_readings}
    wanted = _columns(trace)
    # Past the last column there is an empty one, for a machine with no GPU.
    picks = [
        [(part, layout.columns.get((place, name), of_host.get(name, -1))) for part, name in wanted]
        for place in range(len(facts) or 1)
    ]
    for moment, time_s in enumerate(trace.times_s.tolist()):
        when = datetime.fromtimestamp(time_s).astimezone().isoformat()
        cells = [[*map(_number, block[moment].tolist()), ""] for block in blocks]
        for known, columns in zip(facts or [[""] * len((*IDENTITY, *FACTS))], picks, strict=True):
            yield [when, *known, *(cells[part][column] for part, column in columns)]


def _number(number: float) -> str:
    return "" if number != number else f"{round(number, 3):.10g}"


def _cell(fact: object) -> str:
    return _number(fact) if isinstance(fact, float) else guarded("" if fact is None else str(fact))
