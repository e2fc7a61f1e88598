import contextlib
import socket
import threading

import pytest

from support import standins
from support.agent import is_alive
from support.screens import Screen
from support.standins.wda import Runner
from support.xcode_phone import xcode_phone  # noqa: F401 (a fixture)


def serve_port(phone, local_port):
    """Let the fake phone's port 8100 lead to the stand-in, wherever that listens."""

    def service(_, wire):
        if not (port := local_port()):
            return
        with socket.create_connection(("127.0.0.1", port)) as runner:

            def requests():
                with contextlib.suppress(EOFError, OSError, ValueError):
                    while True:
                        runner.sendall(wire.read(1))

            threading.Thread(target=requests, daemon=True).start()
            while data := runner.recv(65536):
                wire.send(data)
            wire.cut()

    phone.ports[8100] = service


@pytest.fixture
def on_phone(agent, usbmuxd, stand_ins):
    """The screen of a phone whose runner something else started, and start_wda has joined."""
    phone = usbmuxd.add_phone("18.5")
    screen = Screen(agent, phone, "wda")
    screen.runner = Runner(phone.udid, "18.5", is_simulator=False)
    serve_port(phone, lambda: screen.runner.server_port)
    agent.configure(target=phone.udid)
    screen.started = agent.ok("start_wda")
    yield screen
    screen.runner.close()


@pytest.fixture
def bare_phone(agent, usbmuxd, xcode_phone):  # noqa: F811
    """A phone on Xcode and on the cable. Its port opens once a runner process has started."""
    phone = usbmuxd.add_phone("18.5")
    agent.configure(target=phone.udid)
    plain_port = phone.port

    def local_port():
        with standins.state("wda") as saved:
            return saved["ports"].get("8100") if saved and is_alive(saved["pid"]) else None

    serve_port(phone, local_port)
    phone.port = lambda number: plain_port(number) if number != 8100 or local_port() else None
    return phone
