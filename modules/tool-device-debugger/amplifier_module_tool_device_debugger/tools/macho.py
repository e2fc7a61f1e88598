"""The identity of a Mach-O file, read from its load commands."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_FAT_ENTRIES = {b"\xca\xfe\xba\xbe": ">8xI8x", b"\xca\xfe\xba\xbf": ">8xQ16x"}
_HEADER_SIZES = {b"\xcf\xfa\xed\xfe": 32, b"\xce\xfa\xed\xfe": 28}
_SEGMENT_ADDRESSES = {0x1: "<I", 0x19: "<Q"}
_LC_UUID = 0x1B
_CPUS = {0x100000C: "arm64", 0x200000C: "arm64_32", 0x1000007: "x86_64", 7: "i386", 12: "armv7"}
_SUBTYPES = {("arm64", 2): "arm64e", ("x86_64", 8): "x86_64h"}
_MAX_SLICES = 16  # a Java class has the fat magic too, followed by a larger number
_MAX_COMMAND_BYTES = 2**22


@dataclass(frozen=True)
class Slice:
    path: Path
    uuid: str
    arch: str
    text_address: int
    has_dwarf: bool


def slices_of(path: Path) -> list[Slice]:
    """One for each architecture. Empty for anything that is not a readable Mach-O file."""
    try:
        if not path.is_file():
            return []
        with path.open("rb") as file:
            starts = [0]
            if entry := _FAT_ENTRIES.get(file.read(4)):
                (count,) = struct.unpack(">I", file.read(4))
                table = file.read(struct.calcsize(entry) * count) if count <= _MAX_SLICES else b""
                starts = [start for (start,) in struct.iter_unpack(entry, table)]
            return [found for start in starts if (found := _slice(path, file, start))]
    except (OSError, ValueError, OverflowError, struct.error):
        return []


def _slice(path: Path, file: BinaryIO, start: int) -> Slice | None:
    file.seek(start)
    magic, cpu, subtype, _, count, size = struct.unpack("<4s5I", file.read(24))
    if magic not in _HEADER_SIZES or size > _MAX_COMMAND_BYTES:
        return None
    file.seek(start + _HEADER_SIZES[magic])
    commands, at = file.read(size), 0
    uuid, segments = None, {}
    for _ in range(min(count, size // 8)):
        command, length = struct.unpack_from("<II", commands, at)
        if command == _LC_UUID:
            uuid = commands[at + 8 : at + 24].hex()
        elif address := _SEGMENT_ADDRESSES.get(command):
            name = commands[at + 8 : at + 24].rstrip(b"\0")
            segments[name] = struct.unpack_from(address, commands, at + 24)[0]
        at += length
    if not uuid:
        return None
    arch = _CPUS.get(cpu, "unknown")
    arch = _SUBTYPES.get((arch, subtype & 0xFF), arch)
    return Slice(path, uuid, arch, segments.get(b"__TEXT", 0), b"__DWARF" in segments)
