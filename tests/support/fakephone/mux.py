"""usbmuxd, on a unix socket."""

import contextlib
import itertools
import plistlib
import shutil
import socket
import struct
import tempfile
import threading
from pathlib import Path

from support.fakephone.phone import FakePhone
from support.fakephone.wire import Wire

_OK, _NO_SUCH, _REFUSED = 0, 2, 3


class FakeUsbmuxd:
    def __init__(self, address=None):
        self._folder = tempfile.mkdtemp(prefix="mux", dir="/tmp")  # short enough for a socket
        self.address = address or f"{self._folder}/usbmuxd"
        self.phones = []
        self._numbers = itertools.count(1)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.address)
        self._listener.listen(128)
        threading.Thread(target=self._accept, daemon=True).start()

    def add_phone(self, version="16.7.2", **state):
        phone = FakePhone(next(self._numbers), version, **state)
        self.phones.append(phone)
        return phone

    def close(self):
        for phone in self.phones:
            phone.unplug()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        Path(self.address).unlink()
        shutil.rmtree(self._folder)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                Wire(self._listener.accept()[0]).serve(self._attend)

    def _attend(self, wire):
        while True:
            length, _, _, tag = wire.unpack("<IIII")
            message = plistlib.loads(wire.read(length - 16))
            answer, service = self._answer(message)
            if isinstance(answer, int):
                answer = {"MessageType": "Result", "Number": answer}
            body = plistlib.dumps(answer)
            wire.send(struct.pack("<IIII", len(body) + 16, 1, 8, tag) + body)
            if service:
                return service(wire)

    def _answer(self, message):
        """The answer, and the service that the connection then becomes, if any."""
        links = {
            phone.number * 10 + index: (phone, transport)
            for phone in self.phones
            for index, transport in enumerate(phone.transports if phone.is_plugged else ())
        }
        owner = next((p for p in self.phones if p.udid == message.get("PairRecordID")), None)
        match message["MessageType"]:
            case "ReadBUID":
                return {"BUID": "FAKE-BUID"}, None
            case "ListDevices" if message.get("kLibUSBMuxVersion") == 3:
                return {"DeviceList": [_attached(n, *link) for n, link in links.items()]}, None
            case "ReadPairRecord" if owner and owner.pair_record:
                return {"PairRecordData": owner.pair_record}, None
            case "SavePairRecord" if owner:
                owner.pair_record = message["PairRecordData"]
                return _OK, None
            case "Connect" if message["DeviceID"] in links:
                service = links[message["DeviceID"]][0].port(socket.ntohs(message["PortNumber"]))
                return (_OK if service else _REFUSED), service
        return _NO_SUCH, None


def _attached(number, phone, transport):
    properties = {"SerialNumber": phone.udid, "ConnectionType": transport, "DeviceID": number}
    return {"MessageType": "Attached", "DeviceID": number, "Properties": properties}
