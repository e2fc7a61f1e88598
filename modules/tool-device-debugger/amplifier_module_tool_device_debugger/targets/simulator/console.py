"""An app's stdout and stderr, which simctl sends to files so that a capture can stop alone."""

import contextlib
import os
import re
import time
from collections import OrderedDict
from pathlib import Path
from typing import BinaryIO

from ...tools.unified_log import Record
from ..source import Channel

_GULP_BYTES = 2**18
# 2026-01-02 10:59:09.870 Weather[980:32510] message
_ECHO = re.compile(rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+(?:[+-]\d{4})? [^\n]{1,100}?\[\d+:\w+\] ")
_CATEGORY = re.compile(r"^(?:\[[^\]\n]{0,100}\] )+")
_KEY_CHARS = 200  # the unified log cuts long messages
_REMEMBERED = 20_000
_ECHO_DELAY_S = 0.02


class OutputFile(Channel):
    """Some Xcodes take the path as it is, others inside the simulator's disk. We look in both."""

    def __init__(self, name: str, folder: Path, simulator_disk: Path) -> None:
        self.name = name
        self.path = folder / name
        self._places = (self.path, simulator_disk / self.path.relative_to("/"))
        self._open: dict[Path, BinaryIO] = {}

    @property
    def exists(self) -> bool:
        return any(place.exists() for place in self._places)

    def prepare(self) -> None:
        with contextlib.suppress(OSError):  # then `exists` stays false, and the capture says so
            self._places[1].parent.mkdir(parents=True, exist_ok=True)

    def read(self) -> bytes:
        self._open_new()
        return next(filter(None, (file.read(_GULP_BYTES) for file in self._open.values())), b"")

    def discard(self) -> None:
        """Remove the file. We can still read it, and its space is freed when the app ends."""
        self._open_new()
        for place in self._places:
            place.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            os.removedirs(self._places[1].parent)

    def _open_new(self) -> None:
        for place in self._places:
            if place not in self._open:
                with contextlib.suppress(OSError):
                    self._open[place] = place.open("rb", buffering=0)


class Echoes:
    """NSLog writes to both stderr and the unified log. Stderr's copy is whole, so it is kept."""

    def __init__(self, stderr: OutputFile) -> None:
        self._stderr = stderr  # a reader of its own
        self._open_line = b""
        self._unmatched: OrderedDict[str, int] = OrderedDict()

    def has(self, record: Record, is_nslog: bool) -> bool:
        """Whether stderr has this record too. Each of its lines answers for one record."""
        key = _key(record.message)
        if key not in self._unmatched:
            self._catch_up()
        if key not in self._unmatched and is_nslog and record.time:
            # The app may be between its two writes.
            time.sleep(min(_ECHO_DELAY_S, max(0.0, record.time + _ECHO_DELAY_S - time.time())))
            self._catch_up()
        count = self._unmatched.pop(key, 0)
        if count > 1:
            self._unmatched[key] = count - 1
        return count > 0

    def _catch_up(self) -> None:
        while data := self._stderr.read():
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
