"""Evidence of what the runtime reported in the window, whether or not a check asked."""

from ..capture.window import Window
from ..core.scope import Scope
from ..core.text import one_line
from ..crash.issues import (
    MAX_LISTED,
    LoggedReport,
    described,
    grouped,
    issue_of,
    issues_of,
    logged_reports,
    tally,
    up_to_crash,
)
from ..crash.models import RuntimeIssue
from ..tools.console.model import Severity
from .evidence import CRASH_GRACE_S, FATAL_WAIT_S, TRACEBACK_WAIT_S, Evidence, Observation
from .models import VerifyReply
from .verdict import Findings, Reason

_TAIL_LINES = 4
_IF_INTENDED = "If it is intended, add a log expectation for it."


class IssueEvidence(Evidence):
    """The runtimes' reports among the window's lines, and the issues that other sources add.

    A report can come before the exit that it announces: a sanitizer, Swift's backtracer or a large
    interpreter takes a while to die. And a wrapper script can outlive the program that it runs.
    """

    def __init__(self, seen: Observation) -> None:
        super().__init__(seen)
        self._added: list[RuntimeIssue] = []
        self._reports: list[LoggedReport] = []
        self._read_until: int | None = None

    @property
    def gap(self) -> str | None:
        return self.seen.log.gap

    @property
    def reports(self) -> list[LoggedReport]:
        """Every report in the window as it now stands, in order."""
        window = self.seen.window
        if window and window.until != self._read_until:
            self._reports = logged_reports(window, self.seen.call.scope)
            self._read_until = window.until
        return self._reports

    @property
    def issues(self) -> list[RuntimeIssue]:
        """The issues that a reply lists: the most severe first."""
        own = issues_of(self.seen.call.project, grouped(self.reports), self.seen.log.redact)
        return [*own, *self._added][:MAX_LISTED]

    @property
    def tally(self) -> str:
        kinds = [group[0].report.kind for group in grouped(self.reports)]
        return tally(kinds + [issue.kind for issue in self._added])

    def add(self, issue: RuntimeIssue) -> None:
        """List an issue that is in no line. Another source calls this from its `settle`."""
        self._added.append(issue)

    def is_expected(self, logged: LoggedReport) -> bool:
        """Whether this call asked for the report, or its caller did, or the step that saw it."""
        seen, number = self.seen, logged.first.number
        own = (each.expects_line for each, judged in seen.met_in_steps if number in judged)
        tests = [*seen.call.caller.expected_lines, *own]
        return any(expects(text) for expects in tests for text in logged.headings)

    def settle(self, patience: Scope) -> None:
        """Keep the window open a little longer for an app that seems about to die."""
        window, scope = self.seen.window, self.seen.call.scope
        if window is None or not window.capture.is_going or not (wait_s := self._wait_s(window)):
            return
        for _ in scope.renewed(wait_s).polls(0.05):
            if not window.capture.refreshed().is_going:
                break
        self.seen.window = window.extended(scope)

    def _wait_s(self, window: Window) -> float:
        deadly = [each for each in self.reports if each.report.may_end_process]
        if severe := [each for each in deadly if each.report.severity > Severity.WARNING]:
            # After its summary a sanitizer either ends the program at once, or lets it go on.
            return CRASH_GRACE_S if all(each.summary for each in severe) else FATAL_WAIT_S
        if not deadly:
            return 0
        with window.capture.job.log(self.seen.call.scope) as log:
            tail = window.last_app_lines(log, _TAIL_LINES)
        return TRACEBACK_WAIT_S if tail and deadly[-1].last.number >= tail[0].number else 0

    def report(self, found: Findings, reply: VerifyReply) -> None:
        seen, reply.issues = self.seen, self.issues
        if seen.window and reply.crash:
            seen.shown_until = up_to_crash(seen.window, reply.crash).until
        if reply.issues:
            found.notes.append(f"the runtime reported {self.tally}")
        unexpected = [
            each
            for each in self.reports
            if each.report.severity > Severity.WARNING and not self.is_expected(each)
        ]
        if not unexpected or found.is_bare_step:  # the call that takes the step may expect them
            return
        died_at = reply.crash.last_lines[-1][0] if reply.crash and reply.crash.last_lines else 0
        worst = max(unexpected, key=lambda x: (x.report.severity, x.head.number == died_at))
        number, seen.shown_until = worst.line.number, seen.shown_until or worst.head.number
        issue = issue_of(seen.call.project, worst, seen.log.redact)
        if worst.report.severity is Severity.FAULT:
            hint = f"Fix the cause, then {seen.call.retry}. {_IF_INTENDED}"
            found.faults.append(Reason(described(issue), hint))
        elif not found.faults:
            text = one_line(described(issue), 160)
            hint = f"A process that the app started may have crashed. {_IF_INTENDED}"
            found.doubts.append(Reason(f"line {number} reports a crash: {text}", hint))
