"""The exceptions of Python, Node, Java and Flutter, whether or not anything caught them."""

import re
from dataclasses import replace
from urllib.parse import unquote

from ..reports.model import StackFrame
from .model import (
    LOOK_BACK,
    REACH,
    UNCAUGHT,
    ReportKind,
    Rows,
    RuntimeReport,
    Severity,
    first_match,
    stack_after,
)

_TRACEBACK = "Traceback (most recent call last):"
_PYTHON_FRAME = re.compile(r'[\s|]*+File "(?>(.+?)", line (\d{1,9}))(?:,? in (.+))?')
_PYTHON_ERROR = re.compile(r"[A-Za-z_][\w.<>]*+(?:: .*|:?$)")
_PYTHON_CHAIN = re.compile("During handling of the above exception|The above exception was the")
_PYTHON_THREAD = re.compile("Exception in thread |Unhandled exception in thread ")
_PYTHON_SURVIVED = re.compile(
    "Exception ignored |Exception occurred during processing of |future: <|handle: <"
)
_SYNTAX_ERROR = re.compile(r"(?:Syntax|Indentation|Tab)Error: ")
_PYTHON_STACK = re.compile(r"(?:Current thread 0x|Stack \(most recent call first)")
_PYTHON_STATE = re.compile(r"Python runtime state: |Thread 0x")
_TRACEBACK_MEANING = "Its output ends with a Python traceback."
_INTERPRETER_MEANING = "The Python interpreter itself crashed, most often in native code."
_STRAY_ROWS = 3  # what other threads may print in the middle of a traceback

_AT_FRAME = re.compile(r"\s+at (?:async )?(.+?)(?: \{)?")
_SCRIPT_PLACE = re.compile(r"(.+):(\d{1,9}):\d+")
_JAVA_PLACE = re.compile(r"([\w$./<>@-]+)\((?:([\w$]+\.\w+):(\d{1,9})|[\w .]+)\)(?: ~?\[.*)?")
_THROWN = re.compile(r"(?<![\w.$])[\w.$]*(?:Error|Exception)(?: \[\w+\])?(?::|$)")
_JAVA_THREAD = re.compile(r'Exception in thread "(.*?)" (.+)')
_JAVA_CAUSE = re.compile(r"Caused by: |\s+(?:at |\.\.\. \d+ |Suppressed: )")
_NODE_CARET = re.compile(r"\s*\^+\s*$")
_NODE_PLACE = re.compile(r"(.+):(\d{1,9})$")
_NODE_VERSION = re.compile(r"Node\.js v\d+\.\d+\.\d+$")
_MESSAGE_ROWS = 12

_FLUTTER_UNHANDLED = re.compile(r"\[[\w:/.-]+\(\d+\)\] (Unhandled Exception: .*)")
_FLUTTER_CAUGHT = re.compile(r"[═=]+╡? ?(?i:exception caught by) [\w ]+ ?╞?[═=]*$")
_FLUTTER_INTRO = re.compile(r"The following .* (?:was|were) thrown")
_FLUTTER_END = re.compile("[═=]{20,}$")
_FLUTTER_WIDGET = re.compile(r".*?(file:///.+\.dart|package:.+\.dart):(\d{1,9}):\d+")
_FLUTTER_AGAIN = "Another exception was thrown: "
_DART_FRAME = re.compile(r"#(\d{1,9}) ++(.+?) \(([^()]+?)(?::(\d{1,9})(?::\d+)?)?\)")


def _python_frame(row: str) -> StackFrame | None:
    found = _PYTHON_FRAME.fullmatch(row)
    return StackFrame(-1, None, found[3], found[1], int(found[2])) if found else None


def _traceback(rows: Rows, at: int) -> RuntimeReport | None:
    """Read a traceback. A chain of them is one report, of the exception that came last."""
    if not (report := _one_traceback(rows, at)):
        return None
    while report.end < at + REACH and (
        joint := first_match(_PYTHON_CHAIN, rows, range(report.end, report.end + 5))
    ):
        if not (later := _one_traceback(rows, joint[0] + 2)):
            break
        report = replace(later, start=at)
    if first_match(_PYTHON_THREAD, rows, [at - 1]):
        return replace(report, kind="thread_exception", start=at - 1, may_end_process=False)
    if first_match(_PYTHON_SURVIVED, rows, [at - 1]):
        return replace(report, may_end_process=False)
    return report


def _one_traceback(rows: Rows, at: int) -> RuntimeReport | None:
    if at >= len(rows) or not rows[at].endswith(_TRACEBACK):
        return None
    is_group = "Exception Group" in rows[at]
    frames: list[StackFrame] = []
    strays = 0
    for position in range(at + 1, min(len(rows), at + REACH)):
        row = rows[position].removeprefix("  | ") if is_group else rows[position]
        if frame := _python_frame(row):
            frames.append(frame)
        elif row.startswith(" "):
            continue
        elif frames and _PYTHON_ERROR.match(row) and not _is_interruption(rows, position):
            end = position + 1
            while is_group and end < len(rows) and rows[end].lstrip().startswith(("|", "+")):
                end += 1
            stack = [replace(each, index=n) for n, each in enumerate(reversed(frames))]
            meaning = _TRACEBACK_MEANING
            return RuntimeReport(
                "exception", Severity.WARNING, row, at, position, end, stack, meaning, True
            )
        elif (strays := strays + 1) > _STRAY_ROWS or row.endswith(_TRACEBACK):
            break
    return None


def _is_interruption(rows: Rows, at: int) -> bool:
    """Whether this row is another thread's, since the traceback's frames go on after it."""
    return not _THROWN.match(rows[at]) and bool(first_match(_PYTHON_FRAME, rows, [at + 1]))


def _syntax_error(rows: Rows, at: int) -> RuntimeReport | None:
    """Read the error of a main script that does not compile, which has no traceback."""
    place = first_match(_PYTHON_FRAME, rows, range(at - 1, at - 4, -1))
    if not (place and _SYNTAX_ERROR.match(rows[at])):
        return None
    frames = [StackFrame(0, None, None, place[1][1], int(place[1][2]))]
    meaning = "Python could not compile it."
    return RuntimeReport(
        "exception", Severity.WARNING, rows[at], place[0], at, at + 1, frames, meaning, True
    )


def _faulthandler(rows: Rows, at: int) -> RuntimeReport | None:
    stack = first_match(_PYTHON_STACK, rows, range(at + 1, at + REACH))
    is_whole = stack or first_match(_PYTHON_STATE, rows, range(at + 1, at + 4))
    if not (is_whole and rows[at].startswith("Fatal Python error: ")):
        return None
    frames, end = stack_after(rows, stack[0], _python_frame, 1, gap=0) if stack else ([], at + 1)
    return RuntimeReport(
        "crash", Severity.DOUBT, rows[at], at, at, end, frames, _INTERPRETER_MEANING, True
    )


def _at_frame(row: str) -> StackFrame | None:
    """Parse a frame of JavaScript or Java."""
    if not (found := _AT_FRAME.fullmatch(row)):
        return None
    if java := _JAVA_PLACE.fullmatch(found[1]):
        is_placed = java[3] and not java[1].startswith(("java.", "jdk.", "sun."))
        return StackFrame(-1, None, java[1], *((java[2], int(java[3])) if is_placed else ()))
    symbol, has_symbol, place = found[1].partition(" (")
    if line := _SCRIPT_PLACE.fullmatch(place.removesuffix(")") if has_symbol else symbol):
        return StackFrame(-1, None, symbol if has_symbol else None, _path(line[1]), int(line[2]))
    return StackFrame(-1, None, symbol) if has_symbol else None


def _path(place: str) -> str:
    return unquote(place.removeprefix("file://")) if place.startswith("file://") else place


def _stack_trace(rows: Rows, at: int) -> RuntimeReport | None:
    """Read an error of JavaScript or Java, from the first frame of its stack."""
    if not _at_frame(rows[at]):
        return None
    for position in range(at - 1, max(-1, at - 1 - _MESSAGE_ROWS), -1):
        if _at_frame(rows[position]):
            return None
        if thrown := _THROWN.search(rows[position]):
            break
    else:
        return None
    frames, end = stack_after(rows, at - 1, _at_frame, within=0, gap=0)
    while first_match(_JAVA_CAUSE, rows, [end]):
        end += 1
    message = rows[position][thrown.start() :]
    report = RuntimeReport("exception", Severity.WARNING, message, position, position, end, frames)
    if thread := _JAVA_THREAD.match(rows[position]):
        if thread[1] != "main":
            return replace(report, kind="thread_exception", message=thread[2])
        return _as_uncaught(replace(report, message=thread[2]))
    return report


def _as_uncaught(report: RuntimeReport) -> RuntimeReport:
    kind, severity = "uncaught_exception", Severity.DOUBT
    return replace(report, kind=kind, severity=severity, meaning=UNCAUGHT, may_end_process=True)


def _node_death(rows: Rows, at: int) -> RuntimeReport | None:
    """Read what Node prints as it dies: a place, its source, a caret, the error, its version."""
    place = first_match(_NODE_PLACE, rows, [at - 2])
    if not (place and _NODE_CARET.match(rows[at])):
        return None
    version = first_match(_NODE_VERSION, rows, range(at + 2, at + REACH))
    if not version or first_match(_NODE_CARET, rows, _later_carets(rows, at, version[0])):
        return None
    position = at + 1 if rows[at + 1] else at + 2
    frames, _ = stack_after(rows[: version[0]], position, _at_frame, _MESSAGE_ROWS, gap=0)
    report = RuntimeReport("", Severity.DOUBT, rows[position], at - 2, position, version[0] + 1)
    report = replace(report, frames=frames)
    if not any(frame.line for frame in report.own_frames):  # a syntax error, or a thrown string
        thrower = StackFrame(0, None, None, _path(place[1][1]), int(place[1][2]))
        report = replace(report, frames=[thrower])
    return _as_uncaught(report)


def _later_carets(rows: Rows, at: int, end: int) -> list[int]:
    """List the rows where another death's caret could be: two below a place."""
    return [n + 2 for n in range(at + 1, end - 2) if _NODE_PLACE.match(rows[n])]


def _dart_frame(row: str) -> StackFrame | None:
    if not (found := _DART_FRAME.fullmatch(row)):
        return None
    line = int(found[4]) if found[4] else None
    return StackFrame(int(found[1]), None, found[2], _path(found[3]), line)


def _flutter_unhandled(rows: Rows, at: int) -> RuntimeReport | None:
    if not (found := _FLUTTER_UNHANDLED.match(rows[at])):
        return None
    following = first_match(_FLUTTER_UNHANDLED, rows, range(at + 1, at + _MESSAGE_ROWS))
    within = following[0] - at - 1 if following else _MESSAGE_ROWS
    frames, end = stack_after(rows, at, _dart_frame, within)
    return RuntimeReport("flutter_exception", Severity.WARNING, found[1], at, at, end, frames)


def _flutter_caught(rows: Rows, at: int) -> RuntimeReport | None:
    """Read what the framework prints for an exception in a build, a layout or a gesture."""
    if rows[at].startswith(_FLUTTER_AGAIN):
        message = rows[at].removeprefix(_FLUTTER_AGAIN)
        return RuntimeReport("flutter_exception", Severity.WARNING, message, at, at, at + 1)
    if not (_FLUTTER_CAUGHT.match(rows[at]) and at + 1 < len(rows)):
        return None
    position = at + 1
    if _FLUTTER_INTRO.match(rows[position]):  # it may be wrapped, and ends with a colon
        ends = (n for n in range(at + 1, min(len(rows) - 1, at + 6)) if rows[n].endswith(":"))
        position = next(ends, at) + 1
    last = first_match(_FLUTTER_END, rows, range(position, at + REACH))
    end = last[0] + 1 if last else position + 1
    frames, _ = stack_after(rows[: end if last else None], position, _dart_frame, LOOK_BACK)
    message = rows[position]
    report = RuntimeReport(
        "flutter_exception", Severity.WARNING, message, at, position, end, frames
    )
    widget = first_match(_FLUTTER_WIDGET, rows, range(position, min(end, position + LOOK_BACK)))
    if widget and not report.own_frames:
        place = StackFrame(0, None, None, _path(widget[1][1]), int(widget[1][2]))
        return replace(report, frames=[place])
    return report


KINDS = (
    ReportKind(re.escape(_TRACEBACK), _traceback),
    ReportKind(_SYNTAX_ERROR.pattern, _syntax_error),
    ReportKind("Fatal Python error: ", _faulthandler),
    ReportKind(r"\^ *$", _node_death),
    ReportKind(r"(?:  |\t)at \S", _stack_trace),
    ReportKind("Unhandled Exception: ", _flutter_unhandled),
    ReportKind(f"EXCEPTION CAUGHT BY|Exception caught by|{_FLUTTER_AGAIN}", _flutter_caught),
)
