"""Turning offsets in a Mach-O image into names and lines, with atos or llvm-symbolizer."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.errors import DebuggerError
from ..core.programs import Argv, run_program
from ..core.scope import Scope
from ..core.text import one_line
from .llvm import find_llvm, require_llvm
from .macho import Slice
from .reports.model import real_place

_TIMEOUT_S = 60
_ATOS = re.compile(r"(.*) \(in .*?\)(?: \((.*):(\d+)\)| \+ \d+)?")
# What a stripped binary answers: the nearest name that it still has, or a bare address.
_NO_NAME = re.compile(r"_*mh_\w+_header|0x[0-9a-f]+|\?\?|")


@dataclass(frozen=True)
class Place:
    symbol: str
    file: str | None
    line: int | None


def resolve(
    scope: Scope, symbols: Slice, offsets: Sequence[int], env: Mapping[str, str]
) -> list[Place | None]:
    """A place for each offset. Of inlined calls, llvm-symbolizer gives the innermost."""
    addresses = [hex(symbols.text_address + offset) for offset in offsets]
    # atos comes first: it demangles Swift, and follows a debug build to its object files.
    if atos := find_llvm(scope, "atos", env):
        where = ["-o", str(symbols.path), "-arch", symbols.arch, "-l", hex(symbols.text_address)]
        rows = _rows(scope, [atos, *where, "-fullPath", *addresses], len(addresses), env)
        return [_from_atos(row) for row in rows]
    program = require_llvm(scope, "llvm-symbolizer", env)
    argv = [program, f"--obj={symbols.path}", f"--default-arch={symbols.arch}"]
    request = "".join(f"{address}\n" for address in addresses).encode()
    rows = _rows(scope, [*argv, "--output-style=JSON"], len(addresses), env, request)
    return [_from_llvm(row) for row in rows]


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


def _from_atos(row: str) -> Place | None:
    found = _ATOS.fullmatch(row.strip())
    return _place(found[1], found[2], int(found[3] or 0)) if found else None


def _from_llvm(row: str) -> Place | None:
    try:
        found = json.loads(row)["Symbol"][0]
        return _place(found["FunctionName"], found["FileName"], found["Line"])
    except (ValueError, LookupError, TypeError):
        return None


def _place(symbol: str, file: str | None, line: int) -> Place | None:
    return None if _NO_NAME.fullmatch(symbol) else Place(symbol, *real_place(file, line))
