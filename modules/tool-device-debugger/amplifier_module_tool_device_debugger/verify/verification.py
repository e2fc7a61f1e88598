"""One verification: open a window, exercise the app, let it settle, gather evidence, decide."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..capture.capture import Capture
from ..capture.hold import debugger_of
from ..capture.overlap import exercising
from ..capture.window import Window
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import Job
from ..core.redaction import redact_json
from ..core.scope import Scope
from ..core.shell import ShellLine, ShellResult, shell_line
from ..debug.app_state import brief_for
from .app_evidence import AppEvidence
from .coverage.evidence import CoverageEvidence
from .evidence import (
    CRASH_GRACE_S,
    HELD_GRACE_S,
    JUDGING_S,
    STEPS_MIN_S,
    CommandEvidence,
    Evidence,
    LogEvidence,
    Observation,
    ScreenEvidence,
    require_screen,
)
from .expectations import Expectation
from .issue_evidence import IssueEvidence
from .models import CheckRequest, VerifyReply
from .request_evidence import RequestEvidence
from .rival_evidence import RivalEvidence
from .source_evidence import SourceEvidence
from .steps import StepRunner
from .tree_evidence import TreeEvidence
from .verdict import Findings, Reason, rule

# The summary names faults in this order. The log's lines fill what room the others leave in the
# reply, so a new source goes before it.
SOURCES: tuple[type[Evidence], ...] = (
    AppEvidence,
    TreeEvidence,
    IssueEvidence,
    RequestEvidence,
    CommandEvidence,
    SourceEvidence,
    RivalEvidence,
    CoverageEvidence,
    LogEvidence,
    ScreenEvidence,
)
_OVERLAP = Reason(
    "another command or action exercised the app at the same time", "Run them one after the other."
)


class Verification:
    """Inside `watching`, take `steps` or run a command, and then `conclude`."""

    def __init__(self, steps: StepRunner, expectations: Sequence[Expectation]) -> None:
        self.steps, caller = steps, steps.call.caller
        codes = {each.expected_exit for each in expectations if each.expected_exit is not None}
        caller = replace(caller, expected_exits=caller.expected_exits | codes)
        lines = (*caller.expected_lines, *(each.expects_line for each in expectations))
        steps.call = replace(steps.call, caller=replace(caller, expected_lines=lines))
        self.seen = Observation(steps.call, steps.target, expectations)
        self.seen.met_in_steps = steps.met
        self.seen.sources = {kind: kind(self.seen) for kind in SOURCES}
        self._was_overlapped: Callable[[], bool] = lambda: False

    @contextlib.contextmanager
    def watching(
        self, from_launch: bool, is_exercised: bool, shell: Job | None = None
    ) -> Iterator[None]:
        """Open the window. A timeout or a cancellation inside still shows what the app did."""
        seen, capture = self.seen, self.steps.capture
        seen.is_exercised = is_exercised
        with contextlib.ExitStack() as stack:
            if capture and is_exercised:
                window = exercising(self.steps.call, capture, shell)
                self._was_overlapped = stack.enter_context(window)
            if capture and from_launch:
                seen.window = Window.from_launch(capture)
            elif capture:
                seen.window = Window.open(capture, seen.call.scope)
            for source in seen.sources.values():
                source.start(stack)
            try:
                yield
            except DebuggerError as error:
                raise self._with_window(error) from None

    def conclude(self, settle_s: float | None, is_bare_step: bool = False) -> VerifyReply:
        """Wait for late evidence, close the window, and reply with the verdict."""
        seen = self.seen
        is_given = settle_s is not None
        if settle_s is None:
            settle_s = 0 if is_bare_step else seen.call.settings.settle_s
        if self.steps.failure:  # what was expected of all the steps says nothing now
            seen.expectations, seen.has_failed_step, settle_s = [], True, CRASH_GRACE_S
        patience = seen.call.scope.renewed(settle_s)
        self._allow(settle_s + JUDGING_S)
        self._await_lines(patience)
        # The screen is first: what it shows now may be gone by the end of settle_s.
        for source in sorted(seen.sources.values(), key=lambda each: each is not seen.screen):
            self._allow(patience.remaining_s + JUDGING_S)
            source.settle(patience)
            if is_given and source is seen.screen:
                self._wait_out(patience)
        seen.overlap = _OVERLAP if self._was_overlapped() else None
        self._allow(JUDGING_S)
        return self._judge(Findings(is_bare_step=is_bare_step))

    def _judge(self, found: Findings) -> VerifyReply:
        seen = self.seen
        blind, seen.met_exit = seen.source(AppEvidence).gap, self.steps.met_exit
        found.checks = [
            each.result("inconclusive", blind) if blind else each.judge(seen)
            for each in seen.expectations
        ]
        reply = VerifyReply(summary="", steps=self.steps.results, checks=found.checks)
        for source in seen.sources.values():
            source.report(found, reply)
        self.steps.report(found)
        found.notes += seen.launch_notes
        is_handled = {each.handles_overlap for each in seen.expectations} == {True}
        if seen.overlap and (found.steps or not is_handled):
            found.doubts.append(seen.overlap)
        ruling = rule(found, seen.call.retry)
        reply.verdict, reply.summary, reply.error = ruling.verdict, ruling.summary, ruling.failure
        if secrets := self.steps.secrets:  # the app may have logged or shown what a step typed
            shown = redact_json(reply.model_dump(mode="json"), VerifyReply, secrets)
            return VerifyReply.model_validate(shown)
        return reply

    def _allow(self, seconds: float) -> None:
        self.seen.call = self.seen.call.with_scope(self.seen.call.scope.renewed(seconds))

    def _await_lines(self, patience: Scope) -> None:
        """Extend the window until settle_s is over, the app ends, or nothing can undo a pass."""
        seen, waiting = self.seen, self.seen.expectations
        can_end_early = bool(waiting) and all(each.can_end_early for each in waiting)
        if seen.window is None:
            if any(each.reads_screen and not each.can_end_early for each in waiting):
                patience.pause(patience.remaining_s)
            return
        patience.progress("Watching for late lines")
        for _ in patience.polls(0.05):
            tried = seen.window.until
            seen.window = seen.window.extended(seen.call.scope, is_final=False)
            if not seen.window.capture.is_going:
                return
            if can_end_early:
                waiting = [each for each in waiting if each.is_waiting(seen, tried)]
                if not waiting:
                    patience.pause(CRASH_GRACE_S)
                    break
        # Confirming that the log is complete can take seconds, so it is done only where absence
        # counts, or where it can reveal an exit that a stalled console hides.
        capture = seen.window.capture
        reads_log = any(not (each.reads_screen or each.reads_command) for each in seen.expectations)
        if not can_end_early and (reads_log or capture.target.traits.can_hide_exit):
            seen.unconfirmed = capture.tell("vouch", since=seen.window.opened_at).get("unconfirmed")
        seen.window = seen.window.extended(seen.call.scope)

    def _wait_out(self, patience: Scope) -> None:
        """Keep the window open for what is left of settle_s, to see a late crash."""
        seen = self.seen
        if not (seen.window and patience.remaining_s):
            return
        for _ in patience.polls(0.05):
            if not seen.window.capture.refreshed().is_going:
                break
        seen.window = seen.window.extended(seen.call.scope)

    def _with_window(self, error: DebuggerError) -> DebuggerError:
        seen = self.seen
        if seen.window is None:
            return error
        seen.call = seen.call.with_scope(seen.call.scope.shielded(JUDGING_S))
        seen.window = seen.window.extended(seen.call.scope)
        shown = VerifyReply(summary="", crash=brief_for(seen.call, seen.window.capture))
        seen.log.report(Findings(), shown)
        return error.with_evidence(**shown.model_dump(mode="json", exclude={"summary"}))


def exercise_and_judge(
    call: Call,
    request: CheckRequest,
    capture: Capture | None,
    target: str | None,
    is_new: bool,
    notes: Sequence[str] = (),
) -> VerifyReply:
    """Take the steps, run the command, and judge. With neither, a new app's launch is judged."""
    if capture:
        require_screen(capture.target.tier, request.expect)
    call = call.with_scope(call.scope.renewed(max(call.timeout_s, STEPS_MIN_S)))
    steps = StepRunner(call, capture.target.id if capture else target, capture)
    verification = Verification(steps, request.expect)
    seen, is_exercised = verification.seen, bool(request.command or request.steps)
    seen.launch_notes = notes
    with contextlib.ExitStack() as stack:
        shell = None
        if request.command:  # it is prepared first, so that it starts as soon as the window opens
            redact = capture.redact if capture else None
            shell = stack.enter_context(shell_line(call, request.command, "command", redact))
        from_launch = is_new and not is_exercised
        job = shell.job if shell else None
        stack.enter_context(verification.watching(from_launch, is_exercised, job))
        steps.since, steps.began = seen.window.since if seen.window else 0, time.time()
        for number, step in enumerate(request.steps, 1):
            call.scope.check(f"taking step {number}")
            call.scope.progress(f"Step {number} of {len(request.steps)}: {step['operation']}")
            has_succeeded = steps.take(step, f"step {number} ({step['operation']})")
            call.scope.check_cancelled()
            if not has_succeeded:
                break
        if shell and not steps.failure:
            with capture.following(call.timeout_s) if capture else contextlib.nullcontext():
                seen.shell, seen.command = shell, _run_command(call, shell, capture)
        is_bare = bool(shell) and not (is_new or request.steps or request.expect)
        return verification.conclude(request.settle_s, is_bare and call.caller.is_step)


def judge_failed_launch(call: Call, capture: Capture, why: str) -> VerifyReply:
    """Reply for an app that died before it could be exercised."""
    verification = Verification(StepRunner(call, capture.target.id, capture), [])
    verification.seen.launch_failure = why
    with verification.watching(from_launch=True, is_exercised=False):
        return verification.conclude(settle_s=0)


def _run_command(call: Call, shell: ShellLine, capture: Capture | None) -> ShellResult | None:
    """Run the command. If a debugger stops the app, which cannot then answer, end it: None."""
    scope = call.scope.renewed(call.timeout_s)
    if capture is None or debugger_of(capture.job) is None:
        return shell.run(scope)
    held_at: float | None = None

    def is_stuck() -> bool:
        nonlocal held_at
        held_at = (held_at or time.monotonic()) if capture.refreshed().hold else None
        return held_at is not None and time.monotonic() - held_at > HELD_GRACE_S

    try:
        return shell.run(replace(scope, is_cancelled=lambda: scope.is_cancelled() or is_stuck()))
    except DebuggerError as error:
        if error.code != "cancelled" or scope.is_cancelled():
            raise
        return None
