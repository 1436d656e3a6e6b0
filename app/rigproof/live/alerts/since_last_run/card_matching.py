"""Which of the cards that are here now is which of those that are remembered."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.live.sample import Sample
from rigproof.live.sources.remembered_cards import RememberedCard
from rigproof.machine.analysis.cards import Card
from rigproof.machine.model.driver import DriverState
from rigproof.machine.model.pci import NVIDIA

_NO_DRIVER = (DriverState.MISSING, DriverState.NOT_LOADED, DriverState.NO_GPUS, DriverState.FAILED)


class CardMatch(NamedTuple):
    same: list[tuple[RememberedCard, Card]]
    absent: list[RememberedCard]
    new: list[Card]


def matched(remembered: Sequence[RememberedCard], cards: Sequence[Card]) -> CardMatch:
    """By UUID. Radeons and sleeping cards give none, so then by address, and last by model."""
    match = CardMatch([], list(remembered), [c for c in cards if c.gpu.uuid or c.gpu.bus_id])
    tests: tuple[Callable[[RememberedCard, GpuDetail], bool], ...] = (
        lambda old, gpu: bool(old.uuid) and old.uuid == gpu.uuid,
        lambda old, gpu: _may_be(old, gpu) and bool(old.bus_id) and old.bus_id == gpu.bus_id,
        lambda old, gpu: _may_be(old, gpu) and bool(old.pci_id and gpu.pci_id),
    )
    for is_same in tests:
        for old in list(match.absent):
            if card := next((card for card in match.new if is_same(old, card.gpu)), None):
                match.absent.remove(old)
                match.new.remove(card)
                match.same.append((old, card))
    return match


def _may_be(old: RememberedCard, gpu: GpuDetail) -> bool:
    is_other_model = old.pci_id and gpu.pci_id and old.pci_id != gpu.pci_id
    return not (is_other_model or (old.uuid and gpu.uuid))


def successor(old: RememberedCard, match: CardMatch) -> Card | None:
    """The new card that has its place. One in another slot may be what has put it out of action."""
    in_its_slot = next((card for card in match.new if card.gpu.bus_id == old.bus_id), None)
    is_renumbered = any(was.bus_id != card.gpu.bus_id for was, card in match.same)
    are_slots_unknown = is_renumbered or not match.same
    if in_its_slot or not (are_slots_unknown and len(match.new) >= len(match.absent)):
        return in_its_slot
    taken = {other.bus_id for other in match.absent}
    return next((card for card in match.new if card.gpu.bus_id not in taken), None)


def would_be_listed(old: RememberedCard, sample: Sample, *, is_remote: bool) -> bool:
    """Whether its absence from this sample says anything of the card, and not of the driver."""
    if (old.pci_id or NVIDIA)[:4] != NVIDIA:
        return True
    driver = sample.driver
    if driver.state is DriverState.OK:
        # An old nvidia-smi names the GPU that it has lost, and then gives up on the others.
        return not (is_remote and any(gpu.is_lost for gpu in sample.gpus))
    if driver.state not in _NO_DRIVER or driver.cards_on_bus:
        return False
    # With no card at all, the kernel module will not load.
    return driver.cards_on_bus == 0 or driver.state is DriverState.NO_GPUS or bool(sample.gpus)
