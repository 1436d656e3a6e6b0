"""Which physical card a GPU is: what is printed on it, and where it sits."""

from rigproof.core.model import Frozen
from rigproof.machine.analysis.cards import Card
from rigproof.machine.diagnosis import Diagnosis


class Whereabouts(Frozen):
    # As findings name it.
    subject: str
    index: int
    model: str
    uuid: str | None = None
    serial: str | None = None
    vbios: str | None = None
    # Such as "Gen4 x16".
    link: str | None = None
    # As it is printed on the board.
    slot: str | None = None


def whereabouts_of(card: Card, diagnosis: Diagnosis) -> Whereabouts:
    gpu = card.gpu
    return Whereabouts(
        subject=card.subject,
        index=gpu.index,
        model=gpu.short_model,
        uuid=gpu.uuid,
        serial=gpu.serial,
        link=str(card.link) if card.link else None,
    )
