"""A relay in front of the tests' S3 server, which can be told to fail."""

import http.client
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Reduce your request rate.</Message></Error>"
DENIED = b"<Error><Code>AccessDenied</Code></Error>"


class Relay(ThreadingHTTPServer):
    """`fault()` decides each request's fate: None, "hang up", "503" or "half".

    Paths that end in `throttled` get a 503. `denies_signed` is as for a role without access.
    """

    request_queue_size = 128

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream_port, self.url = upstream_port, f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda: None
        self.throttled, self.denies_signed, self.denied = None, False, 0
        self._gate, self._outages, self._down_until, self._lock = None, [], 0, threading.Lock()
        self.requests, self.bytes_sent = [], 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def holding(self, pattern, after=0):
        """Let so many requests like "PUT /bucket/key" pass, and hold the rest for this block.

        That stops a run at a known step, however busy the machine. The value says if it is there.
        """
        gate = self._gate = _Gate(pattern, after)
        try:
            yield gate.reached.is_set
        finally:
            gate.opened.set()

    @contextmanager
    def outages(self, steps, seconds):
        """Hang up on everyone for so long, at each (pattern, after) in turn. Gives those left."""
        self._outages, self._outage_seconds = [_Gate(*step) for step in steps], seconds
        try:
            yield self._outages
        finally:
            self._outages = []

    def fate(self, request):
        if (gate := self._gate) and gate.stops(request):
            gate.reached.set()
            gate.opened.wait()
        with self._lock:
            if self._outages and self._outages[0].stops(request):
                del self._outages[0]
                self._down_until = time.monotonic() + self._outage_seconds
        return "hang up" if time.monotonic() < self._down_until else self.fault()

    def handle_error(self, *_):
        pass  # Clients are killed in mid-request on purpose.


class _Gate:
    def __init__(self, pattern, after):
        self._pattern, self._passes = pattern, threading.Semaphore(after)
        self.reached, self.opened = threading.Event(), threading.Event()

    def stops(self, request):
        return re.search(self._pattern, request) and not self._passes.acquire(blocking=False)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        self.close_connection = True
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        fault = self.server.fate(f"{self.command} {self.path}")
        if fault == "hang up":
            return
        if self.server.denies_signed and "Authorization" in self.headers:
            self.server.denied += 1
            status, headers, content = 403, [("Content-Length", len(DENIED))], DENIED
        elif fault == "503" or self.path.endswith(self.server.throttled or ()):
            status, headers, content = 503, [("Content-Length", len(SLOW_DOWN))], SLOW_DOWN
        else:
            upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)
            upstream.request(self.command, self.path, body, dict(self.headers))
            response = upstream.getresponse()
            status, content = response.status, response.read()
            headers = [(k, v) for k, v in response.getheaders() if k != "Transfer-Encoding"]
            upstream.close()
        self.send_response_only(status)
        for name, value in [*headers, ("Connection", "close")]:
            self.send_header(name, value)
        self.end_headers()
        self.server.bytes_sent += len(content)
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if fault == "half" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815
