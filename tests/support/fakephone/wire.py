"""One end of a connection."""

import contextlib
import plistlib
import socket
import struct
import threading


class Wire:
    def __init__(self, connection):
        self._socket = connection
        self._reader = connection.makefile("rb")
        self._sending = threading.Lock()

    def read(self, size):
        data = self._reader.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def read_some(self):
        if not (data := self._reader.read1()):
            raise EOFError
        return data

    def unpack(self, layout):
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def send(self, data):
        with self._sending:
            self._socket.sendall(data)

    def read_plist(self):
        return plistlib.loads(self.read(*self.unpack(">I")))

    def send_plist(self, value):
        body = plistlib.dumps(value)
        self.send(struct.pack(">I", len(body)) + body)

    def plists(self):
        while True:
            yield self.read_plist()

    def wait_for_hang_up(self):
        while self._reader.read(1):
            pass

    def cut(self):
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def serve(self, service):
        """Run `service(wire)` on a thread, until either end hangs up."""

        def run():
            with self._socket, self._reader, contextlib.suppress(EOFError, OSError):
                service(self)

        threading.Thread(target=run, daemon=True).start()
