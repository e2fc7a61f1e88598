"""The device log, as batches of entries.

The whole phone's log is read and filtered here. An app's first lines come before its pid is known,
and since a phone is never quiet for long, silence shows that the relay has stalled. An empty batch
says that other processes are being heard.
"""

import asyncio
import contextlib
import struct
import time
from collections.abc import Iterable
from typing import Any

from pymobiledevice3.exceptions import InvalidServiceError, ProtocolError

from .faults import Fault
from .phone import WorkerRequest, library

_READ_BYTES = 2**16
_FRAME = struct.Struct("<BI")  # a marker, then the size of the record
_RECORD_MARKER = 2
_MAX_RECORD_BYTES = 2**24
_FIRST_ENTRY_S = 3.0
_PULSE_S = 0.2
_SYSLOG_END = b"\n\0"


class _Relay:
    """Sends entries in one batch per read, so a flood is batched and a trickle is not delayed."""

    def __init__(self, request: WorkerRequest, clock_offset_s: float) -> None:
        self.request = request
        self.batch: list[Any] = []
        self.seen = 0
        self.has_begun = False
        self._clock_offset_s = clock_offset_s

    def begin(self) -> None:
        self.has_begun = True
        self.request.answer(value={"clock_offset_s": self._clock_offset_s})

    def flush(self) -> None:
        if self.batch:
            self.begin()
            self.request.send(self.batch)
            self.batch.clear()


async def logs(request: WorkerRequest, executable: str | None, silent_s: float) -> None:
    """Stream the log of `executable`, which is a process's name or the end of its path."""
    async with request.phone.lockdown(False) as lockdown:
        relay = _Relay(request, await _clock_offset(lockdown))
        reading = asyncio.ensure_future(_read(lockdown, relay, executable))
        try:
            began = heard_at = time.monotonic()
            seen = 0
            while not reading.done() and time.monotonic() - heard_at < silent_s:
                await asyncio.wait([reading], timeout=_PULSE_S)
                if relay.seen != seen:
                    seen, heard_at = relay.seen, time.monotonic()
                    relay.flush()
                    request.send([])
                elif not relay.has_begun:
                    heard_at = time.monotonic()
                    if heard_at - began > _FIRST_ENTRY_S:
                        relay.begin()
            if reading.done():
                reading.result()
            raise Fault("dropped")
        finally:
            reading.cancel()
            relay.flush()


async def _clock_offset(lockdown: Any) -> float:
    """What to add to the phone's time to get this machine's."""
    before = time.time()
    with contextlib.suppress(Exception):
        theirs = await lockdown.get_value(key="TimeIntervalSince1970")
        # Half of the round trip is unknown. Erring late keeps a line inside a later window.
        if isinstance(theirs, float) and time.time() - before < 1:
            return time.time() - theirs
    return 0.0


async def _read(lockdown: Any, relay: _Relay, executable: str | None) -> None:
    try:
        await _read_trace(lockdown, relay, executable)
    except (InvalidServiceError, ProtocolError):
        if relay.seen:
            raise
        await _read_syslog(lockdown, relay, executable)


async def _read_trace(lockdown: Any, relay: _Relay, executable: str | None) -> None:
    """Relay os_trace, reading in bulk because the library takes three awaits for each record."""
    os_trace = await library("services.os_trace")
    name = (executable or "").rpartition("/")[2].encode()
    async with os_trace.OsTraceService(lockdown) as trace:
        async with contextlib.aclosing(trace.syslog()) as entries:
            first = await anext(entries)
        relay.begin()
        relay.seen += 1
        relay.batch += _rows([first], executable)
        rest: bytes | None = b""
        while rest is not None:
            relay.flush()
            await relay.request.writer.drain()
            if not (chunk := await trace.service.recv_any(_READ_BYTES)):
                return
            records, rest = _whole_records(rest + chunk)
            relay.seen += len(records)
            # Nearly all of a phone's log is from other processes, and need not be parsed.
            likely = (record for record in records if name in record)
            relay.batch += _rows(map(os_trace.parse_syslog_entry, likely), executable)


def _whole_records(data: bytes) -> tuple[list[bytes], bytes | None]:
    """Split off the whole records. Also returns the remaining bytes, or None if malformed."""
    records: list[bytes] = []
    start = 0
    while len(data) - start >= _FRAME.size:
        marker, size = _FRAME.unpack_from(data, start)
        if marker != _RECORD_MARKER or size > _MAX_RECORD_BYTES:
            return records, None
        if (end := start + _FRAME.size + size) > len(data):
            break
        records.append(data[end - size : end])
        start = end
    return records, data[start:]


def _rows(entries: Iterable[Any], executable: str | None) -> list[tuple[Any, ...]]:
    ending, name = f"/{executable}", (executable or "").rpartition("/")[2]
    return [
        (
            entry.message,
            entry.level,
            round(entry.timestamp.timestamp() * 1e6),  # a float is slow to spell
            entry.pid,
            entry.filename,
            None if entry.image_name == entry.filename else entry.image_name,
            entry.label.subsystem if entry.label else "",
            entry.label.category if entry.label else "",
        )
        for entry in entries
        if not executable or entry.filename.endswith(ending) or entry.filename == name
    ]


async def _read_syslog(lockdown: Any, relay: _Relay, executable: str | None) -> None:
    """Relay the older syslog service, whose records are text that the client parses."""
    name = (executable or "").rpartition("/")[2].encode()
    async with (await library("services.syslog")).SyslogService(lockdown) as syslog:
        relay.begin()
        rest = b""
        # Not its `watch`, which repeats records when a read ends exactly with one.
        while chunk := await syslog.service.recv_any(_READ_BYTES):
            *records, rest = (rest + chunk).split(_SYSLOG_END)
            relay.seen += len(records)
            relay.batch += [text.decode(errors="replace") for text in records if name in text]
            relay.flush()
            await relay.request.writer.drain()
