"""NVIDIA's cards, with each reading taken as often as it changes or can be afforded."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from rigproof.hardware.readings import Poll, fields_polled
from rigproof.live.sample import GpuProcess, GpuReport, GpuXid
from rigproof.machine.model.driver import DriverState
from rigproof.machine.probes.nvml import Answers, Nvml

_EVERY_TICK, _IN_TURN = fields_polled(Poll.EVERY_TICK), fields_polled(Poll.IN_TURN)
_SELDOM = (*fields_polled(Poll.SELDOM), "pci_id", "is_partitioned", "virtualization")
_TURN_S, _SELDOM_S = 3, 60
# The kernel gives its first namespace of process ids this number.
_HOST_PID_NAMESPACE = Path("pid:[4026531836]")


def nvidia_reports(interval_s: float) -> Generator[GpuReport, None, None]:
    """One for each tick, for ever. A driver that is loaded later, or again, is picked up."""
    while True:
        with Nvml() as session:
            if session.driver.state is DriverState.OK:
                yield from _reports(session, max(interval_s, 1))
            else:
                yield GpuReport(driver=session.driver)


def _reports(session: Nvml, tick_s: float) -> Iterator[GpuReport]:
    turn, seldom = (max(round(period_s / tick_s), 1) for period_s in (_TURN_S, _SELDOM_S))
    held: list[Answers] = [{} for _ in range(session.count)]
    processes: list[list[GpuProcess]] = [[] for _ in held]
    names = ProcessNames()
    lost: set[int] = set()
    session.listen_for_xids()
    for tick in count():
        gpus = []
        for index, answers in enumerate(held):
            is_fresh = not tick or index in lost
            is_turn, is_seldom = (is_fresh or (tick + index) % n == 0 for n in (turn, seldom))
            fields = _EVERY_TICK + (_IN_TURN if is_turn else ()) + (_SELDOM if is_seldom else ())
            answers |= session.answers(index, fields)
            gpus.append(gpu := session.assembled(index, answers))
            if is_turn:  # Its processes take 9 ms.
                using = session.processes(index).items()
                processes[index] = [names.process(gpu.key, pid, gib) for pid, gib in using]
        xids = [GpuXid(gpu=gpus[index].key, xid=xid) for index, xid in session.new_xids()]
        using_any = [process for each in processes for process in each]
        yield GpuReport(driver=session.driver, gpus=gpus, processes=using_any, xids=xids)
        if tick % seldom == 0:
            names = ProcessNames()  # Ids are used again.
        were_lost, lost = lost, {gpu.index for gpu in gpus if gpu.is_lost}
        # While one GPU is lost, a new session might fail and so lose the others too.
        if session.has_other_gpus() or were_lost - lost or len(lost) == len(gpus):
            return


class ProcessNames:
    """From the system, since NVML's own names can be garbage."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[str | None, str | None]] = {}
        namespace = Path("/proc/self/ns/pid")
        self._shares_ids = not namespace.is_symlink() or namespace.readlink() == _HOST_PID_NAMESPACE

    def process(self, gpu: str, pid: int, memory_gib: float | None) -> GpuProcess:
        if self._shares_ids and pid not in self._known:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                self._known[pid] = (short_command(process), process.username())
        name, user = self._known.get(pid, (None, None))
        return GpuProcess(gpu=gpu, pid=pid, name=name, user=user, memory_gib=memory_gib)


def short_command(process: psutil.Process) -> str:
    """`python train.py`. Other arguments are left out, since they may hold keys."""
    script = next((Path(word).name for word in process.cmdline()[1:3] if word.endswith(".py")), "")
    return f"{process.name()} {script}"
