"""Appending to a log, and cutting a stream of bytes into its lines."""

import contextlib
import os
import threading
import time
from pathlib import Path

from .format import (
    HEADER,
    INDEX_FILE,
    MAGIC,
    MARKER_PREFIX,
    MAX_CONTINUES,
    RECORD,
    TEXT_FILE,
    VERSION,
    Kind,
    Level,
)

_KEPT_AFTER_LIMIT_BYTES = 16 * 1024

# A prompt has no newline, so an unfinished line counts as finished once its writer falls silent.
OPEN_LINE_S = 0.5
_HELD_BYTES = 256 * 1024


class LogWriter:
    """Appends to a log. One process writes, and its threads may share the writer.

    It never raises for lack of room: it counts the lines that it loses, and leaves a gap marker.
    """

    def __init__(self, folder: Path, limit_bytes: int | None = None) -> None:
        """Open the log in `folder`, creating it or carrying on after its last whole batch."""
        self._text = os.open(folder / TEXT_FILE, os.O_RDWR | os.O_CREAT, 0o600)
        self._index = os.open(folder / INDEX_FILE, os.O_RDWR | os.O_CREAT, 0o600)
        self._limit_bytes = limit_bytes
        self._lock = threading.RLock()
        self._open_line: tuple[object, Kind, Level, float | None] | None = None
        self._unfinished: dict[object, int] = {}  # each source's line that awaits its rest
        self._lost_lines = 0
        self._is_full = False
        self._overflow = b""
        self._full_at = 0.0
        self.count = self._offset = 0
        self.losing: str | None = None  # why lines are being dropped now
        self._batches = max(0, (os.fstat(self._index).st_size - HEADER.size) // RECORD.size)
        if self._batches:
            last = os.pread(self._index, RECORD.size, self._record_offset(self._batches - 1))
            self.count, self._offset = RECORD.unpack(last)[:2]
        else:
            _write_all(self._index, HEADER.pack(MAGIC, VERSION), 0)

    def append(
        self,
        data: bytes,
        kind: Kind = Kind.APP,
        level: Level = Level.UNKNOWN,
        event_time: float | None = None,
        source: object = None,
        is_unfinished: bool = False,
    ) -> None:
        """Add whole lines. Data with no final newline leaves a line open for its `source`.

        `is_unfinished` says that the last newline is ours: the source's next line is its rest.
        """
        with self._lock:
            if self._open_line and self._open_line[0] is not source:
                self._close_line()
            if not self._is_full and self._would_overflow(data):
                self._become_full()
            if self._is_full:
                self._lost_lines += data.count(b"\n")
                self._overflow = (self._overflow + data)[-_KEPT_AFTER_LIMIT_BYTES:]
                return
            if self.losing and not self._report_disk_loss():
                self._lost_lines += data.count(b"\n")
                return
            if self._write(data, kind, level, event_time, source=source):
                if is_unfinished:
                    self._unfinished[source] = self.count
                is_open = not data.endswith(b"\n")
                self._open_line = (source, kind, level, event_time) if is_open else None

    def mark(self, text: str, kind: Kind = Kind.NOTE) -> None:
        """Add a line of our own. It never satisfies an expectation."""
        with self._lock:
            if not self._is_full:
                self.append(_marker(text), kind, source=self)

    def resume(self) -> None:
        """Write a gap marker for the lines lost to a full disk, if there is room again."""
        with self._lock:
            if self.losing and not self._is_full:
                self._report_disk_loss()

    def adopt_unindexed_text(self) -> None:
        """Index what a killed writer had written but not yet recorded."""
        size = os.fstat(self._text).st_size
        if text := os.pread(self._text, max(0, size - self._offset), self._offset):
            self.append(text if text.endswith(b"\n") else text + b"\n")

    def finish(self) -> None:
        """End any open line. A full log still gets its last lines, which explain a crash."""
        with self._lock:
            self._close_line()
            if self._overflow:
                kept = self._overflow
                if len(kept) == _KEPT_AFTER_LIMIT_BYTES:
                    kept = kept.partition(b"\n")[2]
                lost = self._lost_lines - kept.count(b"\n")
                notice = f"{lost} lines were dropped at the size limit; the last ones follow"
                self._write(_marker(notice), Kind.GAP)
                if kept:
                    # They arrive late, so they are dated as early as they could be.
                    kept += b"" if kept.endswith(b"\n") else b"\n"
                    self._write(kept, Kind.APP, event_time=self._full_at)
                self._overflow = b""
            self.resume()

    def close(self) -> None:
        self.finish()
        os.close(self._text)
        os.close(self._index)

    def _would_overflow(self, data: bytes) -> bool:
        size = self._offset + self._record_offset(self._batches) + len(data)
        return self._limit_bytes is not None and size > self._limit_bytes

    def _become_full(self) -> None:
        self._close_line()
        megabytes = (self._limit_bytes or 0) / 2**20
        self.losing = (
            f"the log reached its limit of {round(megabytes, 3):g} MB (the log_limit_mb setting)"
        )
        self._write(_marker(f"{self.losing}; later lines are dropped"), Kind.GAP)
        self._is_full, self._full_at = True, time.time()

    def _report_disk_loss(self) -> bool:
        notice = _marker(f"{self._lost_lines} lines were lost: {self.losing}")
        if not self._write(notice, Kind.GAP, counts_as_lost=False):
            return False
        self.losing, self._lost_lines = None, 0
        return True

    def _close_line(self) -> None:
        if self._open_line:
            source, kind, level, event_time = self._open_line
            self._open_line = None
            if self._write(b"\n", kind, level, event_time, source=source):
                self._unfinished[source] = self.count

    def _write(
        self,
        data: bytes,
        kind: Kind,
        level: Level = Level.UNKNOWN,
        event_time: float | None = None,
        counts_as_lost: bool = True,
        source: object = None,
    ) -> bool:
        lines = data.count(b"\n")
        try:
            _write_all(self._text, data, self._offset)
            if lines:
                back = self.count + 1 - self._unfinished.pop(source, self.count + 1)
                record = RECORD.pack(
                    self.count + lines,
                    self._offset + data.rindex(b"\n") + 1,
                    time.time() if event_time is None else event_time,
                    kind,
                    level,
                    event_time is not None,
                    back if back <= MAX_CONTINUES else 0,
                )
                _write_all(self._index, record, self._record_offset(self._batches))
                self._batches += 1
        except OSError as error:
            self.losing = f"the log could not be written ({error.strerror})"
            self._lost_lines += lines if counts_as_lost else 0
            with contextlib.suppress(OSError):
                os.ftruncate(self._text, self._offset)
            return False
        self.count += lines
        self._offset += len(data)
        return True

    @staticmethod
    def _record_offset(batch: int) -> int:
        return HEADER.size + batch * RECORD.size


def _marker(text: str) -> bytes:
    return f"{MARKER_PREFIX}{' '.join(text.split())}\n".encode(errors="replace")


def _write_all(descriptor: int, data: bytes, offset: int) -> None:
    while data:
        written = os.pwrite(descriptor, data, offset)
        data, offset = data[written:], offset + written


class LineFeeder:
    """Holds back an unfinished line, so that lines from other channels cannot land inside it."""

    def __init__(self, log: LogWriter) -> None:
        self._log = log
        self._held = b""
        self._fed_at = 0.0
        self.is_open = False
        self.line_ends = 0  # changes whenever a line ends

    def feed(self, data: bytes) -> None:
        data = self._held + data
        whole = data.rfind(b"\n") + 1
        self.is_open = whole < len(data)
        self.line_ends += bool(whole)
        if len(data) - whole > _HELD_BYTES:
            whole = len(data)  # an endless line goes to disk as it comes, not into memory
        if whole:
            self._log.append(data[:whole], source=self)
        self._held = data[whole:]
        self._fed_at = time.monotonic()

    def close_line(self, if_silent_for_s: float = 0.0) -> None:
        if self.is_open and time.monotonic() - self._fed_at >= if_silent_for_s:
            self._log.append(self._held + b"\n", source=self, is_unfinished=True)
            self._held, self.is_open = b"", False
            self.line_ends += 1
