"""Keeping each line once when it comes both on stderr and in the log."""

import re
import time
from collections import OrderedDict
from collections.abc import Callable

from ..tools.unified_log import Record

_GULP_BYTES = 2**18
# 2026-01-02 10:59:09.870 Weather[980:32510] message
_ECHO = re.compile(rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+(?:[+-]\d{4})? [^\n]{1,100}?\[\d+:\w+\] ")
_CATEGORY = re.compile(r"^(?:\[[^\]\n]{0,100}\] )+")
_REDACTED = "<private>"
_KEY_CHARS = 200  # the unified log cuts long messages
_REMEMBERED = 20_000


class NSLogDeduplicator:
    """NSLog writes to both stderr and the unified log. Stderr's copy is whole, so it is kept."""

    def __init__(self, read_stderr: Callable[[], bytes], delay_s: float = 0.02) -> None:
        """`read_stderr` has a position of its own. An echo may come `delay_s` after its record."""
        self._read_stderr = read_stderr
        self._delay_s = delay_s
        self._open_line = b""
        self._unmatched: OrderedDict[str, int] = OrderedDict()

    def has(self, record: Record, is_nslog: bool) -> bool:
        """Whether stderr has this record too. Each of its lines answers for one record."""
        if self._take(record, is_nslog):
            return True
        self._catch_up()
        if self._take(record, is_nslog):
            return True
        if not (is_nslog and record.time):
            return False
        # The app may be between its two writes.
        time.sleep(min(self._delay_s, max(0.0, record.time + self._delay_s - time.time())))
        self._catch_up()
        return self._take(record, is_nslog)

    def _take(self, record: Record, is_nslog: bool) -> bool:
        key = _key(record.message)
        if is_nslog and _REDACTED in key and key not in self._unmatched:
            # From iOS 26 the log hides NSLog's values, which stderr shows. Both keep their order.
            start = key.partition(_REDACTED)[0]
            key = next((echo for echo in self._unmatched if echo.startswith(start)), key)
        count = self._unmatched.pop(key, 0)
        if count > 1:
            self._unmatched[key] = count - 1
        return count > 0

    def _catch_up(self) -> None:
        while data := self._read_stderr():
            *lines, rest = (self._open_line + data).split(b"\n")
            self._open_line = rest[:_GULP_BYTES]
            for line in lines:
                if found := _ECHO.search(line):
                    key = _key(line[found.end() :].decode("utf-8", "replace"))
                    self._unmatched[key] = self._unmatched.get(key, 0) + 1
            while len(self._unmatched) > _REMEMBERED:
                self._unmatched.popitem(last=False)
            if len(data) < _GULP_BYTES:
                return


def _key(message: str) -> str:
    return _CATEGORY.sub("", message.partition("\n")[0])[:_KEY_CHARS].rstrip()
