"""What the service costs with 8 GPUs and 50 processes: beside nvitop, and through a month."""

import statistics
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil

from rigproof.core.storage.history_file import history_path, open_history
from scripts.timing.beside_nvitop import (
    GPUS,
    RIGPROOF,
    Jobs,
    busy_machine,
    family,
    nvitop_command,
    side_by_side,
)
from scripts.timing.measuring import report, simulated_machine
from tests.helpers import ROOT
from tests.prometheus_server import fetched
from tests.remote_side import free_port

MOST_MB, MOST_GROWTH_MB = 100, 2
# As in Prometheus's own example configuration.
SCRAPE_EVERY_S = 15
DAYS, NEW_JOBS_AN_HOUR = 31, 2


class Receiver(BaseHTTPRequestHandler):
    taken = 0

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        Receiver.taken += 1
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}"
        server.shutdown()


def make_history():
    """The one start that makes or migrates it also holds sqlite-utils, which is 2.3 MB."""
    open_history(history_path()).close()


def options(port, url):
    return ["--quiet", f"--metrics={port}", f"--notify={url}"]


def scrape(port):
    return fetched(f"http://127.0.0.1:{port}/metrics")


def beside_nvitop(nvitop, url):
    port, scrapes, is_over = free_port(), [], threading.Event()

    def keep_scraping():
        while not is_over.wait(SCRAPE_EVERY_S):
            scrapes.append(scrape(port))

    service = [*RIGPROOF, "watch", *options(port, url)]
    with busy_machine() as scenario:
        make_history()
        threading.Thread(target=keep_scraping, daemon=True).start()
        ours, theirs = side_by_side(scenario, service, nvitop_command(nvitop))
        is_over.set()
    assert any("rigproof_gpu_user_processes" in (page or "") for page in scrapes)
    print(f"nvitop took {theirs.cpu_percent:.2f}% of a core, and {theirs.ram_mb:.0f} MB")
    report("The service, against half of nvitop", ours.cpu_percent, theirs.cpu_percent / 2, "%")
    report("  its RAM, resident", ours.ram_mb, MOST_MB, "MB")


def memory_mb(process):
    """Of those that stay: resident, and with shared pages divided. Then resident with Apprise."""
    lasting, all_mb = [], 0
    for each in family(process):
        with suppress(psutil.Error):
            used = each.memory_full_info()
            all_mb += used.rss / 1e6
            if each == process or each.cmdline()[-1:] == ["live"]:
                lasting.append(used)
    return sum(u.rss for u in lasting) / 1e6, sum(u.pss for u in lasting) / 1e6, all_mb


def upset(scenario, hour):
    """Each day a card throttles for two hours, and has an Xid."""
    card = f"gpu{hour // 24 % GPUS}"
    if hour % 24 == 10:
        scenario.set(card, temperature_c=94, clock_reasons="0x20", xid=f"13 at {hour}")
    elif hour % 24 == 12:
        scenario.set(card, temperature_c=None, clock_reasons=None)


def through_a_month(url, step_s):
    port, hours = free_port(), []
    command = [sys.executable, "-m", "scripts.timing.service_month", str(step_s), str(24 * DAYS)]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with simulated_machine(GPUS) as (_, scenario), closing(Jobs(scenario)) as jobs:
        scenario.set("gpus", performance_state=2, pcie_gen=4, load_percent=97, clock_reasons="0x4")
        make_history()
        started_s = time.monotonic()
        with psutil.Popen([*command, *options(port, url)], cwd=ROOT, **streams) as service:
            for hour, blocks in enumerate(service.stderr):
                if hour < 24 * DAYS - 1:
                    hours.append((*memory_mb(service), int(blocks)))
                    jobs.replace_oldest(NEW_JOBS_AN_HOUR)
                    upset(scenario, hour)
                    scrape(port)
        assert service.returncode == 0
    resident, proportional, with_apprise, blocks = zip(*hours, strict=True)

    def growth(figures):
        return statistics.median(figures[-72:]) - statistics.median(figures[168:240])

    print(
        f"A month at a sample every {step_s} s took {time.monotonic() - started_s:.0f} s, with "
        f"{NEW_JOBS_AN_HOUR * len(hours):,} new processes and {Receiver.taken} notifications"
    )
    print("  Resident at the end of each day:", *(f"{mb:.0f}" for mb in resident[22::24]))
    report("  its most RAM, resident", max(resident), MOST_MB, "MB")
    report("  with shared pages counted once", max(proportional), MOST_MB, "MB")
    report("  its growth from days 8-10 to days 29-31", growth(resident), MOST_GROWTH_MB, "MB")
    print(f"  Python's blocks changed by {growth(blocks):+,.0f} of {blocks[-1]:,} in that time")
    print(f"  While Apprise was sending, up to {max(with_apprise):.0f} MB were resident")


def main(nvitop=None, step_s="240"):
    with receiving() as url:
        if nvitop:
            beside_nvitop(nvitop, url)
        through_a_month(url, int(step_s))
