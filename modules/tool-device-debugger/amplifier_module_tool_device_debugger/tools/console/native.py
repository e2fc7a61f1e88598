"""The reports of native code: sanitizers, assertions, panics, crash handlers and shells."""

import re
from dataclasses import replace

from ..reports.model import Image, StackFrame
from .model import (
    LOOK_BACK,
    NOT_LOADED,
    REACH,
    UNCAUGHT,
    UNCAUGHT_EXCEPTION,
    ReportKind,
    Rows,
    RuntimeReport,
    Severity,
    apple_frame,
    first_match,
    stack_after,
)

_TOOL = "(?:(?:HW)?Address|Thread|Memory|Leak|UndefinedBehavior|Realtime|Type)Sanitizer"
_SANITIZER = re.compile(
    rf"(?P<pid>==\d+== ?)?(?:ERROR|WARNING): (?P<message>{_TOOL}: .*?)"
    r"(?: at pc 0x.*| \(pc 0x.*|(?P<ends_in_pid> \(pid=\d+\)))?$"
)
_UNDEFINED = re.compile(
    r"(?P<file>[^:?=]+\.(?:[cChm]|cc|cpp|cxx|c\+\+|hh|hpp|hxx|mm|inc|inl|ipp|tcc)):"
    r"(?P<line>\d{1,9})(?::\d+)?: runtime error: (?P<message>.+)"
)
_SUMMARY = re.compile(rf"SUMMARY: {_TOOL}: ")
_NEXT_REPORT = re.compile(rf"(?:==\d+== ?)?(?:ERROR|WARNING): {_TOOL}: |.*: runtime error: ")
_ABORTING = re.compile(r"==\d+==ABORTING")
_SANITIZER_FRAME = re.compile(r"\s*#(\d{1,9}) (?:0x[0-9a-f]+ +)?(?:in )?(.*)")
_SANITIZER_LINE = re.compile(r":(\d{1,9})(?::\d+)?(?: \(|$)")
_LEGEND_ROWS = 45
_SANITIZER_MEANING = "A sanitizer found a bug."

# It stops at the next name of a field, so that no stretch of a row is read twice.
_FIELD = r"(?:(?![,:] file |, function ).)+"
_ASSERTION = "An assertion failed."
_ONE_LINERS = [
    (kind, re.compile(pattern), meaning)
    for kind, pattern, meaning in (
        (
            "uncaught_exception",
            r"\*\*\* Terminating app due to (?P<message>uncaught exception .*)",
            UNCAUGHT_EXCEPTION,
        ),
        (
            "assertion",
            rf"^(?P<message>Assertion failed: .*), function (?P<symbol>{_FIELD}), "
            rf"file (?P<file>{_FIELD}), line (?P<line>\d{{1,9}})\.",
            _ASSERTION,
        ),
        (
            "assertion",
            r"^[^:]+: (?P<file>[^:]+):(?P<line>\d{1,9}): (?>(?P<symbol>.+?): (?=Assertion ))"
            r"(?P<message>Assertion .* failed\.)",
            _ASSERTION,
        ),
        (
            "missing_library",
            r"^dyld(?:\[\d+\])?: (?P<message>(?:Library not loaded|Symbol not found).*)",
            NOT_LOADED,
        ),
        (
            "uncaught_exception",
            r"^(?:libc\+\+abi\S*: )?(?P<message>terminat(?:ing (?:due to|with) uncaught exception"
            r"|e called after throwing).*)",
            UNCAUGHT,
        ),
    )
]
_AFTER_OBJC = re.compile(r"libc\+\+abi\S*: terminating .* of type NSException")

_RUST_PANIC = re.compile(
    r"thread '[^']*'(?: \(\d+\))? panicked at (?:'(?P<message>.*)', )?"
    r"(?P<file>[^:']+):(?P<line>\d{1,9}):\d+:?$"
)
_RUST_MESSAGE_END = re.compile(r"$|note: |stack backtrace:|thread '")
_RUST_MESSAGE_ROWS = 4
_RUST_STACK = re.compile("stack backtrace:")
_RUST_SYMBOL = re.compile(r" *(\d{1,9}): +(?:0x[0-9a-f]+ - )?(.+)")
_RUST_PLACE = re.compile(r" +at (?:\./)?(.+?):(\d{1,9})(?::\d+)?")
_GO_PANIC = re.compile(r"(?:panic|fatal error): .+")
_GOROUTINE = re.compile(r"goroutine \d+ .*\[.+\]:$")
_GO_PLACE = re.compile(r"\t(.+\.(?:go|s)):(\d{1,9})(?: .*)?")
_PANIC = "It panicked."

_HANDLER_CUE = (
    r"crashed by signal|(?:[Rr]eceived|[Cc]aught|got) (?:fatal |deadly )?signal:? (?:[468]|11)\b"
    r"|SIG(?:SEGV|BUS|ILL|FPE|ABRT)\b.{0,40} received"
)
_HANDLER = re.compile(f".*?(?:{_HANDLER_CUE})")
_GLIBC_FRAME = re.compile(r"([^()]+)\(([^()+]*)(?:\+0x[0-9a-f]+)?\) ?\[0x[0-9a-f]+\]")
_SIGNALS = "Segmentation fault|Bus error|Illegal instruction|Abort trap|Trace/BPT trap"
# How bash, and then other shells, report a child that a signal killed.
_FROM_A_SHELL = re.compile(
    rf".*: line \d+: +\d+ ({_SIGNALS}|Aborted)\b.*"
    rf"|({_SIGNALS})(: \d+)?|({_SIGNALS}|Aborted) \(core dumped\)"
)


def _sanitizer(rows: Rows, at: int) -> RuntimeReport | None:
    if not (found := _SANITIZER.search(rows[at])):
        return None
    report = _sanitizer_report(rows, at, found["message"], within=12, summary_within=REACH)
    has_whole_head = found.start() == 0 and (found["pid"] or found["ends_in_pid"])
    return report if report.frames or has_whole_head else None


def _undefined_behaviour(rows: Rows, at: int) -> RuntimeReport | None:
    if not (found := _UNDEFINED.match(rows[at])):
        return None
    message = f"UndefinedBehaviorSanitizer: {found['message']}"
    # Its stack and its summary are optional, so any that come much later are another report's.
    report = _sanitizer_report(rows, at, message, within=4, summary_within=6)
    if any(frame.line for frame in report.frames):
        return report
    return replace(report, frames=[StackFrame(0, None, None, found["file"], int(found["line"]))])


def _sanitizer_report(
    rows: Rows, at: int, message: str, within: int, summary_within: int
) -> RuntimeReport:
    def reach(start: int, count: int) -> int:
        """Return how many of `count` rows from `start` come before the next report."""
        following = first_match(_NEXT_REPORT, rows, range(start, start + count))
        return following[0] - start if following else count

    frames, end = stack_after(rows, at, _sanitizer_frame, reach(at + 1, within))
    if summary := first_match(_SUMMARY, rows, range(end, end + reach(end, summary_within))):
        end = summary[0] + 1
        aborting = first_match(_ABORTING, rows, range(end, end + reach(end, _LEGEND_ROWS)))
        end = aborting[0] + 1 if aborting else end
    return RuntimeReport(
        "sanitizer", Severity.FAULT, message, at, at, end, frames, _SANITIZER_MEANING, True
    )


def _sanitizer_frame(row: str) -> StackFrame | None:
    """Parse one frame. Its symbol may contain spaces, and so may an absolute path."""
    if not (found := _SANITIZER_FRAME.fullmatch(row)):
        return None
    index, text = int(found[1]), found[2]
    if line := _SANITIZER_LINE.search(text):
        before = text[: line.start()]
        if (gap := before.find(" /") if " /" in before else before.rfind(" ")) > 0:
            return StackFrame(index, None, before[:gap], before[gap + 1 :], int(line[1]))
    return StackFrame(index, None, text.partition(" (")[0].removesuffix(" <null>"))


def _one_liner(rows: Rows, at: int) -> RuntimeReport | None:
    for kind, pattern, meaning in _ONE_LINERS:
        if found := pattern.search(rows[at]):
            parts, end = found.groupdict(), at + 1
            if "file" in parts:
                frames = [StackFrame(0, None, parts["symbol"], parts["file"], int(parts["line"]))]
            else:
                frames, end = stack_after(rows, at, apple_frame, within=LOOK_BACK)
            if meaning == UNCAUGHT_EXCEPTION:  # the C++ runtime then reports the same exception
                again = first_match(_AFTER_OBJC, rows, range(end, end + 6))
                end = again[0] + 1 if again else end
            what = [row.strip() for row in rows[at + 1 : at + 2] if "what():" in row]
            message = " ".join([parts["message"], *what])
            return RuntimeReport(kind, Severity.DOUBT, message, at, at, end, frames, meaning, True)
    return None


def _rust_panic(rows: Rows, at: int) -> RuntimeReport | None:
    if not (found := _RUST_PANIC.match(rows[at])):
        return None
    frames = [StackFrame(0, None, None, found["file"], int(found["line"]))]
    position, end = at, at + 1
    if not found["message"] and end < len(rows):  # since Rust 1.73 it has rows of its own
        after = first_match(_RUST_MESSAGE_END, rows, range(at + 2, at + 2 + _RUST_MESSAGE_ROWS))
        position, end = at + 1, after[0] if after else at + 2
        if after and not rows[end].startswith(("note: ", "stack ")):
            end = at + 2  # a later panic has no note, so the next rows may be anybody's
    said = found["message"] or " ".join(row.strip() for row in rows[at + 1 : end])
    message = f"panicked: {said}".removesuffix(": ")
    report = RuntimeReport(
        "panic", Severity.FAULT, message, at, position, end, frames, _PANIC, True
    )
    if not first_match(_RUST_STACK, rows, [end]):
        return report
    stack: list[StackFrame] = []
    for row in rows[end + 1 : at + REACH]:
        if symbol := _RUST_SYMBOL.fullmatch(row):
            stack.append(StackFrame(int(symbol[1]), None, symbol[2]))
        elif stack and (place := _RUST_PLACE.fullmatch(row)):
            stack[-1] = replace(stack[-1], file=place[1], line=int(place[2]))
        else:
            break
        end += 1
    whole = replace(report, frames=stack, end=end + 1)
    return whole if any(f.line for f in whole.own_frames) else replace(whole, frames=frames)


def _go_panic(rows: Rows, at: int) -> RuntimeReport | None:
    goroutine = first_match(_GOROUTINE, rows, range(at + 1, at + 8))
    if not (goroutine and _GO_PANIC.match(rows[at])):
        return None
    frames: list[StackFrame] = []
    end = goroutine[0] + 1
    while end + 1 < len(rows) and (place := _GO_PLACE.fullmatch(rows[end + 1])):
        symbol = rows[end].rpartition("(")[0] or rows[end]
        frames.append(StackFrame(len(frames), None, symbol, place[1], int(place[2])))
        end += 2
    return RuntimeReport("panic", Severity.FAULT, rows[at], at, at, end, frames, _PANIC, True)


def _crash_handler(rows: Rows, at: int) -> RuntimeReport | None:
    """Read what a program's own signal handler prints: a sentence, a stack, and then any dump."""
    again = first_match(_HANDLER, rows, range(at + 1, at + REACH))
    own = rows[at : again[0] if again else at + REACH]
    frames, length = stack_after(own, 0, _handler_frame, within=20, gap=3)
    if len(frames) < 2:
        return None
    end = at + length
    message = rows[at].rpartition(" # ")[2]
    return RuntimeReport("crash", Severity.DOUBT, message, at, at, end, frames, None, True)


def _handler_frame(row: str) -> StackFrame | None:
    if found := _GLIBC_FRAME.fullmatch(row):
        image = found[1].split(" ")[0].rpartition("/")[2]
        return StackFrame(-1, Image(image), found[2] or None)
    frame = apple_frame(row)
    return frame and replace(frame, index=-1)


def _shell_notice(rows: Rows, at: int) -> RuntimeReport | None:
    if not _FROM_A_SHELL.fullmatch(rows[at]):
        return None
    return RuntimeReport("signal", Severity.DOUBT, rows[at], at, at, at + 1, may_end_process=True)


KINDS = (
    ReportKind(f"{_TOOL}: ", _sanitizer),
    ReportKind(": runtime error: ", _undefined_behaviour),
    ReportKind(
        "Assertion .*failed|uncaught exception|terminate called|Library not loaded"
        "|Symbol not found",
        _one_liner,
    ),
    ReportKind(" panicked at ", _rust_panic),
    ReportKind("panic: |fatal error: ", _go_panic),
    ReportKind(_HANDLER_CUE, _crash_handler),
    ReportKind(f"Aborted|{_SIGNALS}", _shell_notice),
)
