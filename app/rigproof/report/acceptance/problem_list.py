"""Problems by cause, told as fully as the room on the page allows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from rigproof.core.findings import Finding, Severity, problems, tally
from rigproof.report.printed.blocks import Block, Callout, Remark, VerdictMark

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
    # Those of every problem that has more to it than was told.
    untold: list[Finding]


def problem_list(
    findings: Sequence[Finding],
    fits: Callable[[list[Block]], bool] = lambda _: True,
    where_more: str = "",
    *,
    with_effects: bool = True,
) -> ProblemList:
    """Titles come first, then the sentences in order of urgency, for as long as the list `fits`.

    Without `with_effects`, the other findings of a cause are only named, but for its cost.
    """
    causes = sorted(problems(findings), key=_rank)
    every = set(_sentences(causes))
    wanted = {each for each in every if with_effects or each.urgency is not _Urgency.EFFECT}

    def listing(count: int, told: set[_Sentence]) -> ProblemList:
        blocks: list[Block] = [_callout(at, cause, told) for at, cause in enumerate(causes[:count])]
        cut = sorted({sentence.problem for sentence in every - told})
        if left_out := tally(finding for cause in causes[count:] for finding in cause):
            blocks.append(Remark(f"Also {left_out}. {where_more}"))
        elif cut:
            blocks.append(Remark(where_more))
        return ProblemList(blocks, [finding for at in cut for finding in causes[at]])

    if fits((whole := listing(len(causes), wanted)).blocks):
        return whole
    count, told = 0, set[_Sentence]()
    # A cost comes with its problem, even where that leaves no room for a lesser one.
    while count < len(causes):
        costs = {s for s in wanted if s.problem == count and s.urgency is _Urgency.COST}
        fitting = (each for each in (told | costs, told) if fits(listing(count + 1, each).blocks))
        if (more := next(fitting, None)) is None:
            break
        count, told = count + 1, more
    for sentence in sorted(each for each in wanted if each.problem < count):
        if fits(listing(count, told | {sentence}).blocks):
            told.add(sentence)
    return listing(count, told)


def _rank(cause: Sequence[Finding]) -> tuple[int, bool]:
    """Among equals, what is wrong with a part comes before advice on the whole machine."""
    lead = cause[0]
    return list(Severity).index(lead.severity), lead.area == "host" or not lead.subjects


def _sentences(causes: Sequence[Sequence[Finding]]) -> Iterator[_Sentence]:
    for at, cause in enumerate(causes):
        if cause[0].fix:
            yield _Sentence(_Urgency.FIX, at, 0)
        yield from (_Sentence(_urgency(place, each), at, place) for place, each in enumerate(cause))


def _urgency(place: int, finding: Finding) -> _Urgency:
    if finding.id in _COSTS:
        return _Urgency.COST
    return _Urgency.EFFECT if place else _Urgency.MESSAGE


def _callout(at: int, cause: Sequence[Finding], told: Collection[_Sentence]) -> Callout:
    """An effect that is not told is still named, once for each kind."""
    lead, lines, effects = cause[0], [], []
    named: dict[str, list[str]] = {}
    for place, finding in enumerate(cause):
        urgency = _urgency(place, finding)
        if _Sentence(urgency, at, place) not in told:
            if finding.title != lead.title:
                named.setdefault(finding.id, []).append(finding.title)
        elif urgency is _Urgency.EFFECT:
            effects.append(("Same cause:", finding.message))
        else:
            lines.append(("Cost:" if place else "", finding.message))
    if _Sentence(_Urgency.FIX, at, 0) in told:
        lines.append(("Fix:", lead.fix))
    if named:
        kinds = (f"{one} (and {len(more)} more)" if more else one for one, *more in named.values())
        lines.append(("Same cause:", f"{'; '.join(kinds)}."))
    title = f"{lead.severity.capitalize()}: {lead.title}"
    return Callout(VerdictMark.of(lead.severity), title, [*lines, *effects])
