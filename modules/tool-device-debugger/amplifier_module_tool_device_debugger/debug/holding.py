"""What the rest of the product needs to know of an app that the debugger holds."""

from ..capture.hold import Hold, hold_by
from ..capture.record import Capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import find_job
from ..crash.contract import CrashBrief, Frame
from .briefing import brief_of
from .session import DebugSession, live_sessions


def held_crash(call: Call, capture: Capture, hold: Hold) -> CrashBrief:
    session = DebugSession.of(find_job(call.store, hold.job))
    state = session.state(call.scope.renewed(30))
    # The fault's own frame, whichever one has been selected since.
    frame = state.get("place", {}).get("index")
    brief = brief_of(call, session, state, thread=state.get("thread"), frame=frame)
    return CrashBrief(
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


def refuse_if_stopped(call: Call, target_id: str) -> None:
    """A stopped app answers no question about its screen, so asking would only time out."""
    for session in live_sessions(call):
        if session.facts.target == target_id and (hold := hold_by(session.job)):
            raise DebuggerError(
                "not_ready",
                f"{session.meta.title} {hold.description}, so its screen does not respond.",
                hold.hint,
                job=hold.job,
            )
