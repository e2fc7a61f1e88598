"""Threads and frames. A stack is never counted: unwinding a runaway recursion takes seconds."""

from __future__ import annotations

import os
import re
from typing import Any

import lldb

from . import Json, Refusal, breakpoints, swift_async, values

_SEARCHED_FRAMES = 200
_LONGEST_CYCLE = 4
_SYSTEM_SOURCES = re.compile(
    r"/usr/(include|lib|libexec|bin|src/rustc[^/]*)/|/(Applications|Library|rustc)/"
    r"|.*/(\.cargo/registry|rustlib/src)/"
)
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_PAUSE_SIGNALS = ("SIGSTOP", "SIGINT", "SIGTSTP", "SIGTTIN", "SIGTTOU")
_FAULT_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS", "SIGEMT")
_SHORT_SYMBOL_CHARS = 80


def place(frame: Any) -> Json:
    module, entry = frame.GetModule(), frame.GetLineEntry()
    symbol = _RUST_HASH.sub("", frame.GetDisplayFunctionName() or "")
    row: Json = {"index": frame.GetFrameID()}
    if symbol and not symbol.startswith("___lldb_unnamed_symbol"):
        row["symbol"] = _shortened(symbol)
    elif module.IsValid():
        base = module.GetObjectFileHeaderAddress().GetFileAddress()
        row["image_offset"] = frame.GetPCAddress().GetFileAddress() - base
    else:
        row["symbol"] = f"{frame.GetPC():#x}"
    if entry.IsValid() and entry.GetLine():
        row.update(file=entry.GetFileSpec().fullpath, line=entry.GetLine())
    row["image"] = module.GetFileSpec().GetFilename()
    return row


def own_frame(thread: Any, root: str) -> int:
    """Find the first frame of the app's own code, since faults often surface in a library."""
    return _own_frame(thread, root) or 0


def own_file(thread: Any, root: str) -> str | None:
    index = _own_frame(thread, root)
    return None if index is None else place(thread.GetFrameAtIndex(index))["file"]


def listed(thread: Any, start: int, limit: int) -> Json:
    frames = _frames_of(thread, start, limit + 1)
    more = f"more from frame {start + limit}" if len(frames) > limit else None
    return {"frames": [_row(frame) for frame in frames[:limit]], "more_frames": more}


def outline(thread: Any, focus: int, limit: int) -> Json:
    """List the top of the stack and the frames from `focus`, with a recursion shown once."""
    frames = _frames_of(thread, focus, _SEARCHED_FRAMES)
    top_count = 0 if is_panic(thread) else min(focus, 2)  # every panic has the same ones
    top = [_row(frame, with_arguments=False) for frame in _frames_of(thread, 0, top_count)]
    start, length, end = _recursion([frame.GetPC() for frame in frames])
    awaiting = _awaiting(frames[:limit])
    if awaiting:
        shown, more = awaiting
    elif length:
        shown = frames[: start + length]
        more = f"the last {length} repeat" if length > 1 else "the last repeats"
        if end == _SEARCHED_FRAMES:
            more += f" beyond frame {focus + end - 1}: a deep recursion"
        else:
            more += f" up to frame {focus + end - 1}"
    else:
        mains = [at for at, frame in enumerate(frames[:limit]) if _is_main(frame)]
        shown = frames[: mains[0] + 1 if mains else limit]
        is_cut = len(frames) > len(shown) and not mains
        more = f"more from frame {focus + len(shown)}" if is_cut else ""
    return {"frames": top + [_row(frame) for frame in shown], "more_frames": more}


def signal_of(thread: Any) -> str | None:
    if thread.GetStopReason() != lldb.eStopReasonSignal:
        return None
    signals = thread.GetProcess().GetUnixSignals()
    return str(signals.GetSignalAsCString(thread.GetStopReasonDataAtIndex(0)))


def is_paused(thread: Any) -> bool:
    """Whether the thread is stopped only because its process is."""
    has_none = thread.GetStopReason() in (lldb.eStopReasonNone, lldb.eStopReasonInvalid)
    return has_none or signal_of(thread) in _PAUSE_SIGNALS


def is_fault(thread: Any) -> bool:
    reason = thread.GetStopReason()
    if reason == lldb.eStopReasonBreakpoint:
        # lldb's own breakpoints, such as the one on Swift's runtime errors, have negative ids.
        return bool(thread.GetStopReasonDataAtIndex(0) >= 2**31) or is_panic(thread)
    faults = (lldb.eStopReasonException, lldb.eStopReasonInstrumentation)
    return reason in faults or signal_of(thread) in _FAULT_SIGNALS


def is_panic(thread: Any) -> bool:
    if thread.GetStopReason() != lldb.eStopReasonBreakpoint:
        return False
    number, target = thread.GetStopReasonDataAtIndex(0), thread.GetProcess().GetTarget()
    return bool(number < 2**31 and target.FindBreakpointByID(number).MatchesName(breakpoints.PANIC))


def is_routine(thread: Any) -> bool:
    """Whether the thread got a signal that is part of normal work, such as SIGCHLD."""
    return bool(signal_of(thread)) and not is_fault(thread) and not is_paused(thread)


def stopping_thread(process: Any) -> Any:
    threads = [process.GetSelectedThread(), *process]
    stopped = [thread for thread in threads if not is_paused(thread)]
    return next(filter(is_fault, stopped), (stopped or threads)[0])


def thread_numbered(process: Any, number: int) -> Any:
    thread = process.GetThreadByIndexID(number)
    if not thread.IsValid():
        raise Refusal(
            "not_found", f"There is no thread {number}.", "debug_inspect what=threads lists them."
        )
    return thread


def frame_numbered(thread: Any, index: int) -> Any:
    frame = thread.GetFrameAtIndex(index)
    if not frame.IsValid():
        raise Refusal(
            "not_found",
            f"Thread {thread.GetIndexID()} has no frame {index}.",
            "debug_inspect what=frames lists them.",
        )
    return frame


def thread_row(thread: Any, root: str) -> Json:
    own = own_frame(thread, root)
    return {
        "thread": thread.GetIndexID(),
        "name": thread.GetName() or thread.GetQueueName(),
        "reason": None if is_paused(thread) else thread.GetStopDescription(300),
        "frames": [place(thread.GetFrameAtIndex(index)) for index in sorted({0, own})],
    }


def _frames_of(thread: Any, start: int, count: int) -> list[Any]:
    found = []
    for index in range(start, start + count):
        frame = thread.GetFrameAtIndex(index)
        if not frame.IsValid():
            break
        found.append(frame)
    return found


def _is_main(frame: Any) -> bool:
    """Whether this is the program's entry: C's, Rust's, or the one that SwiftPM renames."""
    name = frame.GetFunctionName() or ""
    program = frame.GetModule().GetFileSpec().GetFilename()
    is_rusts = re.fullmatch(r"\w+::main::h[0-9a-f]{16}", name)
    return name in ("main", f"{program}_main") or bool(is_rusts)


def _awaiting(frames: list[Any]) -> tuple[list[Any], str] | None:
    """Cut a stack at its async function, and name the callers that lldb leaves out."""
    for count, frame in enumerate(frames, 1):
        if callers := [
            f"{address.GetSymbol().GetDisplayName()}, "
            f"{entry.GetFileSpec().GetFilename()}:{entry.GetLine()}"
            for address in swift_async.callers_of(frame)
            if (entry := _first_line(address))
        ]:
            return frames[:count], "awaited by " + "; then by ".join(callers)
    return None


def _first_line(address: Any) -> Any:
    """Return the first line entry of the function at this address that is a line of source."""
    for _ in range(8):
        entry = address.GetLineEntry()
        if not entry.IsValid() or entry.GetLine():
            return entry if entry.IsValid() else None
        address = entry.GetEndAddress()
    return None


def _shortened(symbol: str) -> str:
    """Drop the template arguments of a long C++ name, and cut what remains."""
    count = int(len(symbol) > _SHORT_SYMBOL_CHARS)
    while count:
        symbol, count = re.subn(r"(?<=\w)<[^<>]*>", "\0", symbol)
    symbol = symbol.replace("\0", "<...>")
    return symbol if len(symbol) <= 160 else f"{symbol[:157]}..."


def _own_frame(thread: Any, root: str) -> int | None:
    # The folder, not the file: Xcode's debug builds keep the app's code in a library beside it.
    folder = thread.GetProcess().GetTarget().GetExecutable().GetDirectory()
    in_program = []
    for frame in _frames_of(thread, 0, _SEARCHED_FRAMES // 4):
        file = place(frame).get("file")
        if not file or not file.startswith("/"):
            continue
        if root and os.path.realpath(file).startswith(f"{root}/"):
            return int(frame.GetFrameID())
        is_beside = frame.GetModule().GetFileSpec().GetDirectory() == folder
        if is_beside and not _SYSTEM_SOURCES.match(file):
            in_program.append(int(frame.GetFrameID()))
    return in_program[0] if in_program else None


def _recursion(addresses: list[int]) -> tuple[int, int, int]:
    """Find a cycle near the top of the stack: its start, length (0 for none) and end."""
    for start in range(5):
        for length in range(1, _LONGEST_CYCLE + 1):
            end = start + length
            while end < len(addresses) and addresses[end] == addresses[end - length]:
                end += 1
            if end - start >= 12:
                return start, length, end
    return 0, 0, 0


def _row(frame: Any, with_arguments: bool = True) -> Json:
    return {**place(frame), "args": values.arguments(frame) if with_arguments else None}
