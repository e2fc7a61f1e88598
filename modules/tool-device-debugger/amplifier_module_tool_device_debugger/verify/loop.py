"""The loop: note the cursor, run the command to its end, let the app settle, judge."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..capture.ending import end_app
from ..capture.finding import find_capture, nearby_captures
from ..capture.hold import debugger_of
from ..capture.paging import fit_last_lines
from ..capture.record import Capture
from ..core.call import Call
from ..core.contract import reply_size
from ..core.errors import DebuggerError
from ..core.log.format import Kind
from ..core.patterns import Pattern
from ..core.scope import Scope
from ..core.shell import ShellLine, ShellResult, require_shell, shell_line
from ..core.text import counted
from ..crash.brief import brief_for
from ..launch.launching import await_ready, launch_reply, running_build
from .checks import is_positive, judge, unobserved
from .contract import Check, Expectation, Provocation, Run, Verify, VerifyReply
from .overlap import provoking
from .screen_checks import add_screen, judge_screen, require_screen
from .steps import Journey, check_steps, take_steps
from .verdict import Observed, rule
from .window import Window

# Even a met expectation waits this long: an app often logs a line and dies on the next one.
_CRASH_GRACE_S = 0.2
# A command gets this long to finish by itself once a debugger holds the app.
_HELD_GRACE_S = 0.5
_JUDGING_S = 120.0
_WINDOW_LINES = 40


@dataclass
class _Outcome:
    """What provoking the app came to, besides the lines in its window."""

    result: ShellResult | None = None
    journey: Journey = field(default_factory=Journey)
    looks: list[Check] = field(default_factory=list)  # of the expectations on the screen
    target: str | None = None
    steps: int = 0  # how many succeeded and could have failed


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
            reply = _judged(call, request, Window.from_launch(capture), _Outcome(), came_up.summary)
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


def _passed_over(call: Call, judged: Capture) -> list[str]:
    """The caller may have meant the app that it launched last, not knowing that it has died."""
    latest = next((c for c in nearby_captures(call) if call.is_kin(c.meta.owner)), judged)
    if latest.id == judged.id or not (latest.ending and latest.ending.is_abnormal):
        return []
    return [
        f"This judged {judged.app.name} (capture {judged.id}). "
        f"In the latest capture, {latest.id}, {latest.describe()}."
    ]


def _provoke(
    call: Call,
    request: Provocation,
    capture: Capture | None,
    from_launch: bool,
    named: str | None = None,
) -> VerifyReply:
    outcome = _Outcome(target=capture.target.id if capture else named)
    if capture:
        require_screen(capture.target.tier, request.expect)
    with contextlib.ExitStack() as stack:
        # The command gets the whole of timeout_s, however long the build took.
        call = call.with_scope(call.scope.renewed(max(call.timeout_s, 30.0)))
        shell = None
        if request.command:
            mask = capture.mask if capture else None
            shell = stack.enter_context(shell_line(call, request.command, "command", mask))
        window = None
        is_shared = None
        if capture and shell:
            is_shared = stack.enter_context(provoking(capture, shell.job))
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
    return _judged(call, request, window, outcome)


def conclude(
    call: Call, request: Provocation, window: Window | None, target: str | None, steps: int
) -> VerifyReply:
    """Settle and judge a window in which the caller has already taken so many steps."""
    call = call.with_scope(call.scope.renewed(_JUDGING_S))
    outcome = _Outcome(target=target, steps=steps)
    return _judged(call, request, _watch(call, request, window, outcome), outcome)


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
    call: Call, request: Provocation, window: Window | None, outcome: _Outcome
) -> Window | None:
    """Give late lines and late elements settle_s between them. The window closes last."""
    settle_s = call.settings.settle_s if request.settle_s is None else request.settle_s
    scope = call.scope.renewed(settle_s)
    if window:
        window = _settle(call, request, window, scope)
    elif any(expectation.not_visible for expectation in request.expect):
        scope.pause(settle_s)
    looking = call.with_scope(call.scope.renewed(settle_s + _JUDGING_S))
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
    return window.extended(call.scope)


def _with_window(call: Call, error: DebuggerError, window: Window | None) -> DebuggerError:
    """A timeout or a cancellation still shows what the app did meanwhile."""
    if window is None:
        return error
    call = call.with_scope(call.scope.shielded(_JUDGING_S))
    evidence = add_evidence(call, window.extended(call.scope), VerifyReply(summary=""))
    return error.with_evidence(**evidence.model_dump(mode="json", exclude={"summary"}))


def _judged(
    call: Call,
    request: Provocation,
    window: Window | None,
    outcome: _Outcome,
    launch_failure: str | None = None,
) -> VerifyReply:
    call = call.with_scope(call.scope.renewed(_JUDGING_S))
    result, journey, looks = outcome.result, outcome.journey, iter(outcome.looks)
    reply = VerifyReply(summary="", steps=journey.results)
    if result:
        reply.exit_code, reply.duration_s = result.exit_code, result.duration_s
        reply.output, reply.details = result.output, result.details
    if window is None:
        reply.checks = [
            next(looks) if e.selector else unobserved(e, "no capture is running")
            for e in request.expect
        ]
        unseen = "no log was read" if outcome.looks else "no app was observed"
        reply.warnings = [f"No capture is running, so {unseen}."]
        seen = Observed(reply.checks, reply.exit_code)
    elif launch_failure:
        add_evidence(call, window.extended(call.scope), reply)
        skipped = ", so the command was not run" if request.command else ""
        seen = Observed([], death=launch_failure.removesuffix(".") + skipped)
    else:
        seen = _observe(call, request.expect, window, reply, looks)
    ruling = rule(replace(seen, steps=outcome.steps, failed_step=journey.failure))
    if journey.hint and not seen.death:
        ruling = replace(ruling, hint=journey.hint)
    if window and window.capture.hold:
        ruling = replace(ruling, hint=window.capture.hold.hint)
        if request.command and not result and not launch_failure:
            reply.warnings.append("The command was ended, since a stopped app cannot answer it.")
    reply.verdict, reply.summary, reply.error = ruling.verdict, ruling.summary, ruling.failure
    if journey.failure or any(look.status != "passed" for look in outcome.looks):
        add_screen(call, outcome.target, reply)
    return journey.without_secrets(reply)


def _observe(
    call: Call,
    expectations: Sequence[Expectation],
    window: Window,
    reply: VerifyReply,
    looks: Iterator[Check],
) -> Observed:
    capture = window.capture
    with capture.job.log(call.scope) as log:
        reply.checks = [next(looks) if e.selector else judge(e, window, log) for e in expectations]
    add_evidence(call, window, reply)
    seen = Observed(reply.checks, reply.exit_code, reply.new_lines or 0)
    seen = _with_relaunches(call, window, reply, seen)
    if capture.is_going or seen.death:
        return seen
    if capture.hold:
        if capture.hold.is_fault:
            return replace(seen, death=capture.describe())
        # What has not been logged yet may be, once the app goes on.
        reply.checks = [unobserved(e, "the app is stopped") for e in expectations]
        return Observed([], doubt=capture.describe())
    ending = capture.ending
    if window.blind_from_start and (ending is None or ending.time < window.opened_at):
        reply.checks = [unobserved(e, "the app was not observed") for e in expectations]
        return Observed([], reply.exit_code, doubt=f"{capture.describe()} before the command")
    if reply.crash:
        return replace(seen, death=f"{reply.crash.process} {reply.crash.reason}")
    if ending and (ending.exit_code == 0 or ending.is_termination):
        return replace(seen, clean_exit=capture.describe())
    # Nobody saw how it went on, so a crash cannot be ruled out.
    return replace(seen, doubt=capture.describe())


def _with_relaunches(call: Call, window: Window, reply: VerifyReply, seen: Observed) -> Observed:
    """A crash is still a crash when the command starts the app again."""
    runs = window.capture.earlier_runs()
    runs = [run for run in runs if run.ending and run.ending.time >= window.opened_at]
    if not runs:
        return seen
    if crash := next(filter(None, (brief_for(call, run) for run in runs)), None):
        reply.crash = crash
        return replace(seen, death=f"{crash.process} {crash.reason}, and was started again")
    note = f"{window.capture.app.name} ended and was started again {counted(len(runs), 'time')}"
    if any(run.ending and not run.ending.is_termination for run in runs):
        note += " (why it ended was not observed, and no crash report was found)"
    return replace(seen, clean_exit=note)


def add_evidence(call: Call, window: Window, reply: VerifyReply) -> VerifyReply:
    """Fill in the window's bounds, its lines and any crash."""
    capture = window.capture
    reply.capture, reply.since, reply.until = capture.id, window.since, window.until
    reply.crash = brief_for(call, capture)
    with capture.job.log(call.scope) as log:
        reply.new_lines = window.line_count(log)
        last = log.last(
            _WINDOW_LINES,
            window.since,
            window.until,
            keep=lambda line: (
                line.kind is Kind.GAP or (line.kind is Kind.APP and window.holds(line))
            ),
        )
    taken = reply_size(reply.model_dump(mode="json", exclude_defaults=True)) + 1200
    budget = max(100, min(call.max_bytes // 2, call.max_bytes - taken))
    reply.lines = fit_last_lines(last, capture.mask, budget).lines
    reply.more = len(reply.lines) < reply.new_lines or None
    return reply
