"""Lines that announce a crash which the app's exit has not shown, or not yet.

A sanitizer, Swift's backtracer or a large interpreter takes a while to die after saying so.
And a wrapper script can outlive the program that it runs.
"""

import re
from collections.abc import Iterator, Sequence

from ..capture.window import Window
from ..core.log.format import Kind
from ..core.log.reader import Line, LogReader
from ..core.patterns import Pattern
from ..core.scope import Scope
from ..crash.last_words import last_words
from .contract import Expectation

_FATAL_WAIT_S = 3.0
_TRACEBACK_WAIT_S = 1.0  # shorter, since servers print these and carry on
_TRACEBACK_LINES = 200
_ROW_CHARS = 1000
_SIGNALS = "Segmentation fault|Bus error|Illegal instruction|Abort trap|Trace/BPT trap"
_CANDIDATES = (
    "Sanitizer: |Fatal (Python )?error|Assertion .*failed|Precondition failed|uncaught exception"
    f"|terminate called|Library not loaded|Symbol not found|Aborted|{_SIGNALS}"
)
# What bash, and then what other shells, say of a child.
_FROM_A_SHELL = re.compile(
    rf".*: line \d+: +\d+ ({_SIGNALS}|Aborted)\b.*"
    rf"|({_SIGNALS})(: \d+)?|({_SIGNALS}|Aborted) \(core dumped\)"
)


def await_death(window: Window, scope: Scope) -> Window:
    """Keep the window open a little longer for an app that seems about to die."""
    if not window.capture.is_going:
        return window
    with window.capture.job.log(scope) as log:
        if any(_fatal_lines(window, log)):
            wait_s = _FATAL_WAIT_S
        else:
            rows = [line.text[:_ROW_CHARS] for line in window.last_app_lines(log, _TRACEBACK_LINES)]
            words = last_words(rows, has_signal=False)
            wait_s = _TRACEBACK_WAIT_S if words and words.frames else 0
    if not wait_s:
        return window
    for _ in scope.renewed(wait_s).polls(0.05):
        if not window.capture.refreshed().is_going:
            break
    return window.extended(scope)


def unexpected_fatal_line(
    window: Window, log: LogReader, expectations: Sequence[Expectation]
) -> Line | None:
    wanted = [Pattern(each.log) for each in expectations if each.log]
    lines = _fatal_lines(window, log)
    return next((line for line in lines if not any(p.matches(line.text) for p in wanted)), None)


def _fatal_lines(window: Window, log: LogReader) -> Iterator[Line]:
    for line in window.lines(log, Pattern(_CANDIDATES)):
        row = line.text[:_ROW_CHARS]
        if line.kind is not Kind.APP or "WARNING: " in row:  # a sanitizer goes on after these
            continue
        if _FROM_A_SHELL.fullmatch(row) or last_words([row], has_signal=True):
            yield line
