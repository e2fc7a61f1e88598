"""What other replies add about an app that has crashed, or that the debugger has stopped."""

from ..capture.capture import Capture
from ..capture.hold import Hold, hold_by
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import find_job
from ..crash.summary_models import CrashSummary, Frame

# The signals at which a debugger stops. It never sees SIGKILL.
_FAULTS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP")


def brief_for(call: Call, capture: Capture) -> CrashSummary | None:
    """Return the crash summary, or None: a clean exit or a termination is no crash.

    Where the exit status was not observed, a report or the app's last lines decide.
    """
    if capture.hold and capture.hold.is_fault:
        return _held_crash(call, capture, capture.hold)
    ending = capture.ending
    if ending is None or ending.is_termination or ending.exit_code == 0:
        return None
    # Most calls find the app alive, and need none of this.
    from ..crash.diagnose import diagnose_exit

    return diagnose_exit(call, capture, ending)


def hint_to_locate(crash: CrashSummary | None, retry: str) -> str | None:
    """Suggest how to find a fault that left no stack, or none that reaches the app's code."""
    if crash is None or crash.source or crash.debugger:
        return None
    has_stack = bool(crash.frames) and (crash.report or crash.first_app_frame is not None)
    if crash.signal in _FAULTS and not has_stack:
        return f"For its stack and variables, {retry} with debug=true. Then fix the cause."
    return None


def hint_at_late_report(capture: Capture) -> str | None:
    """Say that a crash report may still explain an end that nothing has explained so far."""
    if capture.ending is None or capture.ending.exit_code is not None:
        return None
    from ..crash.diagnose import report_may_come

    hint = "A crash report may still come: call status in a minute. logs has its last lines."
    return hint if report_may_come(capture) else None


def refuse_if_stopped(call: Call, target_id: str) -> None:
    """Raise if the debugger has stopped the app, as a screen query would only time out."""
    from .session import live_sessions

    for session in live_sessions(call):
        if session.facts.target == target_id and (hold := hold_by(session.job)):
            raise DebuggerError(
                "not_ready",
                f"{session.meta.title} {hold.description}, so its screen does not respond.",
                hold.hint,
                job=hold.job,
            )


def _held_crash(call: Call, capture: Capture, hold: Hold) -> CrashSummary:
    from .brief import brief_of
    from .session import DebugSession

    session = DebugSession.of(find_job(call.store, hold.job))
    state = session.state(call.scope.renewed(30))
    # The fault's own frame, whichever one has been selected since.
    frame = state.get("place", {}).get("index")
    brief = brief_of(call, session, state, thread=state.get("thread"), frame=frame)
    return CrashSummary(
        process=capture.app.name,
        reason=hold.description,
        signal=brief.signal,
        frames=[Frame(**frame.model_dump(exclude={"args"})) for frame in brief.frames],
        first_app_frame=brief.frame if brief.source else None,
        source=brief.source,
        warnings=brief.warnings,
        variables=brief.variables,
        debugger=hold.job,
        last_lines=brief.last_lines,
    )
