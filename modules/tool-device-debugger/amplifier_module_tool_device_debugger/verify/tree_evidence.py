"""Evidence from the processes that a host program started: a wrapper can outlive the real app."""

import contextlib
import re
import time
from collections.abc import Iterator
from dataclasses import replace

import psutil

from ..capture.state import LONG_LIFE_S, ChildExit, TreeState
from ..capture.window import Window
from ..core.scope import Scope
from ..core.text import one_line
from ..crash.issues import LoggedReport, described, issue_of, logged_reports
from ..tools.console.model import Severity
from .evidence import Evidence, Observation
from .issue_evidence import IssueEvidence
from .models import VerifyReply
from .verdict import Findings, Reason

_REPLACEMENT_WAIT_S = 1.5
_RELOAD_CODE = 3  # how the reloaders of Flask and Django ask to be started again
_EARLIER_LINES = 2000
_WRAPPER_LINES = 6  # what a wrapper may print after its program has ended
_DYING_S = 3.0  # between a runtime's report and the end of its process
_SEEN_LATE_S = 0.5  # a line may come through a pipe after its writer has ended
_SEEN_SOON_S = 0.1  # how far apart a line and its writer's start or end are usually seen
_MESSAGE_CHARS = 500
_BROKEN_PIPE_CODE = 141  # how a shell reports SIGPIPE
_SHELL = re.compile(r"(ba|da|k|z|a|fi)?sh")
_INTERPRETER = re.compile(r"(python|pypy|node|ruby|perl|php|java)(js)?[\d.]*", re.IGNORECASE)
_ABOUT_A_HELPER = re.compile(r"CalledProcessError|Command failed")  # the parent's own exception
_PERL_MESSAGE = re.compile(r" at \S.* line \d+(, <.*> \w+ \d+)?\.$")  # from die, but also warn
_HIDDEN_CODE = "A wrapper may have hidden the exit code. Launch the program itself."
_LOST_WORKER = "The app may have lost a worker. If it was meant to end, have it exit with 0."
_NO_STATUS = "This system did not say how it ended. Launch that program itself, with no wrapper."
_MISSED = (
    "Some child processes of the app ended too quickly to be watched, so a crash of one would "
    "show only in the log. Expect a line that the app logs once their work has succeeded."
)


class TreeEvidence(Evidence):
    """How the app's descendants ended. Helpers that come and go may end as they like."""

    def __init__(self, seen: Observation) -> None:
        super().__init__(seen)
        self._began = 0.0

    @property
    def gap(self) -> str | None:
        if self.seen.window is None or self.seen.window.capture.facts.tree is None:
            return "the app's processes were not watched"
        missed_at = self._tree.missed_at
        return _MISSED if missed_at and missed_at > self._began else None

    @property
    def _tree(self) -> TreeState:
        window = self.seen.window
        return (window and window.capture.facts.tree) or TreeState()

    def start(self, stack: contextlib.ExitStack) -> None:
        # A window that covers the launch opens at 0, before any process of the app.
        self._began = (self.seen.window and self.seen.window.opened_at) or time.time()

    def settle(self, patience: Scope) -> None:
        """Give a reloader time to replace the process that it has ended."""
        seen = self.seen
        for _ in seen.call.scope.renewed(_REPLACEMENT_WAIT_S).polls(0.05):
            waits = any(_may_be_reload(e) and not e.is_replaced for e in self._long_lived_exits())
            if not (waits and seen.window and seen.window.capture.is_going):
                return
            seen.window = seen.window.extended(seen.call.scope)

    def report(self, found: Findings, reply: VerifyReply) -> None:
        window = self.seen.window
        if window is None or window.capture.facts.tree is None or found.faults:
            return
        if death := next(self._deaths(), None):
            found.faults.append(Reason(self._describe(death)))
            return
        unsure = [ended for ended in self._exits_in_window() if self._is_suspect(ended)]
        for ended in self._long_lived_exits():
            if ended.is_routine:
                continue
            if _may_be_reload(ended) and ended.is_replaced:
                found.notes.append(f"{self._name(ended)} was restarted")
            elif _is_retired(ended) or _is_cut_off(ended):
                unsure.append(ended)
            elif not (ended.status.is_termination and window.capture.ending):
                hint = _LOST_WORKER if ended.status.is_termination else _NO_STATUS
                found.doubts.append(Reason(self._describe(ended), hint))
        if unsure:
            reply.warnings.append(
                f"Note that {self._describe(unsure[-1])}. The app may have meant that, so it is "
                "no fault. To be sure, expect a line that follows that process's work."
            )
        self._report_earlier_death(window, found, reply)
        self._report_unseen(window, found, reply)

    def _exits_in_window(self) -> list[ChildExit]:
        opened_at = self.seen.window.opened_at if self.seen.window else 0.0
        return [
            ended
            for ended in self._tree.exits
            if ended.status.time >= opened_at and not self._is_passed_on(ended)
        ]

    def _is_passed_on(self, ended: ChildExit) -> bool:
        """Whether the app went on to exit with the same code, which is then judged as its own."""
        ending = self.seen.window.capture.ending if self.seen.window else None
        return bool(ending and ending.exit_code and ending.exit_code == ended.status.exit_code)

    def _long_lived_exits(self) -> list[ChildExit]:
        """The exits of what ran when the app was first exercised, and of what replaced that."""
        return [
            ended
            for ended in self._exits_in_window()
            if any(
                first <= self._began <= last
                for first, last in (*ended.forerunners, (ended.seen_at, ended.status.time))
            )
        ]

    def _deaths(self) -> Iterator[ChildExit]:
        """Yield the exits that fail the verdict, earliest first."""
        assert self.seen.window
        ending, long_lived = self.seen.window.capture.ending, self._long_lived_exits()
        for ended in self._exits_in_window():
            status, cause = ended.status, self._cause(ended)
            if cause and self._is_expected(cause) and ended not in long_lived:
                continue
            if ended.is_crash:
                yield ended
            elif status.is_termination or _is_cut_off(ended) or (ending and ending.is_termination):
                continue
            elif ended in long_lived:
                is_excused = ended.is_routine or (_may_be_reload(ended) and ended.is_replaced)
                if (status.is_abnormal and not is_excused) or cause:
                    yield ended
            elif (cause and self._is_main_run(ended, cause)) or self._is_new_death(ended, cause):
                yield ended

    def _is_new_death(self, ended: ChildExit, cause: LoggedReport | None) -> bool:
        """Whether the app's own code threw or was killed, in a process that is not long-lived."""
        if ended.is_routine or not ended.status.is_abnormal or not _runs_own_code(ended):
            return False
        is_launch, is_last = ended.status.time < self._began, self._is_last_to_end(ended)
        if (is_launch or is_last) and ended.name.startswith("perl") and self._perl_message():
            return True
        if ended.status.signal == "SIGKILL":
            return is_last or not is_launch
        if is_launch or cause is None or _ABOUT_A_HELPER.search(self._issue(cause)):
            return False
        return ended.seen_at - _SEEN_SOON_S <= cause.first.time <= ended.status.time + _SEEN_SOON_S

    def _is_last_to_end(self, ended: ChildExit) -> bool:
        ending = self.seen.window.capture.ending if self.seen.window else None
        return bool(ending and ending.time - ended.status.time < _SEEN_LATE_S)

    def _is_suspect(self, ended: ChildExit) -> bool:
        """Whether a helper ended as the app's own work would, had it failed."""
        if not ended.status.is_abnormal or _is_cut_off(ended) or _SHELL.fullmatch(ended.name):
            return False
        if ended in self._long_lived_exits():
            return False
        if cause := self._cause(ended):
            return not self._is_expected(cause)
        return ended.status.signal == "SIGKILL" or self._is_last_to_end(ended)

    def _perl_message(self) -> str | None:
        """Find a message of Perl's in the app's last line, unless a `log` expects it."""
        window, call = self.seen.window, self.seen.call
        assert window
        with window.capture.job.log(call.scope) as log:
            text = "".join(line.text for line in window.last_app_lines(log, 1)).rstrip()
        is_expected = any(expects(text) for expects in call.caller.expected_lines)
        if is_expected or not _PERL_MESSAGE.search(text[-_MESSAGE_CHARS:]):
            return None
        return one_line(self.seen.log.redact(text).removesuffix("."), 160)

    def _is_main_run(self, ended: ChildExit, cause: LoggedReport) -> bool:
        """Whether a short life was the app's own run, cut short, and not a helper's."""
        assert self.seen.window
        has_ended = self.seen.window.capture.ending is not None
        is_launch = ended.status.time < self._began
        took_over = any(last - first >= LONG_LIFE_S for first, last in ended.forerunners)
        return took_over or ((has_ended or is_launch) and self._is_last_output(cause))

    def _report_earlier_death(self, window: Window, found: Findings, reply: VerifyReply) -> None:
        """Mention a process that died before the window, since a dead worker logs no errors."""
        call = self.seen.call
        for ended in reversed(self._tree.exits):
            status = ended.status
            if status.time >= window.opened_at or ended.is_replaced or ended.is_routine:
                continue
            if _is_cut_off(ended):
                continue
            if status.is_abnormal and (status.signal or self._cause(ended)):
                text = f"{self._describe(ended)} before the command, and nothing took its place"
                if window.has_app_lines(call.scope):
                    reply.warnings.append(f"Note that {text}.")
                else:
                    found.doubts.append(Reason(text, f"Fix the cause, then {call.retry}."))
                return

    def _report_unseen(self, window: Window, found: Findings, reply: VerifyReply) -> None:
        """Allow for a child that ended too quickly to be watched."""
        ending, missed_at = window.capture.ending, self._tree.missed_at
        if ending and missed_at and missed_at >= window.opened_at:
            last = self._report_before(ending.time)
            if last and self._is_last_output(last) and not self._is_expected(last):
                text = f"the app's output ends with {self._issue(last)}, and its cause was not seen"
                found.doubts.append(Reason(text, _HIDDEN_CODE))
            elif message := self._perl_message():
                text = f"the app's output ends with what may be Perl's die: {message}"
                found.doubts.append(Reason(text, _HIDDEN_CODE))
        if self.gap:
            reply.warnings.append(_MISSED)

    def _name(self, ended: ChildExit) -> str:
        return f"the app's process {one_line(ended.name, 40)} (pid {ended.pid})"

    def _describe(self, ended: ChildExit) -> str:
        cause = self._cause(ended)
        message = self._perl_message() if ended.name.startswith("perl") else None
        last_words = self._issue(cause) if cause else message
        after = f" after {last_words}" if last_words else ""
        return f"{self._name(ended)} {ended.status.describe()}{after}"

    def _issue(self, logged: LoggedReport) -> str:
        return described(issue_of(self.seen.call.project, logged, self.seen.log.redact))

    def _is_expected(self, logged: LoggedReport) -> bool:
        return self.seen.source(IssueEvidence).is_expected(logged)

    def _cause(self, ended: ChildExit) -> LoggedReport | None:
        """Find the report that a process printed as it ended."""
        logged = self._report_before(ended.status.time)
        if logged is None or logged.first.time < ended.seen_at - _SEEN_LATE_S:
            return None
        # An uncaught exception ends in an exit code, so a mere traceback explains no signal.
        is_traceback = logged.report.severity is Severity.WARNING
        return None if is_traceback and ended.status.signal else logged

    def _report_before(self, moment: float) -> LoggedReport | None:
        window = self.seen.window
        assert window
        reports = self.seen.source(IssueEvidence).reports
        if moment < window.opened_at:
            earlier = replace(window, since=max(0, window.since - _EARLIER_LINES), opened_at=0.0)
            reports = logged_reports(replace(earlier, until=window.since), self.seen.call.scope)
        timely = [
            each
            for each in reports
            if each.report.may_end_process
            and moment - _DYING_S <= each.last.time <= moment + _SEEN_LATE_S
        ]
        return timely[-1] if timely else None

    def _is_last_output(self, logged: LoggedReport) -> bool:
        window = self.seen.window
        assert window
        with window.capture.job.log(self.seen.call.scope) as log:
            tail = window.last_app_lines(log, _WRAPPER_LINES + 1)
        return bool(tail) and logged.last.number >= tail[0].number


def _may_be_reload(ended: ChildExit) -> bool:
    return ended.status.is_termination or ended.status.exit_code == _RELOAD_CODE


def _is_retired(ended: ChildExit) -> bool:
    """Whether a worker was asked to end, and its parent waited for it. No system says who asked."""
    return ended.is_worker and ended.status.is_termination and not psutil.pid_exists(ended.pid)


def _is_cut_off(ended: ChildExit) -> bool:
    """Whether a pipeline's member lost its reader. A server's worker that loses a client is not."""
    if _SHELL.fullmatch(ended.name):
        return ended.status.signal == "SIGPIPE" or ended.status.exit_code == _BROKEN_PIPE_CODE
    return ended.status.signal == "SIGPIPE" and not ended.is_worker


def _runs_own_code(ended: ChildExit) -> bool:
    """Whether this is a worker or a script, and not a tool that the app called."""
    is_own = ended.is_worker or _INTERPRETER.fullmatch(ended.name)
    return bool(is_own) and not _SHELL.fullmatch(ended.name)
