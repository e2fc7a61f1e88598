"""What a death means, in plain words, and which of a report's texts gives its reason."""

import itertools
import re

from ..tools.console.model import NOT_LOADED, SWIFT_CHECK, UNCAUGHT_EXCEPTION, WRONG_ACTOR
from ..tools.reports.model import CrashReport, StackFrame

_THROWN = re.compile(r"uncaught exception '([^']+)', reason: '(.*?)'?$", re.DOTALL)
_CONTEXT = re.compile(r"<RBSTerminateContext\|[^<\n]*?explanation:")
_NOISE = re.compile(
    r"CoreSimulator \d|dyld\d? (config|mode)|dyld: launch|DYLD_\w+=|abort\(\) called"
)
_ADDRESS = re.compile(r" at (0x[0-9a-fA-F]+)")
_NULL_PAGE = 0x4000
_RECURSION_FRAMES = 400
_SWIFT_TRAP = re.compile(r"assertionFailure|Swift runtime failure|fatalError|swift_unexpectedError")
_ISOLATION_CHECK = re.compile(
    r"swift_task_(?:checkIsolated|isCurrentExecutor|reportUnexpectedExecutor)"
    r"|checkExpectedExecutor|(?:assume|precondition|assert)Isolated"
)
_CHECK_FRAMES = 10

_CODES = {
    0x8BADF00D: "The watchdog ended it: the main thread was blocked for too long.",
    0xDEAD10CC: "It held a file or database lock while it was being suspended.",
    0xC00010FF: "The system ended it because the device was too hot.",
    0xBAADCA11: "It did not report a call to CallKit after a VoIP push.",
    0xBAD22222: "The system ended this VoIP app for resuming too often.",
    0xDEADFA11: "The user force-quit it.",
}
_NAMESPACES = {
    "DYLD": NOT_LOADED,
    "JETSAM": "The system ended it to free memory or other resources.",
    "CODESIGNING": "The system rejected its code signature.",
    "TCC": "It used private data without a usage description in its Info.plist.",
    "WATCHDOG": "The watchdog ended it: it stopped responding.",
}
_JETSAM_REASONS = {
    "per-process-limit": "The system ended it for going over its own memory limit.",
    "idle-exit": "The system ended it while it was idle, which is routine.",
}
_BAD_MEMORY = "It used memory that it does not own: a freed object or a bad pointer."
_BAD_INSTRUCTION = "It ran an illegal instruction; on Intel, that is how Swift's checks trap."
_TRAP = "It hit a trap: a failed runtime check, such as unwrapping nil, or an assertion."
_ARITHMETIC = "It divided by zero, or made another arithmetic fault."
_KINDS = {
    "EXC_BAD_ACCESS": _BAD_MEMORY,
    "EXC_BAD_INSTRUCTION": _BAD_INSTRUCTION,
    "EXC_BREAKPOINT": _TRAP,
    "EXC_ARITHMETIC": _ARITHMETIC,
    "EXC_GUARD": "It misused a guarded resource, such as closing a descriptor it does not own.",
    "EXC_RESOURCE": "It went over a limit on memory, CPU or another resource.",
    "SIGSEGV": _BAD_MEMORY,
    "SIGBUS": "It made a misaligned access, or used memory that is not backed or is protected.",
    "SIGILL": _BAD_INSTRUCTION,
    "SIGTRAP": _TRAP,
    "SIGFPE": _ARITHMETIC,
    "SIGABRT": "It called abort(), as after a failed assertion or an uncaught exception.",
    "SIGKILL": "It was killed from outside: by a person, a program, or the system.",
    "SIGQUIT": "Another process told it to quit, as happens to an extension that is too slow.",
    "SIGPIPE": "It wrote to a pipe or a socket that had been closed.",
    "SIGSYS": "It made a system call that does not exist or is not allowed.",
}


def meaning_of_signal(signal: str | None) -> str | None:
    return _KINDS.get(signal or "")


def meaning_of(report: CrashReport) -> str | None:
    if report.namespace == "JETSAM":
        text = report.termination or ""
        known = (meaning for reason, meaning in _JETSAM_REASONS.items() if reason in text)
        return next(known, _NAMESPACES["JETSAM"])
    if meaning := _CODES.get(_code(report)) or _NAMESPACES.get(report.namespace or ""):
        return meaning
    if _thrown(report) or (report.exception_frames and not _is_recorded_error(report)):
        return UNCAUGHT_EXCEPTION
    if meaning := _wrong_queue(report):
        return meaning
    if report.exception_type == "EXC_CRASH" and report.signal in ("SIGSEGV", "SIGBUS"):
        return f"{report.signal} was sent to it: by its own code, a crash handler or a process."
    if report.exception_type == "EXC_BAD_ACCESS":
        return _bad_access(report)
    if any(_SWIFT_TRAP.search(frame.symbol or "") for frame in report.frames[:3]):
        return SWIFT_CHECK
    return _KINDS.get(report.exception_type or "") or meaning_of_signal(report.signal)


def cause_of(report: CrashReport) -> str:
    """A few words that tell one kind of death from another."""
    if _code(report) == 0x8BADF00D:
        return "watchdog"
    if report.namespace in _NAMESPACES:
        return report.namespace.lower()
    if thrown := _thrown(report):
        return thrown[1]
    return report.exception_type or report.signal or report.namespace or "unknown"


def reason_of(report: CrashReport) -> str | None:
    if thrown := _thrown(report):
        return f"{thrown[1]}: {thrown[2]}".removesuffix(": ")
    termination = report.termination
    if report.namespace == "SIGNAL":
        termination = None  # it only repeats the signal
    elif report.namespace:
        code = f" {report.code:#x}" if report.code and report.code > 0xFFFF else ""
        told = _CONTEXT.sub("", termination or "")
        termination = f"{report.namespace}{code}: {told}".removesuffix(": ")
    said = [message for message in report.messages if not _NOISE.match(message)]
    reason = "; ".join(filter(None, [termination, *said, report.subtype]))
    aborted = (message for message in report.messages if message.startswith("abort"))
    check = next(filter(None, map(failed_check, report.frames[:3])), None)
    return reason or check or next(aborted, report.termination)


def failed_check(frame: StackFrame) -> str | None:
    """Return the message of a failed check, which optimised Swift gives as a made-up frame."""
    return frame.symbol if (frame.symbol or "").startswith("Swift runtime failure") else None


def _is_recorded_error(report: CrashReport) -> bool:
    """Whether the app itself reported an error to its crash reporter, and carried on."""
    return not report.is_fatal and not report.frames


def _wrong_queue(report: CrashReport) -> str | None:
    """Explain a failed check of the queue or the actor, which sits above the app's own frames."""
    above = itertools.takewhile(lambda f: not report.is_own(f), report.frames[:_CHECK_FRAMES])
    names = " ".join(frame.symbol or "" for frame in above)
    if report.exception_type == "EXC_BAD_ACCESS" or report.signal == "SIGKILL":
        return None
    if _ISOLATION_CHECK.search(names):
        return WRONG_ACTOR
    if "dispatch_assert_queue_fail" in names:
        return "Code that asserts which queue it runs on was called on another queue."
    return None


def _code(report: CrashReport) -> int:
    return 0x8BADF00D if "0x8badf00d" in (report.termination or "").lower() else report.code or 0


def _thrown(report: CrashReport) -> re.Match[str] | None:
    return next(filter(None, (_THROWN.search(text[:4000]) for text in report.messages)), None)


def _bad_access(report: CrashReport) -> str:
    subtype, frames = report.subtype or "", report.frames
    repeats = len(frames) >= _RECURSION_FRAMES and len({f.offset for f in frames}) < len(frames) / 4
    if report.hit_stack_guard or repeats or "stack size exceeded" in subtype:
        return "It ran out of stack, most often through endless recursion."
    if (address := _ADDRESS.search(subtype)) and int(address[1], 16) < _NULL_PAGE:
        return "It followed a null pointer, or read a field of one."
    return _BAD_MEMORY
