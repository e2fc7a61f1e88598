"""Whether an MP4 or QuickTime file was finished. Its index, the `moov` box, is written last."""

import struct
from pathlib import Path
from typing import BinaryIO


def movie_duration_s(path: Path) -> float | None:
    """None for a file that no player could open."""
    try:
        with path.open("rb") as file:
            _enter(file, b"mvhd", _enter(file, b"moov", path.stat().st_size))
            header = file.read(32)
        per_second, ticks = struct.unpack_from(">20xIQ" if header[0] else ">12xII", header)
        return round(float(ticks / per_second), 2)
    except (OSError, LookupError, ZeroDivisionError, struct.error):
        return None


def _enter(file: BinaryIO, wanted: bytes, end: int) -> int:
    """Move to the content of the next box of this type, and return where that box ends."""
    while (start := file.tell()) < end:
        size, kind = struct.unpack(">I4s", file.read(8))
        size = struct.unpack(">Q", file.read(8))[0] if size == 1 else size or end - start
        if not 8 <= size <= end - start:
            break
        if kind == wanted:
            return int(start + size)
        file.seek(start + size)
    raise LookupError(wanted)
