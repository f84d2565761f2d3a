"""A loopback web server whose pages a test sets."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Website(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.pages = {}
        self.visits = []
        self.closing = threading.Event()

    def serve(self, path, body, media_type="text/html", status=200, **headers):
        """`body` is text, bytes, or a function of the query that returns either."""
        self.pages[path] = (status, {"Content-Type": media_type, **headers}, body)
        return f"http://{self.host}{path}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.visits.append((self.headers["Host"], url.path))
        status, headers, body = self.server.pages.get(url.path, (404, {}, ""))
        if callable(body):
            body = body(dict(parse_qsl(url.query)))
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *_):
        pass


@contextmanager
def website():
    with Website() as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            site.shutdown()
