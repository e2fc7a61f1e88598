"""What a warm remote call adds, through a real sshd on loopback."""

import multiprocessing
import socket
import statistics
import threading
import time
from queue import SimpleQueue

from harness import Figure, seconds

from support.agent import Agent
from support.sshd import Mac

_ONE_WAY_S = 0.025
_FILES = 500


def _carry(source, sink):
    """Pass bytes on late, as a long wire does: a delay does not hold up what follows."""
    chunks = SimpleQueue()

    def deliver():
        while (item := chunks.get())[1]:
            time.sleep(max(0, item[0] - time.monotonic()))
            sink.sendall(item[1])
        sink.close()

    threading.Thread(target=deliver, daemon=True).start()
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    data = True
    while data:
        try:
            data = source.recv(2**16)
        except OSError:
            data = b""
        chunks.put((time.monotonic() + _ONE_WAY_S, data))


def _relay(listener, port):
    while True:
        near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for ends in ((near, far), (far, near)):
            threading.Thread(target=_carry, args=ends, daemon=True).start()


def _slow_port(port):
    """The wire is a process of its own, so that it does not compete for the caller's GIL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        context = multiprocessing.get_context("spawn")
        context.Process(target=_relay, args=(listener, port), daemon=True).start()
        return listener.getsockname()[1]


def _echoing():
    """A connection whose bytes come straight back, over a wire of the same length."""
    listener = socket.create_server(("127.0.0.1", 0))

    def echo():
        with listener, listener.accept()[0] as peer:
            while data := peer.recv(1):
                peer.sendall(data)

    threading.Thread(target=echo, daemon=True).start()
    return socket.create_connection(("127.0.0.1", _slow_port(listener.getsockname()[1])))


def figures(project):
    for number in range(_FILES):
        (project / f"View{number}.swift").write_text("struct View {}\n")
    (project / "build.log").write_text("** BUILD SUCCEEDED **\n")
    mac = Mac(project.parent / "mac").start()
    try:
        slow = mac.settings | {"ssh_host": f"test-mac:{_slow_port(mac.port)}"}
        here, there = Agent(project), Agent(project, config=slow)
        with _echoing() as wire:
            yield _added("status", here, there, wire, "status")
            # Checking the project takes time for each file, but makes no second round trip.
            what = f"a call that checks {_FILES} files"
            yield _added(what, here, there, wire, "explain", path="build.log")
    finally:
        mac.close()


def _added(what, here, there, wire, operation, **parameters):
    works = (
        lambda: there.ok(operation, **parameters),
        lambda: wire.send(b".") and wire.recv(1),
        lambda: here.ok(operation, **parameters),
    )
    runs = [[seconds(work) * 1e3 for work in works] for _ in range(42)][1:]
    remote, trip, local = map(statistics.median, zip(*runs, strict=True))
    basis = f"{remote:.1f} ms there, {local:.1f} ms here, {trip:.1f} ms for a round trip"
    name = f"remote {what}, beyond one round trip"
    return Figure(name, remote - local - trip, None, "ms", basis)
