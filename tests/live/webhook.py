"""A receiver of notifications on loopback, for Apprise's json://."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "s3cret-t0ken"


class Webhook:
    def __init__(self):
        self.messages, self.attempts, self.status = [], 0, 200
        self.may_answer = threading.Event()
        self.may_answer.set()
        webhook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                webhook.attempts += 1
                if not webhook.may_answer.is_set():
                    webhook.may_answer.wait(60)
                    return
                status = webhook.status
                if status == 200:
                    webhook.messages.append(message)
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/{TOKEN}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()
