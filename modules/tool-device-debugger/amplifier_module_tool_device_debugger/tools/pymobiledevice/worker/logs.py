"""The device log, as batches of entries.

The whole phone's log is read and filtered here. An app's first lines come before its pid is known,
and since a phone is never quiet for long, silence shows that the relay has stalled. An empty batch
says that other processes are being heard.
"""

import asyncio
import contextlib
import time
from typing import Any

from pymobiledevice3.exceptions import InvalidServiceError, ProtocolError

from .faults import Fault
from .handlers import Request, handler
from .phone import library

_BATCH_ENTRIES = 200
_FIRST_ENTRY_S = 3.0
_PULSE_S = 0.2
_SYSLOG_END = b"\n\0"


class _Relay:
    """Entries wait only until the reader has to, so a flood is batched and a trickle is not."""

    def __init__(self, request: Request, clock_offset_s: float) -> None:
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


@handler
async def logs(request: Request, executable: str | None, silent_s: float) -> None:
    """`executable` is the end of a process's path; its last part alone is a process name."""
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
    ending, name = f"/{executable}", (executable or "").rpartition("/")[2]
    batch, soon = relay.batch, asyncio.get_running_loop().call_soon
    async with (await library("services.os_trace")).OsTraceService(lockdown) as trace:
        async for entry in trace.syslog():
            if not relay.seen:
                relay.begin()
            relay.seen += 1
            path = entry.filename
            if executable and not path.endswith(ending) and path != name:
                continue
            if not batch:
                soon(relay.flush)
            label = entry.label
            batch.append(
                (
                    entry.message,
                    entry.level,
                    int(entry.timestamp.timestamp() * 1e6),  # a float is slow to spell
                    entry.pid,
                    path,
                    None if entry.image_name == path else entry.image_name,
                    label.subsystem if label else "",
                    label.category if label else "",
                )
            )
            if len(batch) >= _BATCH_ENTRIES:
                relay.flush()
                await relay.request.writer.drain()


async def _read_syslog(lockdown: Any, relay: _Relay, executable: str | None) -> None:
    """The older relay, whose records are text. The caller parses them."""
    name = (executable or "").rpartition("/")[2].encode()
    async with (await library("services.syslog")).SyslogService(lockdown) as syslog:
        relay.begin()
        rest = b""
        # Not its `watch`, which repeats records when a read ends exactly with one.
        while chunk := await syslog.service.recv_any(2**16):
            *records, rest = (rest + chunk).split(_SYSLOG_END)
            relay.seen += len(records)
            relay.batch += [text.decode(errors="replace") for text in records if name in text]
            relay.flush()
            await relay.request.writer.drain()
