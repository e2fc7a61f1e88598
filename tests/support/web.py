"""A real web server on loopback, with or without TLS, and the interpreter that has mitmproxy."""

import base64
import contextlib
import gzip
import hashlib
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.agent import ROOT

PROXY_PYTHON = ROOT / ".venv-proxy/bin/python"
ISSUED_TOKEN = "issued-7Hq2Lm9Xw4"
_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_PAGES = {
    "/gzip": (
        {"Content-Type": "text/plain; charset=iso-8859-1", "Content-Encoding": "gzip"},
        gzip.compress("café".encode("latin-1")),
    ),
    "/image": ({"Content-Type": "image/png"}, b"\x89PNG\r\n\x1a\n\0\0"),
    "/large": ({"Content-Type": "text/plain"}, b"word " * 100_000),
    "/login": (
        {"Set-Cookie": f"sid=cookie-{ISSUED_TOKEN}"},
        json.dumps({"user": "ada", "access_token": ISSUED_TOKEN}).encode(),
    ),
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        path = self.path.partition("?")[0]
        if path in ("/events", "/socket"):
            self.close_connection = True
            return self._events() if path == "/events" else self._socket()
        if path == "/hinted":
            self.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </image>\r\n\r\n")
            self._begin(200, {"Transfer-Encoding": "chunked", "Trailer": "X-Sum"})
            return self.wfile.write(b"2\r\nhi\r\n0\r\nX-Sum: 1\r\n\r\n")
        echo = {"path": path, "heard": self.headers.get("Authorization", "").rpartition(" ")[2]}
        headers, body = _PAGES.get(path, ({}, json.dumps(echo).encode()))
        self._begin(503 if path == "/broken" else 200, headers | {"Content-Length": len(body)})
        return self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _events(self):
        """Send one event, and the next only once the client has asked for /go."""
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self.wfile.write(b"4\r\none\n\r\n")
        while "/go" not in self.server.paths and not self.server.is_over.wait(0.02):
            pass
        self.wfile.write(b"4\r\ntwo\n\r\n0\r\n\r\n")

    def _socket(self):
        """Answer one short WebSocket message with the same in capitals."""
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + _WEBSOCKET_GUID).encode())
        accept = {"Sec-WebSocket-Accept": base64.b64encode(digest.digest()).decode()}
        self._begin(101, {"Upgrade": "websocket", "Connection": "Upgrade"} | accept)
        size, mask = self.rfile.read(2)[1] & 127, self.rfile.read(4)
        text = bytes(byte ^ mask[at % 4] for at, byte in enumerate(self.rfile.read(size)))
        self.wfile.write(bytes([0x81, size]) + text.upper())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def web_server(tls_folder=None):
    """Yield a server with its `url`, the `paths` that it was asked for, and any `certificate`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.paths, server.is_over = [], threading.Event()
    server.url = f"{'https' if tls_folder else 'http'}://127.0.0.1:{server.server_port}"
    if tls_folder:
        server.certificate, key = str(tls_folder / "server.pem"), str(tls_folder / "server.key")
        argv = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
        argv += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key]
        subprocess.run([*argv, "-out", server.certificate], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(server.certificate, key)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.is_over.set()
        server.shutdown()
        server.server_close()
