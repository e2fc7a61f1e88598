"""Finding LLVM's programs, and using them to identify and symbolicate Mach-O files."""

import json
import os
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..core.documents import MISSHAPEN, typed
from ..core.errors import DebuggerError
from ..core.programs import Argv, find_program, run_program
from ..core.scope import Scope
from ..core.text import one_line
from .reports.model import real_place

_FORMER_NAMES = {"lldb-dap": "lldb-vscode"}  # renamed in LLVM 18


_FAT_ENTRIES = {b"\xca\xfe\xba\xbe": ">8xI8x", b"\xca\xfe\xba\xbf": ">8xQ16x"}
_HEADER_SIZES = {b"\xcf\xfa\xed\xfe": 32, b"\xce\xfa\xed\xfe": 28}
_SEGMENT_ADDRESSES = {0x1: "<I", 0x19: "<Q"}
_LC_UUID = 0x1B
_CPUS = {0x100000C: "arm64", 0x200000C: "arm64_32", 0x1000007: "x86_64", 7: "i386", 12: "armv7"}
_SUBTYPES = {("arm64", 2): "arm64e", ("x86_64", 8): "x86_64h"}
_MAX_SLICES = 16  # a Java class has the fat magic too, followed by a larger number
_MAX_COMMAND_BYTES = 2**22


_TIMEOUT_S = 60
_ATOS_END = re.compile(r"\)(?: \+ \d+)?$")
_ATOS_LINE = re.compile(r":(\d{1,9})\)$")
# What a stripped binary answers: the nearest name that it still has, or a bare address.
_NO_NAME = re.compile(r"_*mh_\w+_header|0x[0-9a-f]+|\?\?|")


@dataclass(frozen=True)
class Slice:
    path: Path
    uuid: str
    arch: str
    text_address: int
    has_dwarf: bool


@dataclass(frozen=True)
class SourceLocation:
    symbol: str
    file: str | None
    line: int | None


def find_llvm(scope: Scope, name: str, env: Mapping[str, str] | None = None) -> str | None:
    """Find an LLVM program in Xcode, Swift's toolchain, on PATH, or as in lldb-dap-19.

    Xcode's and the toolchain's come first, because only they understand Swift.
    """
    for spelling in filter(None, (name, _FORMER_NAMES.get(name))):
        if found := _in_xcode(scope, spelling, env):
            return found
        swifts, other = beside_swift(spelling), find_program(spelling) or _newest(spelling)
        # Debian packages Swift's lldb without Python, and then another one is of more use.
        if swifts and not (other and name == "lldb-dap" and not has_python(swifts)):
            return swifts
        if other:
            return other
    return None


def beside_swift(name: str) -> str | None:
    """Find a program in the toolchain of the `swift` on PATH, whose folder may be off PATH."""
    swift = find_program("swift")
    path = Path(swift).resolve().with_name(name) if swift else None
    # A Mac's /usr/bin has only stubs that lead to Xcode, and no compiler.
    is_toolchain = path and path.with_name("swift-frontend").exists()
    return str(path) if path and is_toolchain and os.access(path, os.X_OK) else None


def has_python(lldb: str) -> bool:
    """Whether a Linux toolchain has lldb's Python module. Asking lldb would slow every start."""
    prefix = Path(lldb).parent.parent
    return any(any(prefix.glob(f"{lib}/python3*/*-packages/lldb")) for lib in ("lib*", "local/lib"))


def reads_swift(scope: Scope, adapter: str, env: Mapping[str, str]) -> bool | None:
    """Ask the lldb beside this lldb-dap whether it understands Swift. None if it does not say."""
    lldb = Path(adapter).with_name(Path(adapter).name.replace("-dap", "").replace("-vscode", ""))
    for path in (Path(adapter).resolve().with_name("lldb"), lldb):
        if os.access(path, os.X_OK):
            done = run_program(scope, [path, "--version"], timeout_s=30, env=env)
            return "swift version" in done.stdout.lower() if "lldb" in done.stdout else None
    return None


def require_llvm(scope: Scope, name: str, env: Mapping[str, str] | None = None) -> str:
    if found := find_llvm(scope, name, env):
        return found
    package = "lldb" if name.startswith("lldb") else "llvm"
    raise DebuggerError(
        "missing_tool",
        f"{name} was not found.",
        f"On a Mac, install Xcode 16 or later; on Linux, install the {package} package.",
    )


def slices_of(path: Path) -> list[Slice]:
    """Read a Mach-O file's slices, one for each architecture. Empty for any other file."""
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


def resolve(
    scope: Scope, symbols: Slice, offsets: Sequence[int], env: Mapping[str, str]
) -> list[SourceLocation | None]:
    """Find each offset's name and line. For inlined calls, llvm-symbolizer gives the innermost."""
    addresses = [hex(symbols.text_address + offset) for offset in offsets]
    # atos comes first: it demangles Swift, and follows a debug build to its object files.
    if atos := find_llvm(scope, "atos", env):
        where = ["-o", str(symbols.path), "-arch", symbols.arch, "-l", hex(symbols.text_address)]
        rows = _rows(scope, [atos, *where, "-fullPath", *addresses], len(addresses), env)
        return [read_atos_row(row) for row in rows]
    program = require_llvm(scope, "llvm-symbolizer", env)
    argv = [program, f"--obj={symbols.path}", f"--default-arch={symbols.arch}"]
    request = "".join(f"{address}\n" for address in addresses).encode()
    rows = _rows(scope, [*argv, "--output-style=JSON"], len(addresses), env, request)
    return [read_llvm_row(row) for row in rows]


def read_atos_row(row: str) -> SourceLocation | None:
    """Parse `name (in image)`, which ` (file:line)` or ` + offset` may follow."""
    symbol, has_image, rest = row.strip().rpartition(" (in ")
    if not has_image or not _ATOS_END.search(rest):
        return None
    place = rest.partition(") (")[2]
    if line := _ATOS_LINE.search(place):
        return _place(symbol, place[: line.start()], int(line[1]))
    return _place(symbol, None, 0)


def read_llvm_row(row: str) -> SourceLocation | None:
    try:
        found = json.loads(row)["Symbol"][0]
        file, line = typed(found["FileName"], str), typed(found["Line"], int)
        return _place(found["FunctionName"], file, line)
    except MISSHAPEN:
        return None


def _in_xcode(scope: Scope, name: str, env: Mapping[str, str] | None) -> str | None:
    if not (xcrun := find_program("xcrun")):
        return None
    done = run_program(scope, [xcrun, "--find", name], timeout_s=30, env=env)
    path = done.stdout.strip()
    return path if done.exit_code == 0 and os.access(path, os.X_OK) else None


def _newest(name: str) -> str | None:
    versions = [
        (int(version), str(path))
        for folder in filter(None, os.get_exec_path())
        for path in Path(folder).glob(f"{name}-[0-9]*")
        if (version := path.name.removeprefix(f"{name}-")).isdecimal() and os.access(path, os.X_OK)
    ]
    return max(versions, key=lambda found: found[0])[1] if versions else None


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


def _rows(
    scope: Scope, argv: Argv, count: int, env: Mapping[str, str], stdin: bytes = b""
) -> list[str]:
    done = run_program(scope, argv, timeout_s=_TIMEOUT_S, env=env, stdin=stdin)
    rows = [row for row in done.stdout.split("\n") if row.strip()]
    if done.exit_code or len(rows) != count:
        raise DebuggerError(
            "tool_failed",
            f"The symbols could not be read: {one_line(done.output_tail, 160)}",
            "Check that the dSYM is complete.",
        )
    return rows


def _place(symbol: str, file: str | None, line: int) -> SourceLocation | None:
    return None if _NO_NAME.fullmatch(symbol) else SourceLocation(symbol, *real_place(file, line))
