"""A WebSocket client for a few text messages. No required dependency has one."""

import base64
import itertools
import os
import socket
from typing import Self

_LAST, _MASKED = 0x80, 0x80
_TEXT, _CLOSE, _PING, _PONG = 0x1, 0x8, 0x9, 0xA
_LENGTH_BYTES = {126: 2, 127: 8}
_MAX_BYTES = 16 * 2**20
_MAX_HEADERS = 100


class WebSocket:
    """Every failure is an `OSError`."""

    def __init__(self, host: str, port: int, path: str, origin: str, timeout_s: float) -> None:
        self._socket = socket.create_connection((host, port), timeout_s)
        self._reader = self._socket.makefile("rb")
        key = base64.b64encode(os.urandom(16)).decode()
        self._greeting = (
            f"GET {path} HTTP/1.1\r\nHost: {host}:{port}\r\nOrigin: {origin}\r\n"
            "Upgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )

    def __enter__(self) -> Self:
        try:
            self._socket.sendall(self._greeting.encode())
            rows = iter(lambda: self._reader.readline(8192).strip(), b"")
            if b" 101 " not in b"".join(list(itertools.islice(rows, _MAX_HEADERS))[:1]):
                raise ConnectionError("The server refused the WebSocket.")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()
        self._socket.close()

    def send(self, text: str) -> None:
        self._send_frame(_TEXT, text.encode())

    def receive(self) -> str:
        message = b""
        while True:
            first, length = self._read(2)
            if length in _LENGTH_BYTES:
                length = int.from_bytes(self._read(_LENGTH_BYTES[length]))
            kind = first & 0xF
            if kind == _CLOSE or len(message) + length > _MAX_BYTES:
                raise ConnectionError("The WebSocket closed, or sent too much.")
            data = self._read(length)
            if kind == _PING:
                self._send_frame(_PONG, data)
            elif kind != _PONG:
                message += data
                if first & _LAST:
                    return message.decode(errors="replace")

    def _send_frame(self, kind: int, data: bytes) -> None:
        size, mask = len(data), os.urandom(4)
        code = size if size < 126 else 126 if size < 2**16 else 127
        length = size.to_bytes(_LENGTH_BYTES[code]) if code in _LENGTH_BYTES else b""
        masked = bytes(byte ^ key for byte, key in zip(data, itertools.cycle(mask)))
        self._socket.sendall(bytes([_LAST | kind, _MASKED | code]) + length + mask + masked)

    def _read(self, count: int) -> bytes:
        if len(data := self._reader.read(count)) < count:
            raise ConnectionError("The WebSocket closed.")
        return data
