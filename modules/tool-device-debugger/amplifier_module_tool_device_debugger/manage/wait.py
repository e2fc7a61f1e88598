"""`wait`: blocking until a capture has a matching line."""

import time

from ..build.models import WaitReply
from ..capture.logs import check_cursor, fit_lines, last_lines, wait_for_line
from ..capture.lookup import require_capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.models import Failure
from ..core.patterns import Pattern
from ..core.text import one_line
from ..debug.app_state import brief_for
from .models import Wait


def wait(call: Call, request: Wait) -> WaitReply:
    if not request.match:
        raise DebuggerError(
            "invalid_input",
            "wait needs something to wait for.",
            "Pass match, a regular expression.",
        )
    capture = require_capture(call, request.capture, request.target)
    since = request.since or 0
    with capture.job.log() as log:
        had = log.count
    check_cursor(since, had)
    pattern = Pattern(request.match, "match")
    waited = wait_for_line(capture, pattern, since, call.scope, call.caller.hears_from)
    capture = waited.capture.refreshed()
    reply = WaitReply(
        summary="", capture=capture.id, cursor=waited.cursor, crash=brief_for(call, capture)
    )
    if line := waited.line:
        reply.line = fit_lines([line], capture.redact, call.max_bytes // 3, 1).lines[0]
        age = f", logged {time.time() - line.time:.1f} s ago" if line.number <= had else ""
        then = f"; {capture.describe()}" if not capture.is_going else ""
        reply.summary = f"Line {line.number} matches{age}{then}."
        return reply
    reply.lines = [] if reply.crash else last_lines(call, capture, since)
    missed = f"No line matched {one_line(request.match, 80)}"
    if capture.is_going:
        reply.summary = f"{missed} within {call.timeout_s:g} s; {capture.describe()}."
        hint = f"If it may still come, or a person has yet to act, wait since={waited.cursor}."
        reply.error = Failure(code="timeout", message=reply.summary, hint=hint)
    else:
        reply.summary = f"{missed}, and none can now: {capture.describe()}."
        hint = capture.hold.hint if capture.hold else f"{call.retry.capitalize()}."
        reply.error = Failure(code="not_found", message=reply.summary, hint=hint)
    return reply
