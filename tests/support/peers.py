"""Peers of our own that give one answer, whatever they are asked."""

import contextlib
import socket
import tempfile
import threading


@contextlib.contextmanager
def _serving(listener, answer):
    def serve():
        while True:
            connection, _ = listener.accept()
            with connection, contextlib.suppress(OSError):
                if is_over.is_set():
                    return
                connection.sendall(answer)
                connection.shutdown(socket.SHUT_WR)
                while connection.recv(2**16):  # to close with a request unread would reset it
                    pass

    is_over = threading.Event()
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        with socket.socket(listener.family) as waker:
            waker.connect(listener.getsockname())
        thread.join()


@contextlib.contextmanager
def socket_peer(answer):
    """The path of a unix socket."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.create_server(f"{folder}/peer", family=socket.AF_UNIX) as listener,
        _serving(listener, answer),
    ):
        yield listener.getsockname()


@contextlib.contextmanager
def http_peer(status, body):
    """A URL on loopback."""
    head = b"HTTP/1.0 %d Said\r\nContent-Length: %d\r\n\r\n" % (status, len(body))
    with socket.create_server(("127.0.0.1", 0)) as listener, _serving(listener, head + body):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
