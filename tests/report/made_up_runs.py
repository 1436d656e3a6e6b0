"""Acceptance runs that are put together by hand, with as many results as real ones."""

from functools import reduce
from itertools import permutations

from rigproof.bench.options import Options
from rigproof.bench.results import ALL, BenchDevice, Curve, Result, Span
from rigproof.bench.run import Run
from rigproof.core.findings import Finding
from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.machine.analysis.whereabouts import Whereabouts
from rigproof.machine.model.host import Host
from rigproof.machine.model.snapshot import Machine

HOST_NAME, SSH_NAME = "lab-secret-7", "kim@vault.example"
COST = "In training, each billion parameters' gradients take 610 ms a step in place of 155."
# The test, the unit, a healthy value and its band.
OF_A_CARD = {
    "h2d_pinned": ("transfer", "GB/s", 24.8, (23.9, 28.4)),
    "d2h_pinned": ("transfer", "GB/s", 25.8, (23.9, 28.4)),
    "h2d_pageable": ("transfer", "GB/s", 13.9, None),
    "d2h_pageable": ("transfer", "GB/s", 13.9, None),
    "h2d_together": ("transfer", "GB/s", 24.8, (17.4, 24.8)),
    "replays": ("transfer", "", 0, (0, 16)),
    "memory_bandwidth": ("memory", "GB/s", 917, (727, 960)),
    "memory_tested": ("memory", "GiB", 21.6, (12, 24)),
    "fp32_tflops": ("compute", "TFLOPS", 81.0, (60, 95)),
    "fp16_tflops": ("compute", "TFLOPS", 172, (120, 190)),
    "bf16_tflops": ("compute", "TFLOPS", 171, (120, 190)),
    "errors": ("burn-in", "", 0, (0, 0)),
    "speed": ("burn-in", "TFLOPS", 160, (140, 170)),
    "power_share": ("burn-in", "fraction", 0.98, (0.9, 1)),
    "peak_temperature": ("burn-in", "°C", 68, (0, 94)),
    "time_to_throttle": ("burn-in", "s", None, None),
    "speed_lost": ("burn-in", "fraction", 0.01, (0, 0.07)),
}
OF_A_PAIR = [f"p2p_{way}{kind}" for way in ("off", "on") for kind in ("", "_both_ways", "_latency")]
OF_THE_HOST = {
    "disk": ("sequential_read", "small_file_read"),
    "loader": (
        *("images_per_s", "stall_fraction", "cpu_stall_fraction", "disk_stall_fraction"),
        *("unprefetched_stall_fraction", "raw_stall_fraction", "batch_copy"),
    ),
}


def address(index):
    return f"0000:{index + 1:02x}:00.0"


def serial(index):
    return f"13200000000{index:02}"


def uuid(index):
    return f"GPU-5a0c1e00-0000-4000-8000-{index:012x}"


def healthy(count=4, model="RTX 4090", minutes=10):
    devices = [BenchDevice(subject=address(at), index=at, model=model) for at in range(count)]
    own = [{"index": at, "uuid": uuid(at), "serial": serial(at)} for at in range(count)]
    gpus = [
        GpuDetail(
            name=f"NVIDIA {model}", bus_id=address(each["index"]), memory_total_gib=24, **each
        )
        for each in own
    ]
    labels = {"model": model, "vbios": "95.02.18.80.5F", "link": "Gen4 x16"}
    host = Host(name=HOST_NAME, cpu="AMD EPYC 9354", threads=64, board="ROMED8-2T", memory_gib=250)
    return Run(
        id=7,
        unix_time_s=1_767_349_800,
        host=SSH_NAME,
        options=Options(burn_minutes=minutes),
        results=list(_results(devices)),
        curves=list(_curves(devices, minutes)),
        accepted_machine=Machine(gpus=gpus, host=host),
        cards=[
            Whereabouts(subject=address(at), slot=f"PCIEX16_{at + 1}", **labels, **each)
            for at, each in enumerate(own)
        ],
    )


def _results(devices):
    for device in devices:
        about = {"subject": device.subject, "label": f"{device.name} · {device.model}"}
        for metric, (test, unit, value, band) in OF_A_CARD.items():
            expected = Span(low=band[0], high=band[1]) if band else None
            figures = {"unit": unit, "value": value, "expected": expected}
            yield Result(test=test, metric=metric, devices=[device], **about, **figures)
    for pair in permutations(devices, 2):
        about = {"subject": "->".join(each.subject for each in pair), "devices": pair}
        for metric in OF_A_PAIR:
            yield Result(test="peer", metric=metric, value=19.9, unit="GB/s", label="Two", **about)
    detail = "This kind of drive has no typical rate to hold it against."
    alike = {"value": 1.8, "unit": "GB/s", "detail": detail, "label": "all"}
    for metric in ("algbw", "busbw"):
        yield Result(test="allreduce", subject=ALL, metric=metric, devices=devices, **alike)
    for test, metrics in OF_THE_HOST.items():
        yield from (Result(test=test, subject="data", metric=each, **alike) for each in metrics)


def _curves(devices, minutes):
    titles = {"°C": 68, "MHz": 2700, "W": 440, "TFLOPS": 160, "GB/s": 25, "% stalled": 5}
    for title, value in titles.items():
        points = [(0, value / 2), (6 * minutes, value), (60 * minutes, value)]
        for device in devices:
            about = {"label": device.name, "gpu": device.index, "points": points}
            yield Curve(test="burn-in", y_title=title, x_title="seconds", **about)


def changed(run, subject, metric, **changes):
    def result(each):
        return each.replace(**changes) if (each.subject, each.metric) == (subject, metric) else each

    return run.replace(results=list(map(result, run.results)))


def with_fault(run, finding_id, index, title, message="", severity="warning"):
    """Its words are as long as the longest that are really said."""
    finding = Finding(
        id=finding_id,
        severity=severity,
        subjects=[address(index)],
        title=title,
        message=message
        or f"GPU {index} (RTX 4090 at {address(index)}) gets Gen4 x4 of a possible x16. That is "
        "7.9 GB/s in place of 31.5: models load more slowly, and cards that train together take "
        f"up to 4 times as long to exchange their gradients ({finding_id}).",
        fix="Power off, and reseat the card and both ends of any riser. If the errors go on, "
        "replace the riser, or set the slot one generation lower in the BIOS.",
    )
    return run.with_event(finding)


def with_bad_riser(run, index):
    run = changed(run, address(index), "h2d_pinned", value=5.5, verdict="slow")
    run = changed(run, f"{address(index)}->{address(0)}", "p2p_off", value=5.0, verdict="slow")
    run = with_fault(run, "link.errors", index, f"GPU {index} has PCIe errors")
    run = with_fault(run, "link.narrow", index, f"GPU {index} runs at x4")
    run = with_fault(run, "bench.slow-transfer", index, f"GPU {index} copies at only 5.5 GB/s")
    return with_fault(run, "bench.slow-allreduce", index, "All-reduce is slow", COST)


def with_hot_card(run, index):
    run = changed(run, address(index), "peak_temperature", value=91)
    run = changed(run, address(index), "time_to_throttle", value=40, verdict="slow")
    run = with_fault(run, "bench.throttled", index, f"GPU {index} is thermal throttling")
    return with_fault(run, "bench.odd-card", index, f"GPU {index} is hotter than its twins")


def with_bad_vram(run, index):
    run = changed(run, address(index), "memory_tested", value=None, verdict="corrupt")
    return with_fault(run, "bench.corrupt", index, f"GPU {index} has VRAM errors", "", "error")


def faulty(count=4, **others):
    return with_hot_card(with_bad_riser(healthy(count, **others), 2), 1)


def ruined(count=4, **others):
    """Every card has every fault."""
    run = healthy(count, **others)
    for spoil in (with_bad_riser, with_hot_card, with_bad_vram):
        run = reduce(spoil, range(count), run)
    return run
