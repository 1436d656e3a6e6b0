"""The view's life: from taking the terminal to giving it back."""

from collections.abc import Iterable
from contextlib import suppress

from rigproof.cli import output
from rigproof.cli.watch_screen import Screen
from rigproof.live.power_budget import PowerBudget
from rigproof.live.sample import Sample


def run_view(samples: Iterable[Sample], power_budget: PowerBudget | None, host: str | None) -> int:
    """Until the samples end or the user quits. The status is 1 if any had an error finding."""
    status, screen = 0, Screen(power_budget, is_quiet=False)
    with suppress(KeyboardInterrupt):
        for sample in samples:
            status |= output.exit_status(sample.findings)
            screen.show(sample)
    return status
