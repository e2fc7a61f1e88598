"""Swift's async frames on Linux, where lldb neither finds their variables nor their callers.

An async function keeps its variables in a context on the heap. lldb 17 takes that context from a
register which the function has since reused, and shows garbage. The function also saves it just
below the frame pointer, so it is read from there. On Apple's systems lldb does that itself.
"""

from __future__ import annotations

import re
from typing import Any

import lldb

_ASYNC = re.compile(r"\) async (throws\S* )?->")
_IN_CONTEXT = re.compile(
    r'Variable: id = .*?, name = "([^"]+)", .*location = .*?DW_OP_entry_value\([^)]*\)(.*?)'
    r"(?:, decl = .*:(\d+))?$"
)
_WORD = 8
_MAX_CALLERS = 8


def variables_of(frame: Any, found: list[Any]) -> list[Any]:
    """Return the variables that lldb found, with those in the context read from the right place."""
    if not (context := _context(frame)):
        return found
    process = frame.GetThread().GetProcess()
    target, result = process.GetTarget(), lldb.SBCommandReturnObject()
    # The API does not give a variable's location expression.
    command = f"image lookup --verbose --address {frame.GetPC() - bool(frame.GetFrameID())}"
    target.GetDebugger().GetCommandInterpreter().HandleCommand(command, result, False)
    rows = filter(None, map(_IN_CONTEXT.search, (result.GetOutput() or "").splitlines()))
    paths = {(row[1], int(row[3] or 0)): row[2].split(", ")[1:] for row in rows}
    # After an await, the saved context is already the one that the first step leads to.
    is_awaking = "await resume" in (frame.GetFunctionName() or "")

    def moved(value: Any) -> Any:
        steps = paths.get((value.GetName(), value.GetDeclaration().GetLine()))
        if steps is None:
            return value
        address = _follow(process, context, steps[is_awaking and steps[:1] == ["DW_OP_deref"] :])
        # lldb makes no Swift value from an address, but it does make one as a part of a C value.
        byte = value.CreateValueFromAddress(
            "byte", address, target.GetBasicType(lldb.eBasicTypeChar)
        )
        fresh = byte.CreateChildAtOffset(value.GetName(), 0, value.GetStaticValue().GetType())
        fresh.SetPreferDynamicValue(lldb.eDynamicDontRunTarget)
        return fresh

    return [moved(value) for value in found]


def callers_of(frame: Any) -> list[Any]:
    """Return the address of each await that waits for this frame, innermost first."""
    process, context = frame.GetThread().GetProcess(), _context(frame)
    found: list[Any] = []
    while context and len(found) < _MAX_CALLERS:
        # A context starts with its caller's context, and the address at which that one resumes.
        address = process.GetTarget().ResolveLoadAddress(_word_at(process, context + _WORD))
        if not _is_async(address.GetSymbol()):
            break
        found.append(address)
        context = _word_at(process, context)
    return found


def _is_async(symbol: Any) -> bool:
    name = symbol.GetName() or ""
    # A closure's name goes on to name the function that it is in, which may differ.
    return "resume partial function" in name or bool(_ASYNC.search(name.partition(" in ")[0]))


def _context(frame: Any) -> int:
    """Return the frame's async context, or 0 if it has none or lldb needs no help."""
    process = frame.GetThread().GetProcess()
    if not _is_async(frame.GetSymbol()):
        return 0
    is_linux = "linux" in (process.GetTarget().GetTriple() or "")
    return _word_at(process, frame.GetFP() - _WORD) if is_linux else 0


def _follow(process: Any, address: int, steps: list[str]) -> int:
    """Evaluate a location. An unknown step gives address 0, which shows as unreadable."""
    for step in steps:
        if step == "DW_OP_deref":
            address = _word_at(process, address)
        elif step.startswith("DW_OP_plus_uconst "):
            address += int(step.split()[1], 16)
        else:
            return 0
    return address


def _word_at(process: Any, address: int) -> int:
    problem = lldb.SBError()
    word = process.ReadPointerFromMemory(max(address, 0), problem)
    return 0 if problem.Fail() else int(word)
