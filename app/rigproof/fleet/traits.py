"""What machines are compared by: their cards, driver, links and network."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rigproof.live.sample import Sample
from rigproof.machine.analysis.examination import Examination


class MachineTraits(NamedTuple):
    """Each is empty where it is not known."""

    # Its commonest model of card. Machines of one family are taken to be meant alike.
    family: str = ""
    cards: str = ""
    driver: str = ""
    links: str = ""
    network: str = ""
    mtu: str = ""


def checked_traits(exam: Examination) -> MachineTraits:
    ports = (port for port in exam.host.ports or () if port.is_up and port.mtu)
    fastest = max(ports, key=lambda port: port.speed_gbit_s or 0, default=None)
    return MachineTraits(
        family=_commonest(card.model for card in exam.compute_cards),
        cards=_tallied(card.model for card in exam.cards),
        driver=exam.machine.driver.version or "",
        links=_tallied(str(card.link) for card in exam.cards if card.link),
        network=f"{fastest.speed_gbit_s:g} Gbit/s" if fastest and fastest.speed_gbit_s else "",
        mtu=str(fastest.mtu) if fastest else "",
    )


def sampled_traits(sample: Sample | None) -> MachineTraits:
    """An idle card slows its link, so a sample says nothing of links."""
    if sample is None or sample.outage:
        return MachineTraits()
    is_named = all(gpu.name for gpu in sample.gpus)
    models = [gpu.short_model for gpu in sample.gpus] if is_named else []
    return MachineTraits(_commonest(models), _tallied(models), sample.driver.version or "")


def _commonest(models: Iterable[str]) -> str:
    return next((model for model, _ in Counter(models).most_common(1)), "")


def _tallied(things: Iterable[str]) -> str:
    return ", ".join(f"{count} × {thing}" for thing, count in sorted(Counter(things).items()))
