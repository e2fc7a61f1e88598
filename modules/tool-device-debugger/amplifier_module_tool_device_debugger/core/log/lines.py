"""Cutting a stream of bytes into lines for a log."""

import time

from .writer import LogWriter

# A prompt has no newline, so an unfinished line counts as finished once its writer falls silent.
OPEN_LINE_S = 0.5
_HELD_BYTES = 256 * 1024


class LineFeeder:
    """Holds back an unfinished line, so that lines from other channels cannot land inside it."""

    def __init__(self, log: LogWriter) -> None:
        self._log = log
        self._held = b""
        self._fed_at = 0.0
        self.is_open = False
        self.turnovers = 0  # changes whenever a line ends

    def feed(self, data: bytes) -> None:
        data = self._held + data
        whole = data.rfind(b"\n") + 1
        self.is_open = whole < len(data)
        self.turnovers += bool(whole)
        if len(data) - whole > _HELD_BYTES:
            whole = len(data)  # an endless line goes to disk as it comes, not into memory
        if whole:
            self._log.append(data[:whole], source=self)
        self._held = data[whole:]
        self._fed_at = time.monotonic()

    def close_line(self, if_silent_for_s: float = 0.0) -> None:
        if self.is_open and time.monotonic() - self._fed_at >= if_silent_for_s:
            self.feed(b"\n")
