"""The child process that keeps GPUs at full load until it is stopped, and says how fast they go."""

from collections.abc import Iterator
from contextlib import ExitStack

from pydantic import Field

from rigproof.bench.backends.base import DeviceError, UnavailableError
from rigproof.bench.expectations import Expectations
from rigproof.bench.gpu.burn_in.burn_loop import refuse_unwatched
from rigproof.bench.gpu.burn_in.burner import Burner, burn_for, tensor_rounds
from rigproof.bench.gpu.burn_in.safety_stop import Guard
from rigproof.bench.gpu.cards import open_cards
from rigproof.core.findings import Finding, Severity
from rigproof.core.model import Frozen

_MOST_BYTES = 2**30


class LoadRequest(Frozen):
    # Their bus ids.
    gpus: tuple[str, ...]


class Pulse(Frozen):
    # GFLOP/s and watts over the last second, by bus id.
    readings: dict[str, tuple[float, float]] = Field(default_factory=dict)
    # The load has stopped.
    alarms: tuple[Finding, ...] = ()


def failed(message: str) -> Pulse:
    alarm = Finding(
        id="tune.load-failed",
        severity=Severity.ERROR,
        title="The sweep's load failed",
        message=message,
    )
    return Pulse(alarms=[alarm])


def work(request_json: str) -> Iterator[Pulse]:
    try:
        yield from _pulses(LoadRequest.model_validate_json(request_json))
    except (DeviceError, UnavailableError) as failure:
        message = f"The cards could not be loaded: {str(failure).rstrip('.')}."
        yield failed(message)


def _pulses(request: LoadRequest) -> Iterator[Pulse]:
    with open_cards("cuda", Expectations()) as (every, _), ExitStack() as stack:
        cards = [card for card in every if card.subject in request.gpus]
        refuse_unwatched(cards)
        if not cards or any(card.is_busy for card in cards):
            raise UnavailableError(
                "another job is using one" if cards else "CUDA sees none of them"
            )
        burners = [Burner(stack, card.device, _MOST_BYTES, tensor_rounds(card)) for card in cards]
        guards, alarms = [Guard(card) for card in cards], list[Finding]()
        while not alarms:
            burn_for(burners, 1)
            readings = {}
            for card, burner, guard in zip(cards, burners, guards, strict=True):
                alarms += filter(None, [guard.alarm(now := card.sense())])
                if (gflops := burner.take_gflops()) and now.power_w:
                    readings[card.subject] = (gflops, now.power_w)
            yield Pulse(readings=readings, alarms=alarms)
