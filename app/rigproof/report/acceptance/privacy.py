"""A run as it may be handed to a stranger."""

import re
from collections.abc import Callable, Iterator, Sequence

from rigproof.bench.run import Run
from rigproof.bench.suite import NETWORK
from rigproof.core.findings import Finding
from rigproof.machine.model.snapshot import Machine
from rigproof.report.forum_summary import without_identifiers


def anonymiser(run: Run) -> Callable[[str], str]:
    """Takes serial numbers, UUIDs, hosts, addresses and folders out of a text."""
    machine = run.accepted_machine or Machine()
    names = sorted(filter(None, _own_names(run)), key=len, reverse=True)
    return lambda words: without_identifiers(_without(names, words), machine)


def anonymised(run: Run) -> Run:
    """Subjects stay, since they tie findings to cards. No report shows them."""
    cards = tuple(card.replace(uuid=None, serial=None) for card in run.cards)
    return _reworded(run, anonymiser(run)).replace(host="", cards=cards)


def without_serials(run: Run) -> Run:
    """For its owner's terminal, where a fix is of no use without its host and folders."""
    gpus = run.accepted_machine.gpus if run.accepted_machine else ()
    names = [name for card in run.cards for name in (card.serial, card.uuid) if name]
    names += [name for gpu in gpus for name in (gpu.serial, gpu.uuid) if name and name.strip("0")]
    return _reworded(run, lambda words: _without(names, words))


def _without(names: Sequence[str], words: str) -> str:
    for name in names:
        words = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "…", words)
    return words


def _reworded(run: Run, anonymous: Callable[[str], str]) -> Run:
    def reworded(finding: Finding) -> Finding:
        words = {key: anonymous(getattr(finding, key)) for key in ("title", "message", "fix")}
        return finding.model_copy(
            update=words | {"evidence": tuple(map(anonymous, finding.evidence))}
        )

    results = (
        each.model_copy(update={"label": anonymous(each.label), "detail": anonymous(each.detail)})
        for each in run.results
    )
    return run.replace(findings=tuple(map(reworded, run.findings)), results=tuple(results))


def _own_names(run: Run) -> Iterator[str | None]:
    yield from (run.host, run.host.rpartition("@")[2])
    for card in run.cards:
        yield from (card.serial, card.uuid)
    for result in run.results:
        if result.test == NETWORK.key:
            # Its two ends are recorded only here.
            yield from (name for name in result.label.split(" and ") if " " not in name)
