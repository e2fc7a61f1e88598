"""An app's stdout and stderr, which simctl sends to files so that a capture can stop alone."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import psutil

from ..source import Channel

_GULP_BYTES = 2**18
_DESCRIPTORS = {"stdout": 1, "stderr": 2}


class OutputFile(Channel):
    """Some Xcodes take the path as it is, others inside the simulator's disk. We look in both."""

    def __init__(
        self,
        name: str,
        folder: Path,
        simulator_disk: Path,
        is_dropped: Callable[[], object] = lambda: False,
    ) -> None:
        """While `is_dropped`, the log takes no more lines, so the file need not keep them."""
        self._is_dropped = is_dropped
        self._bytes_held = 0
        self._was_emptied = False
        self.name = name
        self.path = folder / name
        self._places = (self.path, simulator_disk / self.path.relative_to("/"))
        self._open: dict[Path, BinaryIO] = {}

    def is_fed_by(self, pid: int) -> bool:
        """Whether the app's stream leads here. simctl has been seen to make a file and not use it.

        An empty file proves nothing either way, so then the app's own descriptor decides.
        """
        with contextlib.suppress(OSError):
            if any(place.exists() and place.stat().st_size for place in self._places):
                return True
        return self.is_open_in(pid)

    def is_open_in(self, pid: int) -> bool:
        # On macOS psutil raises RuntimeError for some processes, such as one that is ending.
        with contextlib.suppress(OSError, RuntimeError, psutil.Error):
            return any(
                place.exists() and place.samefile(file.path)
                for file in psutil.Process(pid).open_files()
                if file.fd == _DESCRIPTORS[self.name]
                for place in self._places
            )
        return False

    def prepare(self) -> None:
        with contextlib.suppress(OSError):  # then nothing feeds it, and the capture says so
            self._places[1].parent.mkdir(parents=True, exist_ok=True)

    def read(self) -> bytes:
        self._open_new()
        for place, file in self._open.items():
            if 0 < os.fstat(file.fileno()).st_size < file.tell():  # emptied, then appended to
                file.seek(0)
            if data := self._next_piece(file):
                self._bytes_held += len(data)
                is_due = self._bytes_held > _GULP_BYTES and self._is_dropped()
                return self._empty(place, file, data) if is_due else data
        return b""

    def discard(self) -> None:
        """Remove the file. We can still read it, and its space is freed when the app ends."""
        self._open_new()
        for place in self._places:
            place.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            os.removedirs(self._places[1].parent)

    def _next_piece(self, file: BinaryIO) -> bytes:
        while data := file.read(_GULP_BYTES):
            if data := data.lstrip(b"\0") if self._was_emptied else data:  # a hole reads as zeros
                return data
        return b""

    def _empty(self, place: Path, file: BinaryIO, data: bytes) -> bytes:
        """Free the file's space, and return its end, which may explain a crash.

        An app that does not append carries on at its old offset, after a hole that takes no space.
        """
        file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - _GULP_BYTES))
        end = data + file.read(_GULP_BYTES)
        with contextlib.suppress(OSError):
            os.truncate(place, 0)
        self._bytes_held, self._was_emptied = 0, True
        return (
            end.removesuffix(b"\n") + b"\n"
        )  # the rest of an open line may have gone with the file

    def _open_new(self) -> None:
        for place in self._places:
            if place not in self._open:
                with contextlib.suppress(OSError):
                    self._open[place] = place.open("rb", buffering=0)
