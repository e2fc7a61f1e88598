"""Moving one channel's output into the log, and bringing the channel back when it drops."""

import select
import threading
import time

from ..core.errors import as_debugger_error
from ..core.log.format import Kind
from ..core.log.lines import OPEN_LINE_S, LineFeeder
from ..core.log.writer import LogWriter
from ..core.scope import Scope
from ..targets.source import Channel

_WAIT_S = 0.1
_POLL_S = 0.02
_FIRST_RETRY_S, _LAST_RETRY_S = 0.2, 5.0
# More than any kernel buffer holds, and a bound for an app that never stops writing.
_DRAIN_BYTES = 2**20
_MAX_ENTRY_BYTES = 4 * 2**20


class Pump:
    def __init__(self, channel: Channel, log: LogWriter) -> None:
        self._channel = channel
        self._log = log
        self._feeder = LineFeeder(log)
        self._undecoded = b""
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self.is_recording = True
        self.down: str | None = None  # why nothing is coming through
        threading.Thread(target=self._run, daemon=True).start()

    def drain(self) -> None:
        """Put on disk every whole line that the app has written up to now."""
        with self._lock:
            self._move_waiting()

    def finish_line(self) -> None:
        """See the line that is being written to its end, or end it if it drags on."""
        with self._lock:
            turnovers = self._feeder.turnovers
            for _ in Scope().within(OPEN_LINE_S).polls(0.005):
                self._move_waiting()
                if not self._feeder.is_open or self._feeder.turnovers != turnovers:
                    return
            self._feeder.close_line()

    def stop_recording(self) -> None:
        """Reading goes on, or the app would block on a full terminal."""
        with self._lock:
            self._move_waiting()
            self._feeder.close_line()
            self.is_recording = False

    def end(self) -> None:
        self._ended.set()
        self.stop_recording()

    def _run(self) -> None:
        moved = 0
        while not self._ended.is_set():
            if self.down:
                self._reconnect()
            if not moved:
                self._wait()
            with self._lock:
                moved = self._move()
                self._feeder.close_line(OPEN_LINE_S)
            if moved:
                time.sleep(0)  # lets a waiting `drain` take the lock

    def _wait(self) -> None:
        descriptor = None if self.down else self._channel.fileno()
        if descriptor is None:
            self._ended.wait(_POLL_S)
        else:
            select.select([descriptor], [], [], _WAIT_S)

    def _move_waiting(self) -> None:
        total = 0
        while total < _DRAIN_BYTES and (moved := self._move()):
            total += moved

    def _move(self) -> int:
        if self.down:
            return 0
        try:
            data = self._channel.read()
            if data and self.is_recording:
                self._record(data)
        except Exception as error:  # a pump that died in silence would make `no_log` pass
            self._drop(f"failed ({as_debugger_error(error).message})")
            return 0
        if data is None:
            self._drop("dropped")
        return len(data or b"")

    def _record(self, data: bytes) -> None:
        if not self._channel.is_structured:
            self._feeder.feed(data)
            return
        *lines, self._undecoded = (self._undecoded + data).split(b"\n")
        if len(self._undecoded) > _MAX_ENTRY_BYTES:
            lines, self._undecoded = [*lines, self._undecoded], b""
        for line in lines:
            for entry in self._channel.decode(line):
                text = entry.text.removesuffix("\n").encode(errors="replace") + b"\n"
                self._log.append(text, entry.kind, entry.level, entry.time)

    def _drop(self, how: str) -> None:
        self._feeder.close_line()
        self._undecoded = b""
        self.down = f"the {self._channel.name} channel {how}"
        if self.is_recording and not self._ended.is_set():
            self._log.mark(f"gap: {self.down}", Kind.GAP)

    def _reconnect(self) -> None:
        if not self._channel.can_reconnect:
            self._ended.wait()
        delay_s = _FIRST_RETRY_S
        while not self._ended.wait(delay_s):
            try:
                self._channel.reconnect()
            except Exception:  # whatever the reason, the gap is already marked
                delay_s = min(delay_s * 2, _LAST_RETRY_S)
                continue
            with self._lock:
                self._log.mark(f"end of gap: the {self._channel.name} channel is back", Kind.GAP)
                self.down = None
            return
