"""Ports of a fake phone that lead to servers on this machine's loopback."""

import contextlib
import functools
import socket
import threading


def serve_ports(phone, local_port):
    """`local_port(number)` says where a port leads just now, if anywhere."""
    own_port = phone.port

    def port(number):
        if number not in phone.ports and (local := local_port(number)):
            return functools.partial(_relay, local)
        return own_port(number)

    phone.port = port


def _relay(port, wire):
    with socket.create_connection(("127.0.0.1", port)) as server:

        def requests():
            with contextlib.suppress(EOFError, OSError, ValueError):
                while True:
                    server.sendall(wire.read_some())
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_WR)

        threading.Thread(target=requests, daemon=True).start()
        while data := server.recv(65536):
            wire.send(data)
        wire.cut()
