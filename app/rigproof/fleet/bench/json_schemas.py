"""The JSON of `rigproof bench --slurm` and `--machines`."""

from rigproof.bench.json_schemas import RUN, WHEREABOUTS
from rigproof.core.json_mapping import JsonObject, Schema
from rigproof.fleet.bench.fleet_run import FleetRun
from rigproof.fleet.bench.judging import MachineVerdict
from rigproof.fleet.bench.ranking import RankedCard, TwinComparison

MACHINE_VERDICT = Schema(
    MachineVerdict, "host=machine.host standing=word reason run=machine.run", run=RUN
)
TWIN_COMPARISON = Schema(
    TwinComparison,
    "metric=result.metric value=result.value unit=result.unit median twins is_outlier",
)


def _figures(ranked: RankedCard) -> JsonObject:
    return {metric: result.value for metric, result in ranked.card.outcome.results.items()}


def _comparisons(ranked: RankedCard) -> list[JsonObject]:
    return TWIN_COMPARISON.write_each(ranked.comparisons.values())


RANKED_CARD = Schema(
    RankedCard,
    """host=card.host card=card.outcome.card rank ranked_by share_of_median
    power_limit_w=card.gpu.power_limit_w figures comparisons""",
    card=WHEREABOUTS,
    figures=_figures,
    comparisons=_comparisons,
)
FLEET_RUN = Schema(
    FleetRun,
    "verdict=headline unix_time_s accepted=is_accepted cancelled machines=verdicts cards outliers",
    machines=MACHINE_VERDICT,
    cards=RANKED_CARD,
    outliers=RANKED_CARD,
)
