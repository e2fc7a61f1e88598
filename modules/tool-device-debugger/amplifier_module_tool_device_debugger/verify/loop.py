"""The loop: note the cursor, run the command to its end, let the app settle, judge."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

from ..capture.ending import end_app
from ..capture.finding import find_capture, nearby_captures
from ..capture.hold import debugger_of
from ..capture.record import Capture
from ..capture.window import Window
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.patterns import Pattern
from ..core.scope import Scope
from ..core.shell import ShellLine, ShellResult, require_shell, shell_line
from ..launch.launching import await_ready, launch_reply, running_build
from ..watch.brief import brief_for
from .checks import is_positive
from .contract import Provocation, Run, Verify, VerifyReply
from .dying import await_death
from .judging import JUDGING_S, Outcome, add_evidence, judged
from .overlap import provoking
from .screen_checks import judge_screen, require_screen
from .steps import check_steps, take_steps

# Even a met expectation waits this long: an app often logs a line and dies on the next one.
_CRASH_GRACE_S = 0.2
# A command gets this long to finish by itself once a debugger holds the app.
_HELD_GRACE_S = 0.5


def check_provocation(call: Call, request: Provocation) -> None:
    """Refuse before anything is built or launched."""
    if request.command:
        require_shell(call, "command")
    check_steps(call, request.steps)
    if getattr(request, "program", None) or getattr(request, "target", None) == "host":
        require_screen("host", request.expect)


def verify(call: Call, request: Verify, capture: Capture) -> VerifyReply:
    """Verify an app that has just been started."""
    capture.mute()
    try:
        launched = await_ready(call, request, capture)
        came_up = launch_reply(call, request, launched)
        if came_up.error and launched.capture.is_going:
            return VerifyReply(**dict(came_up))
        if came_up.error:
            reply = judged(call, request, Window.from_launch(capture), Outcome(), came_up.summary)
        else:
            is_provoked = bool(request.command or request.steps)
            reply = _provoke(call, request, launched.capture, from_launch=not is_provoked)
    finally:
        if not request.keep_app:
            end_app(call.with_scope(call.scope.shielded(60)), capture.refreshed(), "keep_app=false")
    reply.goal, reply.pid, reply.target = request.goal, came_up.pid, came_up.target
    reply.state, reply.app = capture.refreshed().shown_state, came_up.app
    reply.warnings += launched.capture.notes
    if request.push not in (None, "off") or request.match:
        reply.warnings.append("verify stops pushing lines, so push and match cover only a crash.")
    return reply


def run(call: Call, request: Run) -> VerifyReply:
    if not (request.steps or request.command or request.expect):
        raise DebuggerError(
            "invalid_input", "run has nothing to do.", "Pass steps, command or expect."
        )
    check_provocation(call, request)
    capture = find_capture(call, request.capture, request.target)
    if capture and not request.capture and capture.status != "running":
        # An old capture is beside the point, unless the agent has yet to learn that its app died.
        capture = capture if brief_for(call, capture) else None
    if capture:
        capture.mute()
    reply = _provoke(call, request, capture, from_launch=False, named=request.target)
    reply.goal = request.goal
    if capture and not request.capture:
        reply.warnings += _passed_over(call, capture)
    if capture and capture.app.bundle_id:
        reply.target, reply.app = capture.target.id, running_build(capture)
    return reply


def _passed_over(call: Call, chosen: Capture) -> list[str]:
    """The caller may have meant the app that it launched last, not knowing that it has died."""
    latest = next((c for c in nearby_captures(call) if call.is_same_session(c.meta.owner)), chosen)
    if latest.id == chosen.id or not (latest.ending and latest.ending.is_abnormal):
        return []
    return [
        f"This judged {chosen.app.name} (capture {chosen.id}). "
        f"In the latest capture, {latest.id}, {latest.describe()}."
    ]


def _provoke(
    call: Call,
    request: Provocation,
    capture: Capture | None,
    from_launch: bool,
    named: str | None = None,
) -> VerifyReply:
    outcome = Outcome(target=capture.target.id if capture else named)
    if capture:
        require_screen(capture.target.tier, request.expect)
    with contextlib.ExitStack() as stack:
        # The command gets the whole of timeout_s, however long the build took.
        call = call.with_scope(call.scope.renewed(max(call.timeout_s, 30.0)))
        shell = None
        if request.command:
            redact = capture.redact if capture else None
            shell = stack.enter_context(shell_line(call, request.command, "command", redact))
        window = None
        is_shared = None
        if capture and (shell or request.steps):
            is_shared = stack.enter_context(provoking(capture, shell.job if shell else None))
        if capture:
            window = (
                Window.from_launch(capture) if from_launch else Window.open(capture, call.scope)
            )
        try:
            since = window.since if window else 0
            outcome.journey = take_steps(call, request.steps, capture, since, outcome.target)
            if outcome.journey.failure:
                request = request.model_copy(
                    update={"command": None, "expect": [], "settle_s": _CRASH_GRACE_S}
                )
            elif shell:
                with capture.following(call.timeout_s) if capture else contextlib.nullcontext():
                    outcome.result = _run_command(call, shell, capture)
            window = _watch(call, request, window, outcome)
            if window:
                window = replace(window, is_shared=bool(is_shared and is_shared()))
        except DebuggerError as error:
            raise _with_window(call, error, window) from None
    if not outcome.journey.failure and (request.expect or outcome.journey.proves_something):
        outcome.steps = len(request.steps)
    return judged(call, request, window, outcome)


def conclude(
    call: Call,
    request: Provocation,
    window: Window | None,
    target: str | None,
    steps: int,
    is_shared: Callable[[], bool],
) -> VerifyReply:
    """Settle and judge a window in which the caller has already taken so many steps."""
    call = call.with_scope(call.scope.renewed(JUDGING_S))
    outcome = Outcome(target=target, steps=steps)
    window = _watch(call, request, window, outcome)
    return judged(call, request, window and replace(window, is_shared=is_shared()), outcome)


def _run_command(call: Call, shell: ShellLine, capture: Capture | None) -> ShellResult | None:
    """None when it was ended because a debugger holds the app, which would never answer it."""
    scope = call.scope.renewed(call.timeout_s)
    if capture is None or debugger_of(capture.job) is None:
        return shell.run(scope)
    held_at: float | None = None

    def is_stuck() -> bool:
        nonlocal held_at
        held_at = (held_at or time.monotonic()) if capture.refreshed().hold else None
        return held_at is not None and time.monotonic() - held_at > _HELD_GRACE_S

    try:
        return shell.run(replace(scope, is_cancelled=lambda: scope.is_cancelled() or is_stuck()))
    except DebuggerError as error:
        if error.code != "cancelled" or scope.is_cancelled():
            raise
        return None


def _watch(
    call: Call, request: Provocation, window: Window | None, outcome: Outcome
) -> Window | None:
    """Give late lines and late elements settle_s between them. The window closes last."""
    settle_s = call.settings.settle_s if request.settle_s is None else request.settle_s
    scope = call.scope.renewed(settle_s)
    if window:
        window = await_death(_settle(call, request, window, scope), call.scope.renewed(JUDGING_S))
    elif any(expectation.not_visible for expectation in request.expect):
        scope.pause(settle_s)
    looking = call.with_scope(call.scope.renewed(settle_s + JUDGING_S))
    outcome.looks = judge_screen(looking, request.expect, outcome.target, scope)
    return window.extended(looking.scope) if window and outcome.looks else window


def _settle(call: Call, request: Provocation, window: Window, scope: Scope) -> Window:
    scope.progress("Watching for late lines")
    can_end_early = bool(request.expect) and all(map(is_positive, request.expect))
    unmet = [Pattern(expectation.log) for expectation in request.expect if expectation.log]
    with window.capture.job.log() as log:
        for _ in scope.polls(0.05):
            fresh = replace(window, since=window.until).extended(call.scope, is_final=False)
            window = replace(fresh, since=window.since)
            if not window.capture.is_going:
                return window
            if can_end_early:
                unmet = [pattern for pattern in unmet if not any(fresh.lines(log, pattern))]
                if not unmet:
                    scope.pause(_CRASH_GRACE_S)
                    break
    # Vouching can take seconds. On a phone it also finds a death that a stalled console hides.
    reads_log = any(not expectation.selector for expectation in request.expect)
    if not can_end_early and (reads_log or window.capture.target.tier == "device"):
        window.capture.tell("vouch", since=window.opened_at)
    return window.extended(call.scope)


def _with_window(call: Call, error: DebuggerError, window: Window | None) -> DebuggerError:
    """A timeout or a cancellation still shows what the app did meanwhile."""
    if window is None:
        return error
    call = call.with_scope(call.scope.shielded(JUDGING_S))
    evidence = add_evidence(call, window.extended(call.scope), VerifyReply(summary=""))
    return error.with_evidence(**evidence.model_dump(mode="json", exclude={"summary"}))
