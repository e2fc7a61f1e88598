"""Reading users' files and movie lengths, and writing our own records atomically."""

import json
import os
import stat
import struct
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from .documents import Json
from .errors import DebuggerError

# Takes the format that a record was written in, and the record. Returns it in today's format.
Migration = Callable[[int, Json], Json]


def read_user_file(path: Path, max_bytes: int) -> bytes:
    """Read a regular file. A pipe or a device would hang the call, so it is refused."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise DebuggerError("not_found", f"There is no file {path}.", "Check the path.") from None
    if not stat.S_ISREG(status.st_mode):
        raise DebuggerError("invalid_input", f"{path} is not a regular file.", "Name a file.")
    if status.st_size > max_bytes:
        raise DebuggerError(
            "too_large",
            f"{path} has {status.st_size:,} bytes; the limit is {max_bytes:,}.",
            "Check that it is the right file.",
        )
    return path.read_bytes()


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file in one step. It is readable by its owner only."""
    descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        Path(scratch).replace(path)
    except BaseException:
        Path(scratch).unlink(missing_ok=True)
        raise


def write_record(path: Path, version: int, record: Json) -> None:
    write_atomically(path, stamped(version, record))


def read_record(path: Path, version: int, migrate: Migration | None = None) -> Json | None:
    """Read a stored object in the format `version`. Returns None if it is missing or damaged.

    A record in an earlier format goes through `migrate`. The file itself is not rewritten.
    """
    try:
        return unstamped(path.read_bytes(), version, path, migrate)
    except (FileNotFoundError, NotADirectoryError):
        return None


def stamped(version: int, record: Json) -> bytes:
    """Encode a record as one line of JSON, with the version of its format and a checksum."""
    return json.dumps({"format": version, **record, "checksum": _checksum(record)}).encode()


def unstamped(
    data: bytes, version: int, path: Path, migrate: Migration | None = None
) -> Json | None:
    """Decode what `stamped` wrote, as `read_record` does. `path` is named in errors."""
    try:
        record = json.loads(data)
        if not isinstance(record, dict) or not isinstance(record.get("format"), int):
            return None
        found = record.pop("format")
        if found > version:
            raise newer_format(path)
        # Damage that leaves valid JSON would mislead every reader.
        if found < 1 or record.pop("checksum", None) != _checksum(record):
            return None
    except (ValueError, RecursionError):
        return None
    if found == version:
        return record
    if migrate is None:
        raise DebuggerError(
            "unsupported",
            f"{path} has format {found}, and this device-debugger reads only format {version}.",
            "Please report this: every earlier format should open. The file is left as it is.",
        )
    return migrate(found, record)


def newer_format(path: Path) -> DebuggerError:
    return DebuggerError(
        "unsupported",
        f"{path} was written by a newer device-debugger.",
        "Upgrade this installation; the file is left as it is.",
    )


def movie_duration_s(path: Path) -> float | None:
    """Return an MP4 or QuickTime file's length, or None if it was never finished.

    The file's index, the `moov` box, is written last, and no player can open a file without it.
    """
    try:
        with path.open("rb") as file:
            _enter(file, b"mvhd", _enter(file, b"moov", path.stat().st_size))
            header = file.read(32)
        per_second, ticks = struct.unpack_from(">20xIQ" if header[0] else ">12xII", header)
        return round(float(ticks / per_second), 2)
    except (OSError, LookupError, ZeroDivisionError, struct.error):
        return None


def _checksum(record: Json) -> int:
    return zlib.crc32(json.dumps(record).encode())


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
