"""Debian's Prometheus and promtool, which scripts/setup.sh unpacks into the environment.

with prometheus_scraping(tmp_path, [f"127.0.0.1:{port}"]) as prometheus:
    [series] = prometheus.wait_for("rigproof_driver_up == 1")
"""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.helpers import Command, wait_for
from tests.remote_side import free_port


def program(name):
    found = shutil.which(name, path=Path(sys.prefix, "bin")) or shutil.which(name)
    return found or pytest.skip(f"{name} is not installed: scripts/test fetches it with apt")


def promtool(*arguments, **options):
    return Command(program("promtool"))(*arguments, **options)


def fetched(url):
    """None while nothing answers there. No proxy is asked."""
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=20) as answer:
            return answer.read().decode()
    except OSError as failure:
        if hasattr(failure, "close"):
            failure.close()
        return None


class Prometheus:
    def __init__(self, url):
        self.url = url

    def query(self, expression):
        """Each series as its labels and its value."""
        answer = fetched(f"{self.url}/api/v1/query?{urlencode({'query': expression})}")
        assert answer, f"Prometheus refused {expression}"
        found = json.loads(answer)["data"]["result"]
        return [(each["metric"], float(each["value"][1])) for each in found]

    def wait_for(self, expression):
        """Prometheus takes five seconds to notice its targets."""
        return wait_for(lambda: self.query(expression), seconds=60)


@contextmanager
def prometheus_scraping(folder, targets, *, rule_files=(), interval="250ms"):
    """`targets` are ADDRESS:PORT on loopback. It keeps its files in `folder`."""
    scraping = {"job_name": "rigproof", "static_configs": [{"targets": list(targets)}]}
    settings = {
        "global": {"scrape_interval": interval, "evaluation_interval": interval},
        "rule_files": list(map(str, rule_files)),
        "scrape_configs": [scraping],
    }
    # JSON is YAML.
    (folder / "prometheus.yml").write_text(json.dumps(settings))
    address, log = f"127.0.0.1:{free_port()}", folder / "prometheus.log"
    command = [
        program("prometheus"),
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'prometheus-data'}",
        f"--web.listen-address={address}",
    ]

    def is_ready():
        assert server.poll() is None, log.read_text()
        return fetched(f"http://{address}/-/ready")

    with log.open("w") as complaints, subprocess.Popen(command, stderr=complaints) as server:
        try:
            wait_for(is_ready, seconds=60)
            yield Prometheus(f"http://{address}")
        finally:
            server.kill()
