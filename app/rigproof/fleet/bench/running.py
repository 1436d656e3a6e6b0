"""Running one order on many machines at once, over SSH or as Slurm's jobs."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

from rigproof.bench.runner.full_run import run_order
from rigproof.bench.runner.order import Order
from rigproof.bench.runner.remote_run import NotInstalledError
from rigproof.bench.suite import NETWORK, burn_in_warning
from rigproof.core.errors import InputError, RigproofError
from rigproof.core.processes.launcher import Launcher, own_home
from rigproof.core.processes.ssh import checked_host
from rigproof.fleet.bench.fleet_run import FleetRun
from rigproof.fleet.bench.machine_run import MachinePhase, MachineRun
from rigproof.fleet.host_ranges import expanded
from rigproof.fleet.saved_hosts import saved_hosts
from rigproof.fleet.slurm.job import JobNeeds, NodeJob, SlurmSettings
from rigproof.fleet.slurm.nodes import EVERY_NODE, SlurmNode, nodes_named
from rigproof.fleet.slurm.queue import JobQueue
from rigproof.fleet.ssh_round import SSH_AT_ONCE

# Each takes a process and three pipes here, and the usual limit is 1,024 open files.
AT_ONCE, MOST_AT_ONCE = 64, 256

_TELL_EVERY_S = 0.25
# For the checks before the tests, on eight cards that all have to be woken.
_CHECK_MINUTES = 5
_LOADER_PASSES = 10

OnFleetProgress = Callable[[Sequence[MachineRun]], None]


@dataclass(frozen=True)
class FleetOrder:
    order: Order
    # Names and ranges, or "all".
    machines: str
    # None is over SSH.
    slurm: SlurmSettings | None = None
    at_once: int = AT_ONCE

    def __post_init__(self) -> None:
        if NETWORK in self.order.suite:
            raise InputError("The network test is between two machines: use --host and --peer.")
        if not 1 <= self.at_once <= MOST_AT_ONCE:
            raise InputError(f"From 1 to {MOST_AT_ONCE} machines can be tested at once.")

    @property
    def burn_in_warning(self) -> str:
        together = f"Up to {self.at_once} machines do so at once, and may share a circuit."
        return f"{burn_in_warning(self.order.options.burn_minutes)} {together}"


def job_minutes(order: Order) -> int:
    """Enough for each test to reach its deadline, so that a hang is told by us and not by Slurm."""
    options, keys = order.options, {each.key for each in order.suite}
    minutes = _CHECK_MINUTES + len(keys) * max(options.deadline_s / 60, 1)
    minutes += options.burn_minutes if "burn-in" in keys else 0
    return math.ceil(minutes + (_LOADER_PASSES * options.pass_s / 60 if "loader" in keys else 0))


def run_fleet(
    fleet: FleetOrder, cancel: threading.Event, on_progress: OnFleetProgress = lambda _: None
) -> FleetRun:
    """Cancelled, or after Ctrl+C, it gives what there is. No job or process outlives it."""
    started_s, slurm = time.time(), fleet.slurm
    nodes = nodes_named(fleet.machines, slurm.chosen_partition, cancel) if slurm else []
    hosts = [node.name for node in nodes] if slurm else _ssh_hosts(fleet.machines)
    with ExitStack() as stack:
        queue = stack.enter_context(JobQueue()) if slurm else None
        runner = _FleetRunner(fleet, hosts, {node.name: node for node in nodes}, queue, cancel)
        pool = stack.enter_context(ThreadPoolExecutor(fleet.at_once))
        try:
            # Free nodes go first, so that busy ones do not take up the places.
            turns = [node.name for node in sorted(nodes, key=lambda node: not node.is_idle)]
            left = {pool.submit(runner.run, host) for host in turns or hosts}
            while left:
                done, left = wait(left, _TELL_EVERY_S, FIRST_EXCEPTION)
                for each in done:
                    each.result()
                on_progress(list(runner.machines.values()))
        except KeyboardInterrupt:
            cancel.set()
        except BaseException:
            cancel.set()
            raise
    machines = tuple(runner.machines.values())
    return FleetRun(fleet.order, machines, started_s, bool(slurm), cancel.is_set())


def _ssh_hosts(names: str) -> list[str]:
    if names.strip().lower() == EVERY_NODE:
        if not (hosts := saved_hosts()):
            raise InputError("No machine is saved. Name some, or use rigproof machines add.")
        return hosts
    if not (hosts := expanded(names)):
        raise InputError("Name the machines, as in gpu[01-10], or write all for the saved ones.")
    return list(map(checked_host, hosts))


class _FleetRunner:
    """Each machine's thread writes only that machine's entry."""

    def __init__(
        self,
        fleet: FleetOrder,
        hosts: Sequence[str],
        nodes: dict[str, SlurmNode],
        queue: JobQueue | None,
        cancel: threading.Event,
    ) -> None:
        self._fleet, self._nodes, self._queue, self._cancel = fleet, nodes, queue, cancel
        self._logins = threading.Semaphore(SSH_AT_ONCE)
        self.machines = {
            host: MachineRun(host, slurm_gpus=nodes[host].gpus if nodes else None) for host in hosts
        }

    def run(self, host: str) -> None:
        try:
            self._follow(host)
        except NotInstalledError as failure:
            self._update(host, failure=_not_on_node(host) if self._queue else failure)
        except RigproofError as failure:
            self._update(host, failure=failure)
        self._update(host, phase=MachinePhase.ENDED, doing="", fraction=1)

    def _follow(self, host: str) -> None:
        with ExitStack() as stack:
            login = stack.enter_context(ExitStack())
            if not self._queue:
                login.enter_context(self._logins)
            if self._cancel.is_set():
                return
            runs = stack.enter_context(closing(run_order(self._order_for(host), self._cancel)))
            # The first only says that it is connecting.
            next(runs)
            phase = MachinePhase.QUEUED if self._queue else MachinePhase.RUNNING
            self._update(host, phase=phase, doing="" if self._queue else "connecting")
            for run in runs:
                login.close()
                self._update(host, phase=MachinePhase.RUNNING, run=run)
                if run.progress:
                    self._update(host, doing=run.progress.doing, fraction=run.progress.fraction)
                if run.accepted_machine:
                    self._update(host, gpus=run.accepted_machine.gpus)

    def _order_for(self, host: str) -> Order:
        order, launcher = self._fleet.order, Launcher(host, own_home(host))
        if self._queue and self._fleet.slurm:
            node = self._nodes[host]
            launcher = NodeJob(
                node,
                JobNeeds(job_minutes(order), node.gpus, is_exclusive=True),
                self._fleet.slurm,
                self._queue,
                lambda reason: self._update(host, doing=reason),
                lambda: self._update(host, phase=MachinePhase.RUNNING, doing="starting its job"),
            )
        order = replace(order, host=host, launcher=launcher)
        if order.is_acceptance or not order.has_gpu_tests:
            return order
        return replace(order, on_snapshot=lambda machine: self._update(host, gpus=machine.gpus))

    def _update(self, host: str, **changes: Any) -> None:
        self.machines[host] = replace(self.machines[host], **changes)


def _not_on_node(host: str) -> InputError:
    return InputError(
        f"{host} cannot see Rigproof. Install it on a file system that the nodes share, and run "
        "that copy, or put it on the PATH of each node."
    )
