"""`send_input`: typing at a host program's terminal, and reading what it answers."""

import time

from ..capture.capture import Capture
from ..capture.logs import fit_lines, wait_for_line
from ..capture.lookup import require_capture
from ..capture.overlap import exercising
from ..capture.window import Window
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.control import NoAnswer
from ..core.models import Failure
from ..core.patterns import Pattern
from ..core.redaction import is_secret_name, redact_json
from ..core.text import counted, one_line
from ..debug.app_state import brief_for, hint_to_locate
from ..network.traffic import caused_in
from .models import InputReply, SendInput

_QUIET_S = 0.3  # an answer is over once the program has been silent for this long
_SHOWN_LINES = 200
_PROMPT_CHARS = 80
_READBACK_CHARS = 1000


def send_input(call: Call, request: SendInput) -> InputReply:
    text = call.secret_in(request.text_env) if request.text_env else request.text or ""
    capture, since = _require_listener(call, request)
    keys = text.replace("\r\n", "\n").replace("\n", "\r")  # the Return key sends CR
    keys += "\r" if request.submit and not keys.endswith("\r") else ""
    sent_at = time.time()
    with exercising(call, capture, None):
        capture.job.ask(call.scope, "input", text=keys)
        is_answered = _await_answer(call, request, capture, since)
    capture, until = capture.synced(call.scope, finish_lines=True)
    with capture.job.log() as log:
        lines = log.lines(since, until)
        shown = fit_lines(lines, capture.redact, call.max_bytes // 2, _SHOWN_LINES)
        prompt = log.last(1, 0, since, keep=lambda line: not line.kind.is_marker)
    asks_for_secret = any(is_secret_name(line.text[-_PROMPT_CHARS:]) for line in prompt)
    is_secret = request.secure or bool(request.text_env) or asks_for_secret
    reply = InputReply(
        summary=f"{capture.app.name} answered with {counted(until - since, 'line')}",
        capture=capture.id,
        state=capture.shown_state,
        lines=shown.lines,
        cursor=until if shown.is_all else shown.lines[-1][0],
        more=not shown.is_all or None,
        secure=is_secret or None,
        readback=None if is_secret or len(text) > _READBACK_CHARS else capture.redact(text),
    )
    reply.requests, _ = caused_in(Window(capture, since, until, sent_at), call.scope)
    if until == since:
        is_unread = _is_unread(call, capture)
        how = "has not read the input yet" if is_unread else "printed nothing in answer"
        reply.summary = f"{capture.app.name} {how}"
    reply.summary += "." if capture.is_going else f"; {capture.describe()}."
    _add_failure(call, capture, reply, None if is_answered else request.match)
    if not (is_secret and text):
        return reply
    secret = {text: request.text_env or "secret"}  # a line editor echoes what is typed
    return InputReply.model_validate(redact_json(reply.model_dump(mode="json"), InputReply, secret))


def _require_listener(call: Call, request: SendInput) -> tuple[Capture, int]:
    """Return the capture of a program that can take input now, and its cursor."""
    capture = require_capture(call, request.capture, request.target)
    if not capture.target.traits.runs_programs:
        raise DebuggerError(
            "unsupported",
            f"{capture.app.name} has no terminal: only a host program takes input.",
            "To type into an app's screen, use type_text.",
        )
    capture, cursor = capture.synced(call.scope, finish_lines=True)
    if not capture.is_going:
        raise DebuggerError(
            "not_ready",
            f"Nothing was sent: {capture.describe()}.",
            capture.hold.hint if capture.hold else f"{call.retry.capitalize()}.",
        )
    return capture, cursor


def _await_answer(call: Call, request: SendInput, capture: Capture, since: int) -> bool:
    """Wait for `match`, or else for any line, and then for a pause. False: no line matched."""
    if request.match:
        pattern = Pattern(request.match, "match")
        if not wait_for_line(capture, pattern, since, call.scope).line:
            return False
    settle_s = call.settings.settle_s if request.settle_s is None else request.settle_s
    cursor, heard_at = since, time.monotonic()
    for _ in call.scope.renewed(settle_s).polls(0.03):
        capture, count = capture.synced(call.scope)
        if count != cursor:
            cursor, heard_at = count, time.monotonic()
        is_over = cursor > since and time.monotonic() - heard_at > _QUIET_S
        if not capture.is_going or (is_over and request.settle_s is None):
            break
    return True


def _is_unread(call: Call, capture: Capture) -> bool:
    try:
        return bool(capture.job.ask(call.scope.renewed(5.0), "input", text="")["unread"])
    except NoAnswer:
        return False


def _add_failure(call: Call, capture: Capture, reply: InputReply, missed: str | None) -> None:
    crash = brief_for(call, capture)
    if crash and (crash.message or crash.exit_code not in call.caller.expected_exits):
        reply.crash, reply.summary = crash, f"{crash.process} {crash.reason} after the input."
        hint = hint_to_locate(crash, call.retry) or f"Fix the cause, then {call.retry}."
        reply.error = Failure(code="tool_failed", message=reply.summary, hint=hint)
    elif missed:
        reply.summary = f"No line matched {one_line(missed, 80)}. {reply.summary}"
        reply.error = Failure(
            code="timeout" if capture.is_going else "not_found",
            message=reply.summary,
            hint=f"The input was sent, so do not repeat it. Read on from since={reply.cursor}.",
        )
