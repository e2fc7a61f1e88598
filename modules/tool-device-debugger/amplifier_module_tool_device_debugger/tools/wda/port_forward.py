"""Forwarding a local port to a phone. It uses loopback only, since there is no password."""

import contextlib
import socket
import threading
from collections.abc import Iterator

from ...core.errors import DebuggerError
from ...core.scope import Scope
from .. import usb

LOOPBACK = "127.0.0.1"
_CHUNK_BYTES = 2**16


def free_port(other_than: int = 0) -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        port = int(listener.getsockname()[1])
        return free_port() if port == other_than else port


@contextlib.contextmanager
def holding(port: int) -> Iterator[None]:
    """Bind a port without listening on it, so that no other process can listen there."""
    with contextlib.ExitStack() as held:
        for family in (socket.AF_INET, socket.AF_INET6):
            with contextlib.suppress(OSError):  # taken already, or there is no IPv6
                holder = held.enter_context(socket.socket(family))
                if family == socket.AF_INET6:
                    holder.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
                holder.bind(("", port))
        yield


def forward(udid: str, port: int) -> int:
    """Forward to a phone's port until this process ends, and return the local port.

    Replugging the phone drops only the connections that are open.
    """
    listener = socket.create_server((LOOPBACK, 0))

    def accept() -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                client = listener.accept()[0]
                threading.Thread(target=_join, args=(client, udid, port), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return int(listener.getsockname()[1])


def _join(client: socket.socket, udid: str, port: int) -> None:
    with client, contextlib.suppress(DebuggerError), usb.to_port(Scope(), udid, port) as phone:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=_copy, args=(phone, client), daemon=True)
        answers.start()
        _copy(client, phone)
        answers.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(_CHUNK_BYTES):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
