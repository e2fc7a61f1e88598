"""Finding phones on USB, through usbmuxd or the system's list of USB devices.

This speaks just enough of usbmuxd's protocol that listing phones needs no library.
"""

import contextlib
import os
import plistlib
import re
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.documents import MISSHAPEN, parse_plist, typed
from ..core.errors import DebuggerError
from ..core.programs import find_program, run_program
from ..core.scope import Scope
from ..core.text import one_line
from .phone import PhoneFault

_ADDRESS_VARIABLE = "USBMUXD_SOCKET_ADDRESS"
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


_SYSFS = Path("/sys/bus/usb/devices")
_APPLE = ("apple_vendor_id", "0x05ac")
_MOBILE_PRODUCTS = range(0x1290, 0x12B0)
_HUB_CLASS = "09"
_PROFILER_S = 30


@dataclass(frozen=True)
class Attachment:
    number: int  # changes with every replug
    udid: str
    is_wired: bool


@dataclass(frozen=True)
class UsbDevice:
    name: str
    vendor: str
    product: str
    serial: str
    parent: str
    is_hub: bool
    is_built_in: bool = False

    @property
    def udid(self) -> str | None:
        """The UDID, if this is an iPhone, iPad or Apple TV and not, say, an Apple keyboard."""
        product = re.match(r"0x[0-9a-fA-F]+", self.product)
        is_mobile = product and int(product[0], 16) in _MOBILE_PRODUCTS
        return _as_udid(self.serial) if is_mobile and self.vendor.startswith(_APPLE) else None


def address() -> str:
    """Return usbmuxd's socket path or host:port. libimobiledevice's `UNIX:/path` is accepted."""
    return (os.environ.get(_ADDRESS_VARIABLE) or _DEFAULT_ADDRESS).removeprefix("UNIX:")


def attached(scope: Scope) -> list[Attachment]:
    """List each phone once, preferring its cable to Wi-Fi."""
    try:
        with _connected(scope) as mux:
            records = _ask(mux, MessageType="ListDevices")["DeviceList"]
        every = [
            Attachment(
                typed(record["DeviceID"], int),
                _as_udid(typed(record["Properties"]["SerialNumber"], str)),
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
            f"Restart usbmuxd, or check {_ADDRESS_VARIABLE}.",
        ) from None
    return list({one.udid: one for one in sorted(every, key=lambda one: one.is_wired)}.values())


def is_attached(scope: Scope, udid: str) -> bool:
    """Whether usbmuxd lists the phone. False with no usbmuxd, which on Linux exits when idle."""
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
    """Ask for what a phone tells any computer, such as its name. Empty if it does not answer."""
    with contextlib.suppress(*_BROKEN), _connected(scope) as mux:
        if not _join(mux, phone, LOCKDOWN_PORT):
            return {}
        request = plistlib.dumps({"Label": _CLIENT, "Request": "GetValue"})
        mux.sendall(_LENGTH.pack(len(request)) + request)
        values = _plist(mux, *_LENGTH.unpack(_receive(mux, _LENGTH.size))).get("Value")
        return values if isinstance(values, dict) else {}
    return {}


def to_port(scope: Scope, udid: str, port: int) -> socket.socket:
    """Connect to a TCP port of a phone. The socket has no timeout."""
    for phone in attached(scope):
        if phone.udid == udid:
            with contextlib.suppress(*_BROKEN), _connected(scope) as mux:
                if _join(mux, phone, port):
                    mux.settimeout(None)
                    return mux.dup()
            raise PhoneFault("no_service", detail=f"nothing listens on port {port}")
    raise PhoneFault("absent")


def usb_devices(scope: Scope) -> list[UsbDevice] | None:
    """List USB devices from system_profiler or Linux's sysfs. None if neither answers."""
    if not find_program("system_profiler"):
        return read_sysfs(_SYSFS) if _SYSFS.is_dir() else None
    # macOS 26 replaced the first with the second, and answers the first with nothing.
    for kind in ("SPUSBDataType", "SPUSBHostDataType"):
        done = run_program(scope, ["system_profiler", kind, "-xml"], timeout_s=_PROFILER_S)
        if buses := read_buses(done.stdout_bytes):
            return [device for bus in buses for device in devices_on(bus)]
    return None


def read_buses(xml: bytes) -> list[dict[str, Any]]:
    with contextlib.suppress(*MISSHAPEN):
        return [bus for report in parse_plist(xml) for bus in _items(report)]
    return []


def devices_on(parent: dict[str, Any]) -> Iterator[UsbDevice]:
    for item in _items(parent):
        name = str(item.get("_name", ""))
        maker = re.search(r"\((.{1,200})\)", str(item.get("vendor_id", "")))
        yield UsbDevice(
            name=f"{maker[1] if maker else 'a'} hub" if name == "hub_device" else name,
            vendor=str(item.get("vendor_id") or item.get("USBDeviceKeyVendorID")),
            product=str(item.get("product_id") or item.get("USBDeviceKeyProductID")),
            serial=str(item.get("serial_num") or item.get("USBDeviceKeySerialNumber") or ""),
            parent=str(parent.get("_name", "")),
            is_hub="hub" in name.lower() or bool(_items(item)),
            is_built_in=item.get("Built-in_Device") == "Yes"
            or item.get("USBKeyHardwareType") == "Built-in",
        )
        yield from devices_on(item)


def read_sysfs(root: Path) -> list[UsbDevice]:
    """Read Linux's USB devices. A folder's name is a port path such as 1-2.3; `usb1` is a bus."""

    def read(port: str, name: str) -> str:
        with contextlib.suppress(OSError):
            return (root / port / name).read_text(errors="replace").strip()
        return ""

    ports = sorted(f.name for f in root.iterdir() if re.fullmatch(r"\d+-[\d.]+", f.name))
    return [
        UsbDevice(
            name=read(port, "product") or f"{read(port, 'idVendor')}:{read(port, 'idProduct')}",
            vendor=f"0x{read(port, 'idVendor')}",
            product=f"0x{read(port, 'idProduct')}",
            serial=read(port, "serial"),
            parent=read(port.rpartition(".")[0] or f"usb{port.partition('-')[0]}", "product"),
            is_hub=read(port, "bDeviceClass") == _HUB_CLASS,
            is_built_in=read(port, "removable") == "fixed",
        )
        for port in ports
    ]


def _as_udid(serial: str) -> str:
    """Restore the hyphen that USB drops from a modern, 24-character UDID."""
    return f"{serial[:8]}-{serial[8:]}" if len(serial) == 24 and "-" not in serial else serial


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
    return _plist(mux, _HEADER.unpack(_receive(mux, _HEADER.size))[0] - _HEADER.size)


def _plist(mux: socket.socket, size: int) -> dict[str, Any]:
    answer = parse_plist(_receive(mux, size)) if 0 < size <= _MAX_MESSAGE_BYTES else None
    if not isinstance(answer, dict):
        raise ValueError("the answer is not a property list")
    return answer


def _receive(mux: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (chunk := mux.recv(size - len(data))):
            raise ConnectionResetError("the connection was closed")
        data += chunk
    return data


def _items(node: Any) -> list[dict[str, Any]]:
    items = node.get("_items") if isinstance(node, dict) else None
    return [item for item in items or () if isinstance(item, dict)]
