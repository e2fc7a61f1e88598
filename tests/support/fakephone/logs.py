"""The two log relays."""

import struct
import time
from dataclasses import dataclass
from plistlib import dumps

_LEVELS = {"Notice": 0, "Info": 1, "Debug": 2, "Error": 16, "Fault": 17}


@dataclass
class Entry:
    message: str
    pid: int
    path: str
    image: str
    time: float
    level: str = "Notice"
    subsystem: str = ""
    category: str = ""


def trace_frame(entry):
    texts = [entry.path, entry.image, entry.message, entry.subsystem, entry.category]
    texts = [text.encode() + b"\0" for text in texts[: 5 if entry.subsystem else 3]]
    header = bytearray(129)
    struct.pack_into("<I", header, 9, entry.pid)
    struct.pack_into("<IxxxxI", header, 55, int(entry.time), int(entry.time % 1 * 1e6))
    header[68] = _LEVELS[entry.level]
    struct.pack_into("<HH", header, 107, len(texts[1]), len(texts[2]))
    if entry.subsystem:
        struct.pack_into("<II", header, 117, len(texts[3]), len(texts[4]))
    body = header + b"".join(texts)
    return b"\x02" + struct.pack("<I", len(body)) + body


def syslog_frame(entry):
    process, sender = (path.rpartition("/")[2] for path in (entry.path, entry.image))
    stamp = time.strftime("%b %d %H:%M:%S", time.localtime(entry.time))
    who = process if sender == process else f"{process}({sender})"
    return f"{stamp} Test-iPhone {who}[{entry.pid}] <{entry.level}>: {entry.message}\n\0".encode()


def serve_trace(phone, wire):
    if wire.read_plist()["Request"] == "PidList":
        names = {str(app.pid): app.info["CFBundleExecutable"] for app in phone.running()}
        listed = {pid: {"ProcessName": name} for pid, name in (names | {"1": "launchd"}).items()}
        wire.send(b"\x01")
        wire.send_plist({"Payload": listed, "Status": "RequestSuccessful"})
        return
    status = dumps({"Status": "RequestSuccessful"})
    wire.send(struct.pack("<II", 4, len(status)) + status)
    _relay(phone, wire, trace_frame)


def serve_syslog(phone, wire):
    _relay(phone, wire, syslog_frame)


def _relay(phone, wire, frame):
    phone.log_readers[wire] = frame
    try:
        phone.log("a log reader connected")
        wire.wait_for_hang_up()
    finally:
        phone.log_readers.pop(wire, None)
