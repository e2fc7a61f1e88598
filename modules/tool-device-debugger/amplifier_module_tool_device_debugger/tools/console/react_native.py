"""React Native's errors. A Debug app shows them on a red screen, and stays alive."""

import re

from ..reports.model import StackFrame
from .model import ReportKind, Rows, RuntimeReport, Severity, first_match, stack_after

KIND = "javascript_exception"
_MARK = "\x1f"  # stands for React Native's label, in a row whose prefix has been removed
# The label as we capture it, as `log stream` prints it, and as Xcode does. Xcode gives no level,
# so there a plain "Error: " could be any line of the app's.
_LABEL = re.compile(
    r"(?:\[(?:error|fault)\] |[\d :.+-]{19,40} [EF] +[^\[]{1,60}\[\d+:\w+\] (?:\([^)]+\) )?)"
    r"\[com\.facebook\.react\.log:(?:javascript|native)\] "
    r"|[\d :.+-]{19,40} [^\[]{1,60}\[\d+:\w+\] \[(?:javascript|native)\] (?!Error: )"
)
_NAME = r"(?:[\w$]*(?:Error|Exception)|Invariant Violation)"
_SURELY_UNCAUGHT = r"Unhandled JS Exception: |\[runtime not ready\]: "
_NOT_LOADED = (
    r"No script URL provided|No bundle URL present|Could not connect to development server"
    r"|Unable to resolve module |TransformError "
)
_STARTS = f"{_NAME}|{_SURELY_UNCAUGHT}|{_NOT_LOADED}"
# Newer versions log the error itself, which prints in brackets, and older ones its message.
_LOGGED = re.compile(
    rf"{_MARK}(?:(?:\{{ )?\[(?P<printed>{_NAME}(?:: |\]).*)"
    rf"|(?P<plain>(?:{_NAME}: |{_SURELY_UNCAUGHT}|{_NOT_LOADED}).*))"
)
_ENGINE = re.compile(rf"(?: ?ERROR +|{_MARK})?({_NAME}: .*), js engine: \w+ *$")
_IN_COMPONENT = "This error is located at:"
_LOCATED = re.compile(rf"{_MARK}?\s*{_IN_COMPONENT} *$")
_HEAD = re.compile(rf"(?: ?ERROR +|{_MARK})?(?:Warning: )?({_NAME}: .*)")
_AFTER_MESSAGE = re.compile(r"\](?: \w+: .*| ?\}?)$")
_ENGINE_NOTE = re.compile(r", js engine: \w+(?:, stack:)? *$")
_FRAME = re.compile(
    rf"{_MARK}?\s*(?:at (?P<name>.+?) \(|(?P<short>[^@\s]*)@)(?:address at )?"
    r"(?:(?P<file>\S+?):)?(?P<line>\d{1,9}):(?P<column>\d{1,9})\)?(?:, js engine: \w+)? *"
)
_MEANING = "JavaScript threw an exception that nothing caught, or its bundle did not load."
_MESSAGE_ROWS = 6


def with_label_marked(row: str) -> str | None:
    """Replace the prefix of a row that React Native logged as an error. None for any other row."""
    label = _LABEL.match(row)
    return _MARK + row[label.end() :] if label else None


def may_have_been_caught(message: str) -> bool:
    """Whether `console.error` would log the same text for an error that the app had caught."""
    return not re.match(rf"{_SURELY_UNCAUGHT}|{_NOT_LOADED}|Error: Uncaught \(in promise", message)


def _frame(row: str) -> StackFrame | None:
    if not (found := _FRAME.fullmatch(row)):
        return None
    line = int(found["line"]) if found["file"] else None
    column = max(0, int(found["column"]) - 1)
    return StackFrame(-1, None, found["name"] or found["short"], found["file"], line, column)


def _report(rows: Rows, at: int, message: str) -> RuntimeReport:
    following = first_match(_HEAD, rows, range(at + 1, at + _MESSAGE_ROWS))
    within = following[0] - at - 1 if following else _MESSAGE_ROWS
    frames, end = stack_after(rows, at, _frame, within)
    if located := first_match(_LOCATED, rows, range(at + 1, at + 1 + within)):
        end = max(end, located[0] + 1)
    message = _ENGINE_NOTE.sub("", message)
    return RuntimeReport(KIND, Severity.FAULT, message, at, at, end, frames, _MEANING)


def _logged(rows: Rows, at: int) -> RuntimeReport | None:
    if not (found := _LOGGED.match(rows[at])):
        return None
    return _report(rows, at, found["plain"] or _AFTER_MESSAGE.sub("", found["printed"]))


def _with_engine(rows: Rows, at: int) -> RuntimeReport | None:
    found = _ENGINE.match(rows[at])
    return _report(rows, at, found[1]) if found else None


def _in_component(rows: Rows, at: int) -> RuntimeReport | None:
    """Read an error in rendering, which some versions log as a mere warning."""
    head = first_match(_HEAD, rows, range(at - 1, at - _MESSAGE_ROWS, -1))
    return _report(rows, head[0], head[1][1]) if head and _LOCATED.match(rows[at]) else None


KINDS = (
    ReportKind(rf"(?:{_MARK}|(?:javascript|native)\] )(?:\{{ )?\[?(?:{_STARTS})", _logged),
    ReportKind(", js engine: ", _with_engine),
    ReportKind(_IN_COMPONENT, _in_component),
)
