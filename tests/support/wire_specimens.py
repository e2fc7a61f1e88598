"""One small, sound example of each binary format and each protocol that the product reads."""

import io
import json
import plistlib
import struct

from PIL import Image

from support.specimens import SYSLOG, WDA_JSON

_COMMANDS = struct.pack("<II16sQ40x", 0x19, 72, b"__TEXT", 2**32)
_COMMANDS += struct.pack("<II16s", 0x1B, 24, bytes(range(16)))
THIN_MACHO = struct.pack("<8I", 0xFEEDFACF, 0x100000C, 0, 2, 2, len(_COMMANDS), 0, 0) + _COMMANDS
FAT_MACHO = struct.pack(">7I", 0xCAFEBABE, 1, 0x100000C, 0, 28, len(THIN_MACHO), 0) + THIN_MACHO


def _box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


MOVIES = [
    _box(b"ftyp", b"qt  ") + _box(b"moov", _box(b"mvhd", header))
    for header in (struct.pack(">12xII12x", 600, 900), struct.pack(">B19xIQ", 1, 600, 900))
]


def _image(form, mode):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new(mode, (4, 3)).save(file := io.BytesIO(), form, exif=turned)
    return file.getvalue()


IMAGES = [_image("PNG", mode) for mode in ("RGBA", "P", "I;16")]
IMAGES += [_image(form, "RGB") for form in ("JPEG", "TIFF", "WEBP", "BMP", "GIF")]

_PHONE = {"DeviceID": 3, "Properties": {"SerialNumber": "0" * 24, "ConnectionType": "USB"}}
USBMUX_LIST = plistlib.dumps({"DeviceList": [_PHONE]})
LOCKDOWN_VALUES = plistlib.dumps({"Value": {"DeviceName": "Phone", "ProductVersion": "18.5"}})


def usbmux_message(body):
    return struct.pack("<4I", 16 + len(body), 1, 8, 1) + body


def lockdown_answer(body):
    return usbmux_message(plistlib.dumps({"Number": 0})) + struct.pack(">I", len(body)) + body


def dap_message(body):
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def _lines(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


_REFUSED = {"success": False, "message": "no", "body": {"error": {"format": "no such file"}}}
DAP_LINES = _lines(
    {"type": "event", "event": "output", "body": {"output": "(lldb) run\nready\n"}},
    {"type": "response", "command": "launch"} | _REFUSED,
    {"type": "event", "event": "stopped"},
)
DAP_STREAM = b"".join(map(dap_message, DAP_LINES.encode().splitlines()))

_ERROR = {"code": "busy", "message": "It is busy.", "hint": "Wait.", "job": "j1"}
WORKER_ANSWERS = [
    _lines({"result": {"value": {"pid": 77}}}),
    _lines({"result": {"fault": "failed", "detail": "The device is locked"}}),
    _lines({"error": _ERROR}),
]
_ENTRY = ["ready", 16, 1_800_000_000_000_000, 77, "/Weather.app/Weather", None, "com.example", "a"]
WORKER_LOG = _lines([_ENTRY, SYSLOG], [])
LINK_EVENTS = _lines(
    {"id": "a", "progress": "Building"}, {"id": "a", "result": {}}, {"id": "b", "error": _ERROR}
)

_STATUS = {"ios": {"simulatorVersion": "26.5"}, "os": {"version": "26"}, "build": {"version": "9"}}
WDA_REPLIES = [
    json.dumps({"value": _STATUS, "sessionId": "A-1"}),
    WDA_JSON,
    json.dumps({"value": {"ELEMENT": "B-2", "x": 1, "y": 2, "width": 402, "height": 874}}),
    json.dumps({"value": ["Allow", "Not now"]}),
]
WDA_REFUSAL = json.dumps({"value": {"error": "no such element", "message": "It is gone."}})
