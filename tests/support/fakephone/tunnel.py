"""The tunnel of iOS 17.4+: raw IPv6, a TCP that never retransmits, and service discovery."""

import contextlib
import json
import socket
import struct
import threading

from support.fakephone.wire import Wire

_PHONE, _HOST = "fd00:f00::1", "fd00:f00::2"
_DISCOVERY_PORT = 58783
_MTU, _SEGMENT_BYTES = 16000, 15000
_TCP = 6
_FIN, _SYN, _RST, _PUSH, _ACK = 1, 2, 4, 8, 16
# The largest segment, and a window scale, without which the library's handshake never ends.
_SYN_OPTIONS = struct.pack(">BBHBBBB", 2, 4, _SEGMENT_BYTES, 1, 3, 3, 7)
_IN_FLIGHT_BYTES = 60_000


def serve(phone, wire, services):
    magic, size = wire.unpack(">8sH")
    assert magic == b"CDTunnel" and json.loads(wire.read(size))["type"] == "clientHandshakeRequest"
    settings = {
        "clientParameters": {"address": _HOST, "mtu": _MTU},
        "serverAddress": _PHONE,
        "serverRSDPort": _DISCOVERY_PORT,
    }
    body = json.dumps(settings).encode()
    wire.send(magic + struct.pack(">H", len(body)) + body)
    names = dict(enumerate(services, 50_000))
    ports = {port: services[name] for port, name in names.items()}
    ports[_DISCOVERY_PORT] = lambda phone, inner: _serve_discovery(phone, inner, names)
    connections = {}
    try:
        while True:
            _, size, protocol, _, source, destination = wire.unpack(">IHBB16s16s")
            segment = wire.read(size)
            if protocol != _TCP:
                continue
            theirs, ours, sequence, acked, offset, flags = struct.unpack_from(">HHIIBB", segment)
            if flags & _SYN and ours in ports:
                link = _Connection(wire, destination + source, ours, theirs, sequence)
                connections[theirs, ours] = link
                link.accept(lambda inner, port=ours: ports[port](phone, inner))
            elif link := connections.get((theirs, ours)):
                link.receive(sequence, acked, flags, segment[offset // 16 * 4 :])
    finally:
        for link in connections.values():
            link.cut()


class _Connection:
    """Joins one TCP connection to a socket pair, at whose other end an ordinary service runs."""

    def __init__(self, wire, addresses, ours, theirs, their_sequence):
        self._wire = wire
        self._addresses = addresses
        self._ports = ours, theirs
        self._sent = self._acked = 0
        self._expected = (their_sequence + 1) % 2**32
        self._turn = threading.Condition()
        self._near, self._far = socket.socketpair()

    def accept(self, service):
        self._send(_SYN, options=_SYN_OPTIONS)
        Wire(self._far).serve(service)
        threading.Thread(target=self._carry, daemon=True).start()

    def receive(self, sequence, acked, flags, data):
        with self._turn:
            self._acked = max(self._acked, acked)
            self._turn.notify()
        if flags & _RST:
            self.cut()
        elif data or flags & _FIN:
            if sequence == self._expected:
                self._expected = (sequence + len(data) + (flags & _FIN)) % 2**32
                with contextlib.suppress(OSError):
                    self._near.sendall(data)
                    if flags & _FIN:
                        self._near.shutdown(socket.SHUT_WR)
            self._send(0)

    def cut(self):
        with contextlib.suppress(OSError):
            self._near.shutdown(socket.SHUT_RDWR)
        with self._turn:
            self._acked = 2**32
            self._turn.notify()

    def _carry(self):
        with self._near, contextlib.suppress(OSError):
            while data := self._near.recv(_SEGMENT_BYTES):
                with self._turn:
                    self._turn.wait_for(lambda: 0 < self._acked > self._sent - _IN_FLIGHT_BYTES)
                self._send(_PUSH, data)
            self._send(_FIN)

    def _send(self, flags, data=b"", options=b""):
        with self._turn:
            numbers = (self._sent, self._expected, (20 + len(options)) * 4, flags | _ACK)
            segment = bytearray(struct.pack(">HHIIBBHI", *self._ports, *numbers, 0xFFFF, 0))
            segment += options + data
            covered = self._addresses + struct.pack(">II", len(segment), _TCP) + segment
            # The one's complement sum of 16-bit words is the number modulo 0xFFFF.
            total = int.from_bytes(covered + bytes(len(covered) % 2)) % 0xFFFF
            struct.pack_into(">H", segment, 16, (0xFFFF - total) % 0xFFFF)
            header = struct.pack(">IHBB", 6 << 28, len(segment), _TCP, 64) + self._addresses
            self._wire.send(header + segment)
            self._sent += len(data) + bool(flags & (_SYN | _FIN))


def _serve_discovery(phone, wire, names):
    """HTTP/2 without headers: empty settings, then the peer's description on stream 1."""
    wire.read(24)
    properties = {"UniqueDeviceID": phone.udid, "ProductType": "iPhone14,5"}
    description = {
        "Properties": properties | {"OSVersion": phone.version},
        "Services": {name: {"Port": str(port)} for port, name in names.items()},
    }
    payload = struct.pack("<II", 0x42133742, 5) + _xpc(description)
    message = struct.pack("<IIQQ", 0x29B00B92, 0x101, len(payload), 0) + payload
    wire.send(_frame(4, 0, b"") + _frame(0, 1, message))
    wire.wait_for_hang_up()


def _frame(kind, stream, body):
    return len(body).to_bytes(3) + struct.pack(">BBI", kind, 0, stream) + body


def _xpc(value):
    if isinstance(value, str):
        return struct.pack("<II", 0x9000, len(value) + 1) + _padded(value)
    body = b"".join(_padded(key) + _xpc(item) for key, item in value.items())
    return struct.pack("<III", 0xF000, len(body) + 4, len(value)) + body


def _padded(text):
    return text.encode() + bytes(4 - len(text) % 4)
