"""Checking, watching and benchmarking machines. A `host` of None is this one."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack, cast

from rigproof.api.arguments import bench_order, checked_interval, given, given_host, power_budget_of
from rigproof.api.plans import FilePath, PlanOrPath, opened_if_given, user_catalog
from rigproof.core.errors import InputError

if TYPE_CHECKING:
    from rigproof.bench.run import Run
    from rigproof.live.outputs.output import Output
    from rigproof.live.power_budget import PowerBudget
    from rigproof.live.sample import Sample
    from rigproof.machine.diagnosis import Diagnosis


class BenchmarkOptions(TypedDict, total=False):
    backend: Literal["cuda", "opencl"]
    only_gpus: Sequence[str]
    copy_mib: int
    burn_minutes: float
    data_dir: FilePath
    step_ms: float
    batch: int
    gpus: int
    workers: int
    pass_s: float
    deadline_s: float


def check(
    host: str | None = None,
    *,
    plan: "PlanOrPath | None" = None,
    load: bool = False,
    python: FilePath | None = None,
) -> "Diagnosis":
    """Reads a machine and judges it. `load` copies to each GPU, to settle its link's speed.

    `python` is an interpreter on it, whose frameworks are judged and tried on each GPU.
    """
    from rigproof.bench.gpu.load.link_test import machine_at
    from rigproof.machine.diagnosis import diagnose

    planned, catalog = opened_if_given(plan), user_catalog()
    named = None if python is None else str(python)
    machine = machine_at(given_host(host), catalog, is_loaded=load, python=named)
    return diagnose(machine, catalog, planned)


def check_captures(*paths: FilePath, plan: "PlanOrPath | None" = None) -> "Diagnosis":
    """Judges the one machine that these snapshots, or outputs of its tools, describe."""
    from rigproof.machine.captures.reader import open_captures
    from rigproof.machine.diagnosis import diagnose

    if not paths:
        raise InputError("Name at least one capture.")
    planned, catalog = opened_if_given(plan), user_catalog()
    return diagnose(open_captures([Path(path) for path in paths], catalog), catalog, planned)


def watch(
    host: str | None = None,
    *,
    interval_s: float = 1,
    count: int | None = None,
    plan: "PlanOrPath | None" = None,
    record: bool = False,
    metrics: int | str | None = None,
    notify: FilePath | Sequence[FilePath] = (),
    prometheus: str | None = None,
) -> Generator["Sample", None, None]:
    """A sample every interval, until there have been `count` or the generator is closed.

    While they are being taken, they are served to Prometheus at `metrics`, `[ADDRESS:]PORT`, and
    alerts go to `notify`: Apprise URLs, or files of them. With `prometheus`, its URL, the
    readings of `host` come from there and not over SSH.
    """
    # Not a generator itself, so that a bad argument is refused by this very call.
    if count is not None and count < 1:
        raise InputError("count must be at least 1.")
    interval_s = checked_interval(interval_s, "interval_s")
    power_budget = power_budget_of(opened_if_given(plan))
    if prometheus is None:
        machine = given_host(host)
        outputs = _outputs(machine, interval_s, metrics, notify)
        samples = _samples(machine, interval_s, count, power_budget, record, outputs)
    elif not host:
        raise InputError("Name a host to watch. rigproof machines --prometheus URL lists them.")
    elif record or metrics is not None:
        raise InputError("Prometheus has these readings, so they are neither recorded nor served.")
    else:
        outputs = _outputs(host, interval_s, None, notify)
        samples = _scraped(prometheus, host, interval_s, count, power_budget, outputs)
    next(samples)
    return cast("Generator[Sample, None, None]", samples)


@contextmanager
def _outputs(
    host: str, interval_s: float, metrics: int | str | None, notify: FilePath | Sequence[FilePath]
) -> Iterator[list["Output"]]:
    outputs: list[Output] = []
    with ExitStack() as stack:
        if metrics is not None:
            from rigproof.live.outputs.metrics import MetricsServer
            from rigproof.live.outputs.metrics_address import metrics_address

            server = MetricsServer(metrics_address(metrics), host, interval_s)
            outputs.append(stack.enter_context(closing(server)))
        if receivers := [notify] if isinstance(notify, str | PathLike) else notify:
            from rigproof.live.outputs.notifications import Notifier, notification_urls

            notifier = Notifier(notification_urls([fspath(each) for each in receivers]))
            outputs.append(stack.enter_context(closing(notifier)))
        yield outputs


def _samples(
    host: str,
    interval_s: float,
    count: int | None,
    power_budget: "PowerBudget | None",
    is_recorded: bool,
    opening_outputs: AbstractContextManager[list["Output"]],
) -> Generator["Sample | None", None, None]:
    """None comes first, once the outputs are open. From then on, closing it closes them."""
    with ExitStack() as stack:
        outputs = stack.enter_context(opening_outputs)
        yield None

        from rigproof.core.storage.history_file import history_path
        from rigproof.live import sampler
        from rigproof.live.history.recorder import Recorder
        from rigproof.machine.model.driver import DriverState

        recorder = None
        if is_recorded:
            recorder = stack.enter_context(closing(Recorder(history_path(), host)))
        samples = sampler.watch(
            interval_s,
            host=host,
            recorder=recorder,
            power_budget=lambda: power_budget,
            outputs=outputs,
        )
        stack.enter_context(closing(samples))
        ready = (s for s in samples if s.driver.state is not DriverState.STARTING or s.events)
        yield from islice(ready, count)


def _scraped(
    url: str,
    host: str,
    interval_s: float,
    count: int | None,
    power_budget: "PowerBudget | None",
    opening_outputs: AbstractContextManager[list["Output"]],
) -> Generator["Sample | None", None, None]:
    """As `_samples`, from Prometheus."""
    from rigproof.fleet.prometheus.one_machine import PrometheusMachine

    machine = PrometheusMachine(url, host)
    with opening_outputs as outputs:
        yield None
        samples = machine.watch(
            interval_s, power_budget=lambda: power_budget, outputs=outputs, must_answer=True
        )
        with closing(samples):
            yield from islice(samples, count)


def benchmark(
    *tests: str,
    host: str | None = None,
    plan: "PlanOrPath | None" = None,
    acceptance: bool = False,
    peer: str | None = None,
    peer_address: str | None = None,
    on_progress: Callable[[str, float], object] | None = None,
    **options: Unpack[BenchmarkOptions],
) -> "Run":
    """Runs the named tests, or the quick ones, and keeps the run in the history.

    The burn-in, which an acceptance run includes, starts without asking.
    """
    from rigproof.bench.runner.full_run import run_order

    planned = opened_if_given(plan)
    order = bench_order(tests, given(**options), planned, acceptance, host, peer, peer_address)
    with closing(run_order(order)) as runs:
        for run in runs:
            if on_progress and run.progress:
                on_progress(run.progress.doing, run.progress.fraction)
    return run
