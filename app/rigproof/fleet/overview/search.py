"""Finding rows by name, range, user, model, finding or the state of their GPUs."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from rigproof.core.errors import InputError
from rigproof.fleet.host_ranges import expanded
from rigproof.fleet.overview.gpu_cells import GpuState
from rigproof.fleet.overview.rows import MachineRow


def matching(rows: Iterable[MachineRow], query: str) -> list[MachineRow]:
    """Those that match every word."""
    tests = [_test_for(word) for word in query.casefold().split()]
    return [row for row in rows if all(test(row) for test in tests)]


def _test_for(word: str) -> Callable[[MachineRow], bool]:
    if word in tuple(GpuState):
        state = GpuState(word)
        return lambda row: row.count(state) > 0 or (state is GpuState.UNKNOWN and not row.cells)
    if "[" in word or "," in word:
        with suppress(InputError):
            names = set(expanded(word))
            return lambda row: row.host.casefold() in names
    return lambda row: word in row.search_text
