"""Evidence of how the app itself fared: whether it crashed, ended, stopped or went unobserved."""

from collections.abc import Iterator

from ..capture.hold import debugger_of
from ..capture.window import CLOCK_SET_BACK, Window
from ..core.text import counted
from ..debug.app_state import brief_for, hint_at_late_report, hint_to_locate
from .evidence import Evidence
from .models import VerifyReply
from .verdict import Findings, Reason


class AppEvidence(Evidence):
    """The app's process. While this source has a gap, no expectation is judged."""

    @property
    def gap(self) -> str | None:
        window = self.seen.window
        if self.seen.is_app_stopped:
            return "the app is stopped"
        if self._is_interrupted:
            return "the app was ended from outside"
        if window is None or window.capture.is_going or window.capture.hold:
            return None
        ending = window.capture.ending
        ended_before = ending is None or ending.time < window.opened_at
        return "the app was not observed" if window.blind_from_start and ended_before else None

    @property
    def _is_interrupted(self) -> bool:
        """Whether we ended the app in the window, and not by this call's steps or command."""
        seen, window = self.seen, self.seen.window
        if not (window and (ending := window.capture.ending) and ending.reason):
            return False
        return ending.time >= window.opened_at and (not seen.is_exercised or bool(seen.overlap))

    def report(self, found: Findings, reply: VerifyReply) -> None:
        seen, window = self.seen, self.seen.window
        if window is None:
            return
        capture = window.capture
        reply.crash = brief_for(seen.call, capture)
        if capture.hold:
            found.first_hint = capture.hold.hint
        if self._is_interrupted:
            hint = f"If another call is using the app, let it finish. Then {seen.call.retry}."
            found.interruption = Reason(f"{capture.describe()} before the check was over", hint)
        elif death := seen.launch_failure or self._death(window, found, reply):
            found.faults.append(Reason(death, hint_to_locate(reply.crash, seen.call.retry)))
        else:
            found.doubts += self._doubts(window, found)

    def _death(self, window: Window, found: Findings, reply: VerifyReply) -> str | None:
        """Say how the app died in the window, if it did. Any other end is a note or a doubt."""
        capture, ending = window.capture, window.capture.ending
        if crash := self._crash_before_relaunch(window, found, reply):
            return crash
        if capture.is_going:
            return None
        if capture.hold and capture.hold.is_fault:
            return capture.describe()
        if capture.hold:
            found.doubts.append(Reason(capture.describe()))
        elif self.gap:
            found.doubts.append(Reason(f"{capture.describe()} before the command"))
        elif self.seen.expects_exit(reply.crash):
            reply.crash = None
            found.notes.append(capture.describe())
        elif reply.crash:
            return f"{reply.crash.process} {reply.crash.reason}"
        elif ending and (ending.exit_code == 0 or ending.is_termination):
            found.notes.append(capture.describe())
        else:  # nobody saw what it did next, so a crash cannot be ruled out
            found.doubts.append(Reason(capture.describe(), hint_at_late_report(capture)))
        return None

    def _crash_before_relaunch(
        self, window: Window, found: Findings, reply: VerifyReply
    ) -> str | None:
        """Look at the app's earlier runs in the window: starting it again does not undo a crash."""
        call = self.seen.call
        runs = window.capture.earlier_runs()
        runs = [run for run in runs if run.ending and run.ending.time >= window.opened_at]
        if not runs:
            return None
        if crash := next(filter(None, (brief_for(call, run) for run in runs)), None):
            reply.crash = crash
            return f"{crash.process} {crash.reason}, and was started again"
        note = f"{window.capture.app.name} ended and was started again {counted(len(runs), 'time')}"
        unexplained = [
            run
            for run in runs
            if run.ending and not run.ending.is_termination and run.ending.exit_code != 0
        ]
        if not unexplained:
            found.notes.append(note)
        elif all(run.facts.is_relaunched_by_command for run in unexplained):
            how = "its exit was not observed, and no crash report or fatal message was found"
            found.notes.append(f"{note} during the command ({how})")
        else:  # running out of memory, or calling exit, leaves no report either
            why = "its exit was not observed, so it may have crashed"
            hint = f"This call's command did not relaunch it. Look at crashes, then {call.retry}."
            found.doubts.append(Reason(f"{note}; {why}", hint))
        return None

    def _doubts(self, window: Window, found: Findings) -> Iterator[Reason]:
        capture, process = window.capture, window.capture.process
        if window.was_clock_set_back:
            yield Reason(CLOCK_SET_BACK)
        if capture.is_out_of_sight and all(check.status == "passed" for check in found.checks):
            doubt = f"{capture.describe()}, and the app may have crashed since then"
            yield Reason(doubt, "Reconnect the phone, and run it again.")
        if process and process.is_suspended() and not debugger_of(capture.job):
            hint = f"Resume it with kill -CONT {process.pid}, or {self.seen.call.retry}."
            yield Reason(f"{capture.app.name} is suspended", hint)
