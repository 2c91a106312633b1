"""A webhook's receiver on loopback."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.api import ok


class Receiver(ThreadingHTTPServer):
    """`decide()` gives whether to take a request's events and the status to answer with, or None to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url, self.taken, self.tries = f"http://{self.host}/in/{secrets.token_hex(4)}", [], 0
        self.decide = lambda: (True, 204)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A server that is killed leaves its request unfinished."""

    def add_to(self, tenant, by=None, **fields):
        ok(tenant.operator.api("PATCH", "", {"allowed_hosts": [self.host]}))
        return ok((by or tenant.owner).api("POST", "/webhooks", {"name": "hook", "url": self.url, **fields}))

    def events(self):
        """As they came, with any repeats."""
        bodies = [json.loads(body) for _, body in list(self.taken)]
        return [event for body in bodies for event in (body if isinstance(body, list) else [body])]

    def entries(self):
        """What a consumer has that drops the ids it has seen."""
        return list({event["id"]: event["data"] for event in self.events()}.values())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(size := int(self.headers["Content-Length"]))
        # An earlier test's webhook goes on trying, and this may have been given its receiver's port.
        if self.path.startswith("/in/") and not self.server.url.endswith(self.path):
            return
        self.server.tries += 1
        takes, status = self.server.decide()
        if takes and len(body) == size:
            self.server.taken.append((dict(self.headers), body))
        if status:
            self.send_response(status)
            self.send_header("Location", self.server.url)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass
