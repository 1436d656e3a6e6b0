"""What is to be run, and where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rigproof.bench.options import Options
from rigproof.bench.suite import Benchmark
from rigproof.core.processes.launcher import Launcher
from rigproof.core.processes.ssh import THIS_MACHINE
from rigproof.machine.model.snapshot import Machine
from rigproof.plan.model import Plan


@dataclass(frozen=True)
class Order:
    suite: Sequence[Benchmark]
    options: Options = field(default_factory=Options)
    plan: Plan | None = None
    # Whether the check's own findings count too.
    is_acceptance: bool = False
    host: str = THIS_MACHINE
    # The network test's other end, and its address where that is not the one that ssh uses.
    peer: str = THIS_MACHINE
    peer_address: str | None = None
    # What reaches `host`, where that is not plain ssh.
    launcher: Launcher | None = None
    # Is given a snapshot of `host` before its tests, which only an acceptance run has of its own.
    on_snapshot: Callable[[Machine], None] | None = None

    @property
    def has_gpu_tests(self) -> bool:
        return any(benchmark.needs_gpu for benchmark in self.suite)
