"""The short-lived child process that is the only user of Apprise.

Apprise and its plugins take 24 MB for good, their logs quote secret URLs, and a receiver that
trickles its answer outlasts any socket timeout. A process that ends cures all three. It reads one
JSON request, and answers in words of its own, so that nothing of a URL can come back.
"""

import json
import logging
import os
import smtplib
import socket
import ssl
import sys
import threading
from typing import Any

# Its parent stops it sooner. This is for a parent that was killed.
_LIFETIME_S = 120
_REASONS: tuple[tuple[type[BaseException], str], ...] = (
    (ConnectionRefusedError, "refused the connection"),
    (socket.gaierror, "has a host name that cannot be found"),
    (ssl.SSLCertVerificationError, "has a certificate that is not trusted"),
    (ssl.SSLError, "does not speak TLS"),
    (TimeoutError, "did not answer in time"),
    (smtplib.SMTPAuthenticationError, "refused the user name or password"),
    (smtplib.SMTPException, "refused the mail"),
    (OSError, "cannot be reached"),
)


class _FailureWitness(logging.Handler):
    """Apprise says only that it failed, but it logs while it is handling the exception."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.reason = "did not take the message"

    def emit(self, record: logging.LogRecord) -> None:
        chain, failure = [], sys.exception()
        while failure and failure not in chain:
            chain.append(failure)
            failure = failure.__cause__ or failure.__context__
        reasons = (why for kind, why in _REASONS for each in chain if isinstance(each, kind))
        self.reason = next(reasons, self.reason)

    def watch_http(self) -> None:
        import requests

        send = requests.Session.send

        def noting_status(*arguments: Any, **options: Any) -> requests.Response:
            response = send(*arguments, **options)
            if not response.ok:
                self.reason = f"answered with HTTP status {response.status_code}"
            return response

        requests.Session.send = noting_status  # type: ignore[method-assign]


def _refusal(url: str) -> str | None:
    import apprise
    from apprise.manager_plugins import NotificationManager

    if service := apprise.Apprise.instantiate(url):
        return None if service.enabled else "needs a Python package that is not installed"
    scheme = url.partition("://")[0].lower()
    if scheme in ("http", "https"):
        return "is not a webhook that Apprise knows. For your own, use json:// or jsons://"
    if scheme in NotificationManager():  # type: ignore[no-untyped-call]
        return "is incomplete or wrong, or needs a Python package that is not installed"
    return "names no service that Apprise knows"


def _failure(url: str, title: str, body: str, kind: str) -> str | None:
    import apprise

    witness = _FailureWitness()
    logging.getLogger("apprise").addHandler(witness)
    witness.watch_http()
    # With no images, no service is sent to Apprise's website for an icon.
    asset = apprise.AppriseAsset(
        app_id="Rigproof", app_desc="Rigproof", image_url_mask="", image_url_logo=""
    )
    sender = apprise.Apprise(url, asset=asset)
    is_sent = sender.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT)
    return None if is_sent else witness.reason


def main() -> int:
    """Answers with a list that has, for each URL, what is wrong or null."""
    deadline = threading.Timer(_LIFETIME_S, os._exit, [1])
    deadline.daemon = True
    deadline.start()
    request = json.load(sys.stdin)
    message = request["message"]
    answer = [_failure(url, **message) if message else _refusal(url) for url in request["urls"]]
    print(f"\n{json.dumps(answer)}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
