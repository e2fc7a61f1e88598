"""Reading the files that users name, and writing ours so that no reader sees half of one."""

import json
import os
import stat
import tempfile
import zlib
from pathlib import Path
from typing import Any

from .errors import DebuggerError


def read_user_file(path: Path, max_bytes: int) -> bytes:
    """The bytes of a regular file. A pipe or a device would hang the call, so it is refused."""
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


def write_record(path: Path, version: int, record: dict[str, Any]) -> None:
    write_atomically(path, stamped(version, record))


def read_record(path: Path, version: int) -> dict[str, Any] | None:
    """A stored object without its stamp, or None when it is missing or damaged."""
    try:
        return unstamped(path.read_bytes(), version, path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def stamped(version: int, record: dict[str, Any]) -> bytes:
    """A JSON object on one line, with the version of its format and a checksum."""
    return json.dumps({"format": version, **record, "checksum": _checksum(record)}).encode()


def unstamped(data: bytes, version: int, path: Path) -> dict[str, Any] | None:
    """None when it is damaged. Damage that leaves valid JSON would mislead every reader."""
    try:
        record = json.loads(data)
        if not isinstance(record, dict) or not isinstance(record.get("format"), int):
            return None
        if record.pop("format") > version:
            raise newer_format(path)
        return record if record.pop("checksum", None) == _checksum(record) else None
    except (ValueError, RecursionError):
        return None


def _checksum(record: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(record).encode())


def newer_format(path: Path) -> DebuggerError:
    return DebuggerError(
        "unsupported",
        f"{path} was written by a newer device-debugger.",
        "Upgrade this installation; the file is left as it is.",
    )
