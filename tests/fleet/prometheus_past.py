"""A real Prometheus with a made-up past, and a proxy in front that sets its clock."""

import json
import operator
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, build_opener
from uuid import NAMESPACE_DNS, uuid5

from rigproof.live.outputs.metrics_collector import SampleCollector
from rigproof.live.outputs.metrics_names import SAMPLE_TIME
from tests.prometheus_server import prometheus_scraping, promtool

# dcgm-exporter's default counters, on a busy H100. A function is given the seconds since "now".
DEFAULT_COUNTERS = {
    "SM_CLOCK": 1980,
    "MEM_CLOCK": 2619,
    "MEMORY_TEMP": 68,
    "GPU_TEMP": 61,
    "POWER_USAGE": 612.5,
    "TOTAL_ENERGY_CONSUMPTION": lambda at_s: 9e11 + 612_500 * at_s,
    "PCIE_REPLAY_COUNTER": 3,
    "GPU_UTIL": 98,
    "XID_ERRORS": 0,
    "FB_FREE": 20_079,
    "FB_USED": 61_440,
    "ROW_REMAP_FAILURE": 0,
}


def uuid_of(host, gpu):
    return f"GPU-{uuid5(NAMESPACE_DNS, f'{host}/{gpu}')}"


def step(before, at_s, after):
    """None is a series that is not there."""
    return lambda now_s: before if now_s < at_s else after


class MadeUpPast:
    def __init__(self, now_s, times_s):
        self.now_s, self.times_s, self._series = now_s, times_s, []

    def add(self, name, labels, value, times_s=None):
        self._series.append((name, labels, value, times_s or self.times_s))

    def dcgm_target(self, host, up=1, times_s=None, **labels):
        self.add("up", {"job": "dcgm", "instance": f"{host}:9400"} | labels, up, times_s)

    def dcgm_gpu(self, host, gpu, times_s=None, labels=(), **counters):
        named = {
            "job": "dcgm",
            "instance": f"{host}:9400",
            "gpu": gpu,
            "UUID": uuid_of(host, gpu),
            "pci_bus_id": f"00000000:{0x18 + gpu:02X}:00.0",
            "device": f"nvidia{gpu}",
            "modelName": "NVIDIA H100 80GB HBM3",
            "Hostname": host,
            "DCGM_FI_DRIVER_VERSION": "570.86.15",
        } | dict(labels)
        for counter, value in (DEFAULT_COUNTERS | counters).items():
            name = counter if counter.startswith("DCGM") else f"DCGM_FI_DEV_{counter}"
            self.add(name, named, value, times_s)

    def dcgm_machine(self, host, gpus=2, times_s=None, labels=(), **counters):
        """`counters` are those of its last GPU."""
        target = {k: v for k, v in dict(labels).items() if k in ("job", "instance")}
        self.dcgm_target(host, times_s=times_s, **target)
        for gpu in range(gpus):
            self.dcgm_gpu(host, gpu, times_s, labels, **counters if gpu == gpus - 1 else {})

    def rigproof_machine(self, host, sample, times_s=None, up=1, is_frozen=False):
        """What `watch --metrics` serves of that sample."""
        target, collector = (
            {"job": "rigproof", "instance": f"{host}:9835"},
            SampleCollector(host, 1),
        )
        collector.add(sample)
        self.add("up", target, up)
        for family in collector.collect():
            for name, labels, value, *_ in family.samples:
                is_ticking = name == SAMPLE_TIME.name and not is_frozen
                ticking = partial(operator.add, self.now_s)
                self.add(name, target | labels, ticking if is_ticking else float(value), times_s)

    @contextmanager
    def served(self, folder):
        path = folder / "past.txt"
        with path.open("w", encoding="utf-8") as text:
            text.writelines(self._lines())
        backfill = ("tsdb", "create-blocks-from", "openmetrics", "--quiet")
        done = promtool(*backfill, path, folder / "prometheus-data", timeout=600)
        assert done.returncode == 0, done.stderr
        path.unlink()
        with prometheus_scraping(folder, []) as prometheus:
            yield prometheus

    def _lines(self):
        for name, labels, value, times_s in self._series:
            quoted = {
                k: json.dumps(str(v), ensure_ascii=False) for k, v in labels.items() if v != ""
            }
            pairs = map("=".join, quoted.items())
            series = f"{name}{{{','.join(pairs)}}}"
            for at_s in times_s:
                if (number := value(at_s) if callable(value) else value) is not None:
                    yield f"{series} {number} {self.now_s + at_s}\n"
        yield "# EOF\n"


class Front(ThreadingHTTPServer):
    """`reply`, if it is set, is the status, headers and body of every answer."""

    def __init__(self, behind=None, now_s=None, prefix="", tls=None):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.behind, self.now_s, self.prefix = behind, now_s, prefix
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}{prefix}"
        self.reply, self.extra, self.requests = None, {}, []
        self.may_answer = threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.may_answer.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has given up is part of some tests."""


class _Forwarding(BaseHTTPRequestHandler):
    def do_GET(self):
        front = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        front.requests.append((self.command, self.path, self.headers.get("Authorization")))
        front.may_answer.wait(60)
        status, headers, body = front.reply or self._forwarded(sent)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET  # noqa: N815

    def _forwarded(self, sent):
        front = self.server
        if not self.path.startswith(f"{front.prefix}/api/"):
            return 404, {}, b"404 page not found"
        path = self.path.removeprefix(front.prefix)
        if front.now_s and "time" not in parse_qs(sent.decode() or urlsplit(path).query):
            path += f"&time={front.now_s}" if "?" in path else ""
        try:
            answer = build_opener(ProxyHandler({})).open(front.behind + path, sent or None, 60)
        except HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, {}, json.load(answer) | front.extra

    def log_message(self, *_):
        pass
