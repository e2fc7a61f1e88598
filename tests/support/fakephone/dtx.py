"""DTX, the framing of Instruments and of the accessibility inspector."""

import itertools
import struct

from support.fakephone.archive import Instance, archive, unarchive

_HEADER = "<IIHHIIIiI"
_MAGIC = 0x1F3D5B79
_OK, _CALL, _OBJECT, _ERROR = 0, 2, 3, 4
_NO_KEY, _BUFFER = 10, 2
_NUMBERS = {3: "<i", 6: "<q", 9: "<d"}
_FRAGMENT_BYTES = 2**16


class Refusal(Exception):
    """Raised by a method, to answer with an NSError. Each text is the cause of the one before."""

    def as_error(self, depth=0):
        facts = {"NSLocalizedDescription": self.args[depth]}
        if depth + 1 < len(self.args):
            facts["NSUnderlyingError"] = self.as_error(depth + 1)
        return Instance("NSError", {"NSCode": 1, "NSDomain": "Fake", "NSUserInfo": facts})


class Channel:
    def __init__(self, wire, code, identifiers):
        self._wire = wire
        self._code = code
        self._identifiers = identifiers

    def call(self, selector, *arguments):
        parts = [b"" if value is None else archive(value) for value in arguments]
        aux = b"".join(struct.pack("<III", _NO_KEY, _BUFFER, len(part)) + part for part in parts)
        aux = struct.pack("<QQ", 0x1F0, len(aux)) + aux
        self._send(_CALL, aux, selector, next(self._identifiers), 0, -self._code)

    def notify(self, value):
        self._send(_OBJECT, b"", value, next(self._identifiers), 0, -self._code)

    def reply(self, identifier, kind, value):
        self._send(kind, b"", value, identifier, 1, self._code)

    def _send(self, kind, aux, value, *address):
        payload = b"" if value is None else archive(value)
        body = struct.pack("<IIII", kind, len(aux), len(aux) + len(payload), 0) + aux + payload
        pieces = [body[i : i + _FRAGMENT_BYTES] for i in range(0, len(body), _FRAGMENT_BYTES)]
        sized = [(len(piece), piece) for piece in pieces]
        if len(sized) > 1:  # then the first fragment holds nothing but the total
            sized.insert(0, (len(body), b""))
        self._wire.send(
            b"".join(
                struct.pack(_HEADER, _MAGIC, 32, index, len(sized), size, *address, 0) + piece
                for index, (size, piece) in enumerate(sized)
            )
        )


def serve(wire, methods, greet):
    """`methods` maps selectors to `function(channel, *arguments)`; `greet` speaks first."""
    identifiers = itertools.count(100_000)
    methods = {
        "_notifyOfPublishedCapabilities:": lambda channel, capabilities: None,
        "_requestChannelWithCode:identifier:": lambda channel, code, name: None,
        **methods,
    }
    greet(Channel(wire, 0, identifiers))
    while True:
        magic, _, _, count, size, identifier, _, code, wants_reply = wire.unpack(_HEADER)
        assert magic == _MAGIC and count == 1
        body = wire.read(size)
        kind, aux_size = struct.unpack_from("<II", body)
        if kind != _CALL:
            continue
        channel = Channel(wire, code, identifiers)
        method = methods[unarchive(body[16 + aux_size :])]
        try:
            value = method(channel, *_arguments(body[32 : 16 + aux_size]))
            kind = _OK if value is None else _OBJECT
        except Refusal as refusal:
            kind, value = _ERROR, refusal.as_error()
        if wants_reply:
            channel.reply(identifier, kind, value)


def _arguments(aux):
    while aux:
        kind, aux = struct.unpack_from("<I", aux, 4)[0], aux[8:]
        if kind == _BUFFER:
            size = 4 + struct.unpack_from("<I", aux)[0]
            yield unarchive(aux[4:size])
        else:
            size = struct.calcsize(_NUMBERS[kind])
            yield struct.unpack_from(_NUMBERS[kind], aux)[0]
        aux = aux[size:]
