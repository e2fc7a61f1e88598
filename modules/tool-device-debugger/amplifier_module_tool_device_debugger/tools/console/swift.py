"""Swift's fatal messages and its runtime's backtraces, and the warnings of Apple's frameworks."""

import re
from dataclasses import replace

from ..reports.model import Image, StackFrame
from .model import (
    LOOK_BACK,
    REACH,
    SWIFT_CHECK,
    ReportKind,
    Rows,
    RuntimeReport,
    Severity,
    apple_frame,
    first_match,
    stack_after,
)

_CHECK = r"(?P<message>(?:Fatal error|Precondition failed|Assertion failed)\b.*)"
_MESSAGES = [
    re.compile(pattern)
    for pattern in (
        rf'(?:^|\] )(?P<file>[^:\]?="]+\.swift):(?P<line>\d{{1,9}}): {_CHECK}',
        rf"^{_CHECK}: file (?P<file>(?:(?!: file ).)+\.swift), line (?P<line>\d{{1,9}})",
        r"^(?P<message>Fatal error: (?:Attempted to (?:read an unowned reference|retain dealloc)"
        r"|Call of deleted method|Duplicate (?:keys|elements) of type ').*)",
        r"^(?P<message>Could not cast value of type '[^']+' \(0x[0-9a-f]+\) to '.*)",
        r"^(?P<message>Simultaneous accesses to 0x[0-9a-f]+, but modification requires .*)",
    )
]
_TYPE_ADDRESS = re.compile(r"' \(0x[0-9a-f]+\)")
_UNPLACED_CHECK = re.compile(_CHECK)
# On a terminal the backtracer draws this over its progress line, so the last one in a row counts.
_BANNER = re.compile(
    r".*(?:💣|\*\*\*) (?:Program crashed: (?!Signal \d+: Backtracing)|(?=Swift runtime failure: ))"
    r"(.+?)(?: at 0x[0-9a-f]+)?(?: \*\*\*)?$"
)
_CRASHED_THREAD = re.compile(r"Thread \d+ .*crashed:")
_LAST_ROW = re.compile(r"Backtrace took |Press space to interact")
_FRAME = re.compile(r" *(\d{1,9}) ++((?:\[\w+\] ++)*+)(0x[0-9a-f]+ )?+([^│]+)")
_PLACE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?")
_OFFSET = re.compile(r" \+ \d+$")
_SOURCE_ROWS = 12  # the backtracer can quote the source between two frames
_DISPATCH_TRAP = "libdispatch stopped it"
_DISPATCH_MEANING = (
    "Dispatch traps on misuse, most often a deadlock: sync onto a queue that is already held."
)

_MAIN_THREAD = re.compile(r"Main Thread Checker: UI API called on a background thread: \S")
_CONSTRAINT = re.compile(r'\s*"?(<NS\w*LayoutConstraint:0x[0-9a-f]+ .*>)')
_BREAKING = re.compile(r"Will attempt to recover by breaking constraint")
_CONFLICT = "Unable to simultaneously satisfy constraints"
# Each is the start of a message of one line.
_WARNINGS = {
    "swiftui": (
        "Publishing changes from (?:background threads|within view updates) is not allowed",
        "Modifying state during view update, this will cause undefined behavior",
        r"Accessing \S+ (?:object|value) (?:without|outside of) being installed on a View",
        r"ForEach<.*>: the ID .* occurs multiple times within the collection",
        r"Invalid frame dimension \(negative or non-finite\)",
        r"AttributeGraph: cycle detected through attribute \d+",
    ),
    "blocked_connection": (
        "App Transport Security has blocked a cleartext HTTP",
        r"Task <[^>]+>\.<\d+> (?:load failed|finished) with error.{0,80}Code=-1022\b",
    ),
    "concurrency": (
        r"SWIFT TASK CONTINUATION MISUSE: .* leaked its continuation",
        r"warning: data race detected: .* was not called on the ",
    ),
    "performance": ("Thread Performance Checker: Thread running at ",),
}


def _fatal_message(rows: Rows, at: int) -> RuntimeReport | None:
    if not (found := _message_in(rows[at])):
        return None
    parts = found.groupdict()
    frames = []
    if "file" in parts:
        frames = [StackFrame(0, None, None, parts["file"].strip(), int(parts["line"]))]
    message = _TYPE_ADDRESS.sub("'", parts["message"])
    report = RuntimeReport(
        "swift_runtime", Severity.FAULT, message, at, at, at + 1, frames, SWIFT_CHECK, True
    )
    for position in range(at + 1, min(len(rows), at + LOOK_BACK)):
        if _message_in(rows[position]):
            break
        if backtrace := _backtrace(rows, position):
            # An optimised or stripped build has no lines in its stack, but the message has one.
            has_line = any(frame.line for frame in backtrace.own_frames)
            stack = backtrace.frames if has_line or not report.own_frames else frames
            return replace(report, frames=stack, end=backtrace.end)
    if not frames:
        stack, end = stack_after(rows, at, apple_frame, within=3)
        return replace(report, frames=stack, end=end)
    return report


def _message_in(row: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(row) for pattern in _MESSAGES)), None)


def _backtrace(rows: Rows, at: int) -> RuntimeReport | None:
    if not (banner := _BANNER.match(rows[at])):
        return None
    message, position, meaning = banner[1], at, None
    thread = first_match(_CRASHED_THREAD, rows, range(at + 1, at + REACH))
    is_check = message.startswith("Swift runtime failure")
    if not (thread or (is_check and rows[at].startswith(("💣", "***")))):
        return None
    frames, end = stack_after(rows, thread[0], _frame, 3, _SOURCE_ROWS) if thread else ([], at + 1)
    if last := first_match(_LAST_ROW, rows, range(end, at + REACH)):
        is_ours = not first_match(_BANNER, rows, range(end, last[0]))
        end = last[0] + 1 if is_ours else end
    if is_check:
        meaning = SWIFT_CHECK
    elif said := first_match(_UNPLACED_CHECK, rows, range(at - 1, at - 6, -1)):
        position, message, meaning = said[0], said[1][0], SWIFT_CHECK
    elif frames and _is_dispatch_trap(message, frames[0]):
        message, meaning = f"{message}: {_DISPATCH_TRAP}, as for a deadlock", _DISPATCH_MEANING
    return RuntimeReport(
        "swift_runtime", Severity.FAULT, message, position, position, end, frames, meaning, True
    )


def _is_dispatch_trap(message: str, top: StackFrame) -> bool:
    is_trap = message.startswith(("Illegal instruction", "System trap"))
    return is_trap and bool(top.image and top.image.name.startswith("libdispatch"))


def _frame(row: str) -> StackFrame | None:
    if not (found := _FRAME.fullmatch(row)):
        return None
    rest, _, place = found[4].partition(" at ")
    symbol, has_image, image = rest.rpartition(" in ")
    if not (has_image or found[3]):
        return None
    line = _PLACE.fullmatch(place)
    symbol = _OFFSET.sub("", symbol or image)
    return StackFrame(
        int(found[1]),
        Image(image) if has_image else None,
        None if symbol == "<unknown>" else symbol,
        line[1] if line else place or None,
        int(line[2]) if line else None,
    )


def _main_thread(rows: Rows, at: int) -> RuntimeReport | None:
    if not _MAIN_THREAD.match(rows[at]):
        return None
    frames, end = stack_after(rows, at, apple_frame, within=3)
    return RuntimeReport("main_thread_checker", Severity.WARNING, rows[at], at, at, end, frames)


def _layout_conflict(rows: Rows, at: int) -> RuntimeReport | None:
    if not rows[at].startswith(_CONFLICT):
        return None
    message, end = _CONFLICT, at + 1
    breaking = first_match(_BREAKING, rows, range(at + 1, at + LOOK_BACK))
    if breaking and (broken := first_match(_CONSTRAINT, rows, [breaking[0] + 1])):
        message, end = f"{_CONFLICT}; breaking {broken[1][1]}", broken[0] + 1
    return RuntimeReport("auto_layout", Severity.WARNING, message, at, at, end)


def _warning(kind: str, starts: tuple[str, ...]) -> ReportKind:
    cue = "|".join(starts)

    def read(rows: Rows, at: int) -> RuntimeReport | None:
        text = rows[at].strip("= ")
        is_whole = re.match(cue, text)
        return RuntimeReport(kind, Severity.WARNING, text, at, at, at + 1) if is_whole else None

    return ReportKind(cue, read)


KINDS = (
    ReportKind(
        "Fatal error|Precondition failed|Assertion failed|Could not cast value of type"
        "|Simultaneous accesses to",
        _fatal_message,
    ),
    ReportKind("Program crashed: |Swift runtime failure: ", _backtrace),
    ReportKind("Main Thread Checker: ", _main_thread),
    ReportKind(_CONFLICT, _layout_conflict),
    *(_warning(kind, starts) for kind, starts in _WARNINGS.items()),
)
