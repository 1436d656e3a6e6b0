"""What goes wrong between us and a Prometheus, and what becomes of secrets."""

import base64
import gzip
import shutil
import ssl
import threading
from contextlib import closing

import pytest

from rigproof.core.errors import CancelledError, InputError
from rigproof.fleet.prometheus import access, client, findings
from rigproof.fleet.prometheus.client import PrometheusClient, PrometheusError
from rigproof.fleet.prometheus.source import PrometheusFleet
from tests.fleet.prometheus_past import Front
from tests.helpers import Command
from tests.remote_side import free_port

SECRET = "s3cr3t-t0ken"
THE_TIME = (200, {}, {"status": "success", "data": {"resultType": "scalar", "result": [5, "5"]}})


@pytest.fixture
def front():
    with Front() as server:
        server.reply = THE_TIME
        yield server


def complaint(url, **options):
    with closing(PrometheusFleet(url, **options)) as fleet, pytest.raises(PrometheusError) as told:
        fleet.poll()
    return str(told.value)


def the_time(url):
    with closing(PrometheusClient(url)) as asking:
        return asking.now_s()


def error(kind, text):
    return {"status": "error", "errorType": kind, "error": text}


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (400, error("bad_data", "parse error"), "refused a query: parse error"),
        (422, error("execution", "too many samples"), "could not run a query: too many samples"),
        (503, error("timeout", "query timed out"), "took too long"),
        (500, error("new_kind", "a\x1b[2J\nb"), "answered with an error: a [2J b."),
        (503, b"Service Unavailable", "is not available (HTTP 503)"),
        (200, b"<html>Grafana</html>", "does not answer as Prometheus does"),
        (404, b"404 page not found", "path prefix"),
        (200, b"[" * 100_000, "does not answer as Prometheus does"),
        (200, {"status": "success"}, "not in the form of its API"),
        (200, {"status": "success", "data": {"result": [5, "NaN"]}}, "not in the form"),
        (200, THE_TIME[2], "not in the form"),
        (401, b"", "wants a login (401). Set RIGPROOF_PROMETHEUS_TOKEN"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_each_bad_answer_gets_its_own_words(front, status, body, words):
    front.reply = (status, {}, body)
    assert words in complaint(front.url)


def test_a_closed_port_a_silence_and_a_flood(front, monkeypatch):
    assert "cannot be reached" in complaint(f"127.0.0.1:{free_port()}")
    monkeypatch.setattr(client, "LARGEST_ANSWER_MIB", 1)
    front.reply = (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2**21))
    assert "more than 1 MiB" in complaint(front.url)
    front.may_answer.clear()
    assert "did not answer within 0.2 s" in complaint(front.url, timeout_s=0.2)


def test_a_poll_that_waits_can_be_cancelled(front):
    front.may_answer.clear()
    cancel = threading.Event()
    threading.Timer(0.05, cancel.set).start()
    with closing(PrometheusFleet(front.url)) as fleet, pytest.raises(CancelledError):
        fleet.poll(cancel)


@pytest.mark.parametrize(
    ("given", "kept"),
    {
        "prometheus:9090": "http://prometheus:9090",
        "https://lab.example/prom/": "https://lab.example/prom",
        "http://[::1]:9090/graph?g0.expr=up": "http://[::1]:9090",
        f"https://lab.example/api/v1/query?token={SECRET}#{SECRET}": "https://lab.example",
    }.items(),
)
def test_a_url_is_cut_down_to_the_server(given, kept):
    assert access.checked_url(given) == kept


@pytest.mark.parametrize(
    "given",
    [f"https://me:{SECRET}@lab", f"{SECRET}@lab", f"http://me:{SECRET}?@lab", "ftp://lab", ""],
)
def test_a_bad_url_is_refused_and_not_repeated(given):
    with pytest.raises(InputError) as told:
        access.checked_url(given)
    assert SECRET not in str(told.value)


def test_a_token_or_a_password_comes_from_the_environment_or_a_file(front, monkeypatch, tmp_path):
    (tmp_path / "secret").write_text(f"{SECRET}\n")
    monkeypatch.setenv(f"{access.TOKEN}_FILE", str(tmp_path / "secret"))
    the_time(front.url)
    monkeypatch.setenv(access.PASSWORD, "pass word")
    with pytest.raises(InputError, match="Keep one"):
        the_time(front.url)
    monkeypatch.delenv(f"{access.TOKEN}_FILE")
    monkeypatch.setenv(access.USER, "me")
    the_time(front.url)
    basic = base64.b64encode(b"me:pass word").decode()
    assert [sent for *_, sent in front.requests] == [f"Bearer {SECRET}", f"Basic {basic}"]


def test_a_secret_is_never_shown_or_sent_on(front, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    monkeypatch.setenv(access.TOKEN, SECRET)
    with Front() as elsewhere:
        replies = {
            "refused the token": (403, {}, SECRET.encode()),
            "bad header": (400, {}, error("bad_data", f"bad header Bearer {SECRET}")),
            f"redirects to {elsewhere.url}.": (307, {"Location": elsewhere.url}, b""),
        }
        for words, front.reply in replies.items():
            told = complaint(front.url)
            assert words in told
            assert SECRET not in told + caplog.text
        assert not elsewhere.requests


def test_a_secret_that_crosses_a_network_unencrypted_is_noted(front, monkeypatch):
    monkeypatch.setenv(access.TOKEN, SECRET)
    with closing(PrometheusClient(front.url)) as asking:
        asking.now_s()
        assert not list(findings.of_source(asking, is_empty=False))
        monkeypatch.setattr(access, "is_loopback", lambda _: False)
        assert [f.id for f in findings.of_source(asking, is_empty=False)] == ["prometheus.no-tls"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_is_verified_against_a_private_authority(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    Command("openssl")(
        *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"),
        *("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", key, "-out", certificate),
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Front(tls=tls) as front:
        front.reply = THE_TIME
        assert access.CA_FILE in complaint(front.url)
        assert not front.requests
        monkeypatch.setenv(access.CA_FILE, str(certificate))
        assert the_time(front.url) == 5
        monkeypatch.setenv(access.CA_FILE, str(key))
        with pytest.raises(InputError, match="no PEM certificate"):
            the_time(front.url)
