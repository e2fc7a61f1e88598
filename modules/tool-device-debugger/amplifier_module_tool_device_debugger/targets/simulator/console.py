"""An app's stdout and stderr, which simctl sends to files so that a capture can stop alone."""

import contextlib
import os
from pathlib import Path
from typing import BinaryIO

from ..source import Channel

_GULP_BYTES = 2**18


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
