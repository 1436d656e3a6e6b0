"""Problems by cause, told as fully as the room on the page allows."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from rigproof.core.findings import Finding, Severity, problems, tally
from rigproof.report.printed.blocks import Block, Callout, Mark, Remark

# These say what a fault costs in training, which is what a customer asks first.
_COSTS = ("bench.slow-allreduce", "bench.slow-nccl")


class _Urgency(IntEnum):
    COST = 0
    MESSAGE = 1
    FIX = 2
    EFFECT = 3


class _Sentence(NamedTuple):
    urgency: _Urgency
    # Which problem, and which of its findings.
    problem: int
    finding: int


class ProblemList(NamedTuple):
    blocks: list[Block]
    is_whole: bool


def problem_list(
    findings: Sequence[Finding], fits: Callable[[list[Block]], bool], where_more: str
) -> ProblemList:
    """Titles come first, then the sentences in order of urgency, for as long as the list `fits`."""
    causes = sorted(problems(findings), key=_rank)
    sentences = sorted(_sentences(causes))

    def blocks(count: int, told: set[_Sentence], *, is_whole: bool = False) -> list[Block]:
        shown: list[Block] = [_callout(at, cause, told) for at, cause in enumerate(causes[:count])]
        left_out = tally(finding for cause in causes[count:] for finding in cause)
        more = f"Also {left_out}. {where_more}" if left_out else where_more
        return shown if is_whole else [*shown, Remark(more)]

    if fits(whole := blocks(len(causes), set(sentences), is_whole=True)):
        return ProblemList(whole, is_whole=True)
    count, told = 0, set[_Sentence]()
    # A cost comes with its problem, even where that leaves no room for a lesser one.
    while count < len(causes):
        costs = {s for s in sentences if s.problem == count and s.urgency is _Urgency.COST}
        fitting = (each for each in (told | costs, told) if fits(blocks(count + 1, each)))
        if (more := next(fitting, None)) is None:
            break
        count, told = count + 1, more
    for sentence in (each for each in sentences if each.problem < count):
        if fits(blocks(count, told | {sentence})):
            told.add(sentence)
    return ProblemList(blocks(count, told), is_whole=False)


def _rank(cause: Sequence[Finding]) -> tuple[int, bool]:
    """Among equals, what is wrong with a part comes before advice on the whole machine."""
    lead = cause[0]
    return list(Severity).index(lead.severity), lead.area == "host" or not lead.subjects


def _sentences(causes: Sequence[Sequence[Finding]]) -> Iterator[_Sentence]:
    for at, cause in enumerate(causes):
        yield _Sentence(_Urgency.FIX, at, 0)
        for place, finding in enumerate(cause):
            yield _Sentence(_urgency(place, finding), at, place)


def _urgency(place: int, finding: Finding) -> _Urgency:
    if finding.id in _COSTS:
        return _Urgency.COST
    return _Urgency.EFFECT if place else _Urgency.MESSAGE


def _callout(at: int, cause: Sequence[Finding], told: set[_Sentence]) -> Callout:
    """An effect that there is no room to tell is still named."""
    lead, lines, named = cause[0], [], []
    for place, finding in enumerate(cause):
        urgency = _urgency(place, finding)
        if _Sentence(urgency, at, place) in told:
            lead_in = "Cost:" if urgency is _Urgency.COST else "Same cause:"
            lines.append((lead_in if place else "", finding.message))
        elif place:
            named.append(finding.title)
    if named:
        lines.append(("Same cause:", f"{'; '.join(dict.fromkeys(named))}."))
    if lead.fix and _Sentence(_Urgency.FIX, at, 0) in told:
        lines.append(("Fix:", lead.fix))
    return Callout(Mark.of(lead.severity), f"{lead.severity.capitalize()}: {lead.title}", lines)
