"""Samples of machines that do not exist, judged by the real alerts."""

from rigproof.hardware.gpu_detail import GpuDetail
from rigproof.live.alerts.alerter import Alerter
from rigproof.live.sample import GpuProcess, GpuXid, Sample
from rigproof.machine.model.driver import Driver, DriverState

BUSY = {"load_percent": 97, "memory_used_gib": 61, "temperature_c": 68}


def gpu(index, **readings):
    idle = {"load_percent": 0, "memory_used_gib": 0.5, "temperature_c": 31}
    known = {"name": "NVIDIA H100 PCIe", "memory_total_gib": 80}
    place = {"index": index, "uuid": f"GPU-{index}", "bus_id": f"0000:{index + 10:02x}:00.0"}
    return GpuDetail(**place | known | idle | readings)


def sample(gpus=2, *, users=(), driver="580.95.05", xids=None, **facts):
    """`users` have a GPU each, from the first on. `xids` are by the GPU's number."""
    if isinstance(gpus, int):
        gpus = [gpu(n, **(BUSY if n < len(users) else {})) for n in range(gpus)]
    processes = [GpuProcess(gpu=f"GPU-{n}", pid=n + 1, user=user) for n, user in enumerate(users)]
    told = [GpuXid(gpu=f"GPU-{number}", xid=xid) for number, xid in (xids or {}).items()]
    facts = {"processes": processes, "xids": told} | facts
    driver = Driver(state=DriverState.OK, version=driver)
    return Alerter().judged(Sample(unix_time_s=1000, driver=driver, gpus=gpus, **facts), 0)


def lab(machines=100):
    """Mostly busy, with a few faults and one odd driver."""
    people = ("ana", "bo", "chidi", "dmitri", "eun-ji")
    samples = {}
    for n in range(1, machines + 1):
        users = [people[(n + k // 4) % 5] for k in range((8, 8, 4, 0, 6)[n % 5])]
        xids = {3: {n % 8: 79}, 11: {5: 79}, 12: {5: 79}, 14: {0: 48}}.get(n)
        driver = "535.183.01" if n == 7 else "580.95.05"
        samples[f"gpu{n:02}"] = sample(8, users=users, xids=xids, driver=driver)
    return samples
