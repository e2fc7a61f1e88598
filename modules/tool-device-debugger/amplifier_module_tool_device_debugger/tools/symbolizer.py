"""Turning offsets in a Mach-O image into names and lines, with atos or llvm-symbolizer."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.documents import MISSHAPEN, typed
from ..core.errors import DebuggerError
from ..core.programs import Argv, run_program
from ..core.scope import Scope
from ..core.text import one_line
from .llvm import find_llvm, require_llvm
from .macho import Slice
from .reports.model import real_place

_TIMEOUT_S = 60
_ATOS_END = re.compile(r"\)(?: \+ \d+)?$")
_ATOS_LINE = re.compile(r":(\d{1,9})\)$")
# What a stripped binary answers: the nearest name that it still has, or a bare address.
_NO_NAME = re.compile(r"_*mh_\w+_header|0x[0-9a-f]+|\?\?|")


@dataclass(frozen=True)
class SourceLocation:
    symbol: str
    file: str | None
    line: int | None


def resolve(
    scope: Scope, symbols: Slice, offsets: Sequence[int], env: Mapping[str, str]
) -> list[SourceLocation | None]:
    """A place for each offset. Of inlined calls, llvm-symbolizer gives the innermost."""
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


def _rows(
    scope: Scope, argv: Argv, count: int, env: Mapping[str, str], stdin: bytes = b""
) -> list[str]:
    done = run_program(scope, argv, timeout_s=_TIMEOUT_S, env=env, stdin=stdin)
    rows = [row for row in done.stdout.split("\n") if row.strip()]
    if done.exit_code or len(rows) != count:
        raise DebuggerError(
            "tool_failed",
            f"The symbols could not be read: {one_line(done.output_tail, 160)}",
            "Check that the dSYM is whole.",
        )
    return rows


def read_atos_row(row: str) -> SourceLocation | None:
    """`name (in image)`, then perhaps ` (file:line)` or ` + offset`."""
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


def _place(symbol: str, file: str | None, line: int) -> SourceLocation | None:
    return None if _NO_NAME.fullmatch(symbol) else SourceLocation(symbol, *real_place(file, line))
