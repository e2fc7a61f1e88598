"""A phone's own log as a channel. It needs no disk image, and it can be joined at any time."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

from ...core.documents import MISSHAPEN, typed
from ...core.log.format import MARKER_PREFIX, Kind, Level
from ...tools.device_syslog import read_record
from ...tools.pymobiledevice.client import Stream, Worker
from ...tools.unified_log import Record
from ..source import Channel, Entry

_PULSE_S = 2.0
_STALE_S = 10.0
_TRACE_LEVELS = {1: Level.INFO, 2: Level.DEBUG, 16: Level.ERROR, 17: Level.FAULT}
_SYSLOG_LEVELS = {level.name.title(): level for level in Level} | {
    "Critical": Level.FAULT,
    "Alert": Level.FAULT,
    "Emergency": Level.FAULT,
}


class DeviceLog(Channel):
    """The lines of one executable, given by the end of its path or by its name alone.

    `classify` says whose a record is, or None to leave it out. If the whole phone logs nothing for
    `silent_s`, the worker ends the stream, so the pump is the one place that restarts it.
    """

    name = "device log"
    is_structured = True
    can_reconnect = True

    def __init__(
        self,
        worker: Worker,
        executable: str,
        silent_s: float,
        classify: Callable[[Record], Kind | None],
    ) -> None:
        self._worker = worker
        self._executable = executable
        self._silent_s = silent_s
        self._classify = classify
        self._stream: Stream | None = None
        self._clock_offset_s = 0.0
        self._heard_at = 0.0
        self._is_open = False

    def reconnect(self) -> None:
        old, self._stream = self._stream, None
        if old:
            old.close()
        stream = self._worker.stream(
            "logs", "opening the device log", executable=self._executable, silent_s=self._silent_s
        )
        self._clock_offset_s = stream.result["clock_offset_s"]
        self._stream, self._is_open = stream, True

    def fileno(self) -> int | None:
        return self._stream.fileno() if self._stream else None

    def read(self) -> bytes | None:
        data = self._stream.read() if self._stream else None
        if data:
            self._heard_at = time.time()
        self._is_open = data is not None
        return data

    def doubt(self, since: float) -> str | None:
        """A phone logs all the time, so a log that works has been heard lately."""
        lately = max(since, time.time() - _STALE_S)
        for _ in self._worker.scope.within(_PULSE_S).polls():
            if self._heard_at > lately or not self._is_open:  # a drop has its own marker
                return None
        return "no process of the phone has been heard, so the device log may have stalled"

    def decode(self, line: bytes) -> Iterator[Entry]:
        try:
            for sent in typed(json.loads(line), list):
                is_text = isinstance(sent, str)
                record = self._from_syslog(sent) if is_text else self._from_trace(sent)
                if record and (kind := self._classify(record)) is not None:
                    yield Entry(record.text, record.level, record.time, kind)
        except MISSHAPEN:
            yield Entry(f"{MARKER_PREFIX}gap: messages of the device log were lost", kind=Kind.GAP)

    def _from_trace(self, fields: list[Any]) -> Record:
        message, level, microseconds, pid, process, sender, *label = fields
        level = _TRACE_LEVELS.get(level, Level.DEFAULT)
        # One image can be spelled with and without /private, and is compared by its path.
        process = process.removeprefix("/private")
        sender = process if sender is None else sender.removeprefix("/private")
        when = microseconds / 1e6 + self._clock_offset_s
        return Record(message, level, when, pid, process, sender, *label)

    def _from_syslog(self, text: str) -> Record | None:
        """Its time has neither year nor zone, so the line is dated by its arrival."""
        found = read_record(text)
        if found is None or found.process != self._executable.rpartition("/")[2]:
            return None
        level = _SYSLOG_LEVELS.get(found.level, Level.DEFAULT)
        sender = f"/{found.sender or found.process}"
        return Record(found.message, level, None, found.pid, f"/{found.process}", sender, "", "")
