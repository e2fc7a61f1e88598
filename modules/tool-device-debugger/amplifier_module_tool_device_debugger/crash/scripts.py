"""Finding the source of a React Native app's exceptions, by asking its Metro."""

from dataclasses import replace
from functools import cached_property

from ..capture.capture import Capture
from ..core.scope import Scope
from ..tools.console.model import RuntimeReport, Severity
from ..tools.console.react_native import KIND, may_have_been_caught
from ..tools.metro import ShownError, shown_errors, symbolicate
from ..tools.reports.model import StackFrame

_MAX_STACKS = 10
_COMPARED_CHARS = 200


class ScriptErrors:
    """Completes the exceptions in one window. The app and Metro are asked once for each."""

    def __init__(self, scope: Scope, capture: Capture, port: int) -> None:
        self._scope, self._capture, self._port = scope, capture, port
        self._placed: dict[tuple[StackFrame, ...], list[StackFrame]] = {}

    def completed(self, report: RuntimeReport, row: str) -> RuntimeReport:
        """Give a report its source lines, and lower it to a warning if it was only logged."""
        if report.kind != KIND:
            return report
        alike = [each for each in self._shown if _is_about(each, report.message)]
        # An exception that is not fatal is logged as text, and kept without its name. An error
        # that the app passed to console.error is logged in brackets, and a text is kept whole.
        is_text = f"[{report.message}" not in row
        uncaught = [
            each
            for each in alike
            if each.is_fatal or (is_text and not each.message.startswith(report.message[:20]))
        ]
        if alike and not uncaught and may_have_been_caught(report.message):
            report = replace(report, kind="javascript_error", severity=Severity.WARNING)
        stack = tuple((uncaught or alike)[-1].frames if alike else report.frames)
        if stack not in self._placed and len(self._placed) < _MAX_STACKS:
            self._placed[stack] = symbolicate(self._scope, self._port, stack)
        return replace(report, frames=self._placed.get(stack) or report.frames)

    @cached_property
    def _shown(self) -> list[ShownError]:
        app, target = self._capture.app, self._capture.target
        if not (self._capture.is_going and app.bundle_id):
            return []
        return shown_errors(self._scope, self._port, app.bundle_id, target.name)


def _is_about(shown: ShownError, message: str) -> bool:
    """Compare first lines. LogBox leaves out the error's name, or keeps it."""
    said = shown.message.partition("\n")[0].strip()[:_COMPARED_CHARS]
    spellings = (message, message.partition(": ")[2])
    return said in (spelling.strip()[:_COMPARED_CHARS] for spelling in spellings)
