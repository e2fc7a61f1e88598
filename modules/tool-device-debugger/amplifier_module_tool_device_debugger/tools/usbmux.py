"""Just enough of usbmuxd's protocol to list phones, so that a list needs no library."""

import contextlib
import os
import plistlib
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..core.documents import MISSHAPEN, parse_plist, typed
from ..core.errors import DebuggerError
from ..core.scope import Scope
from ..core.text import one_line
from .phone_faults import PhoneFault

ADDRESS_VARIABLE = "USBMUXD_SOCKET_ADDRESS"
LOCKDOWN_PORT = 62078
_DEFAULT_ADDRESS = "/var/run/usbmuxd"
_HEADER = struct.Struct("<IIII")  # length with the header, version, type, tag
_LENGTH = struct.Struct(">I")
_PLIST_VERSION, _PLIST_TYPE = 1, 8
_CLIENT = "device-debugger"
# The worker's library states the same version, so usbmuxd lists the same phones to both.
_INTRODUCTION = {"ProgName": _CLIENT, "ClientVersionString": _CLIENT, "kLibUSBMuxVersion": 3}
_ANSWER_S = 3.0
_MAX_MESSAGE_BYTES = 2**22
_BROKEN = (OSError, ValueError)


@dataclass(frozen=True)
class Attachment:
    number: int  # changes with every replug
    udid: str
    is_wired: bool


def address() -> str:
    """A socket's path or host:port, also from libimobiledevice's `UNIX:/path`."""
    return (os.environ.get(ADDRESS_VARIABLE) or _DEFAULT_ADDRESS).removeprefix("UNIX:")


def as_udid(serial: str) -> str:
    """USB gives the 24 characters of a modern UDID without its hyphen."""
    return f"{serial[:8]}-{serial[8:]}" if len(serial) == 24 and "-" not in serial else serial


def attached(scope: Scope) -> list[Attachment]:
    """Each phone once, by its cable if it is also on Wi-Fi."""
    try:
        with _connected(scope) as mux:
            records = _ask(mux, MessageType="ListDevices")["DeviceList"]
        every = [
            Attachment(
                typed(record["DeviceID"], int),
                as_udid(typed(record["Properties"]["SerialNumber"], str)),
                record["Properties"].get("ConnectionType") == "USB",
            )
            for record in records
        ]
    except (FileNotFoundError, ConnectionRefusedError):
        raise PhoneFault("no_usbmuxd") from None
    except (OSError, *MISSHAPEN) as error:
        raise DebuggerError(
            "tool_failed",
            f"usbmuxd at {one_line(address())} gave no list of phones: {one_line(str(error))}.",
            f"Restart usbmuxd, or check {ADDRESS_VARIABLE}.",
        ) from None
    return list({one.udid: one for one in sorted(every, key=lambda one: one.is_wired)}.values())


def is_attached(scope: Scope, udid: str) -> bool:
    """False without usbmuxd too: on Linux it leaves with the last phone."""
    try:
        return any(phone.udid == udid for phone in attached(scope))
    except DebuggerError:
        scope.check("asking usbmuxd")
        return False


def has_pair_record(scope: Scope, udid: str) -> bool | None:
    with contextlib.suppress(*_BROKEN), _connected(scope) as mux:
        return "PairRecordData" in _ask(mux, MessageType="ReadPairRecord", PairRecordID=udid)
    return None


def public_values(scope: Scope, phone: Attachment) -> dict[str, Any]:
    """What a phone tells any computer, such as its name. Empty if it does not answer."""
    with contextlib.suppress(*_BROKEN), _connected(scope) as mux:
        if not _join(mux, phone, LOCKDOWN_PORT):
            return {}
        request = plistlib.dumps({"Label": _CLIENT, "Request": "GetValue"})
        mux.sendall(_LENGTH.pack(len(request)) + request)
        values = _plist(mux, *_LENGTH.unpack(_exactly(mux, _LENGTH.size))).get("Value")
        return values if isinstance(values, dict) else {}
    return {}


def to_port(scope: Scope, udid: str, port: int) -> socket.socket:
    """A connection to a TCP port of one phone. It blocks without limit."""
    for phone in attached(scope):
        if phone.udid == udid:
            with contextlib.suppress(*_BROKEN), _connected(scope) as mux:
                if _join(mux, phone, port):
                    mux.settimeout(None)
                    return mux.dup()
            raise PhoneFault("no_service", detail=f"nothing listens on port {port}")
    raise PhoneFault("absent")


def _join(mux: socket.socket, phone: Attachment, port: int) -> bool:
    request = {"DeviceID": phone.number, "PortNumber": socket.htons(port)}
    return not _ask(mux, MessageType="Connect", **request).get("Number")


@contextlib.contextmanager
def _connected(scope: Scope) -> Iterator[socket.socket]:
    scope.check("asking usbmuxd")
    where = address()
    host, is_tcp, port = where.rpartition(":")
    if is_tcp and not (port.isdecimal() and int(port) < 2**16):
        raise ValueError("that is neither a path nor host:port")
    with socket.socket(socket.AF_INET if is_tcp else socket.AF_UNIX) as mux:
        mux.settimeout(max(0.05, min(_ANSWER_S, scope.remaining_s)))
        mux.connect((host, int(port)) if is_tcp else where)
        yield mux


def _ask(mux: socket.socket, **message: Any) -> dict[str, Any]:
    body = plistlib.dumps(_INTRODUCTION | message)
    mux.sendall(_HEADER.pack(_HEADER.size + len(body), _PLIST_VERSION, _PLIST_TYPE, 1) + body)
    return _plist(mux, _HEADER.unpack(_exactly(mux, _HEADER.size))[0] - _HEADER.size)


def _plist(mux: socket.socket, size: int) -> dict[str, Any]:
    answer = parse_plist(_exactly(mux, size)) if 0 < size <= _MAX_MESSAGE_BYTES else None
    if not isinstance(answer, dict):
        raise ValueError("the answer is not a property list")
    return answer


def _exactly(mux: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (chunk := mux.recv(size - len(data))):
            raise ConnectionResetError("the connection was closed")
        data += chunk
    return data
