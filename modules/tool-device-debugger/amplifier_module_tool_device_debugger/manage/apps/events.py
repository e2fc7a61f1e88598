"""Sending an app events and data: URLs, notifications, the pasteboard, media, permissions."""

import json
from collections.abc import Callable
from typing import Any

from ...capture.logs import fit_last_lines
from ...capture.lookup import running_captures
from ...capture.stop import ending_apps
from ...capture.window import Window
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.files import read_user_file
from ...core.models import Failure
from ...core.text import counted, decode_saved, one_line
from ...crash.issues import up_to_crash, window_issues
from ...debug.app_state import brief_for
from ...network.traffic import caused_in
from ...targets.abilities.apps import MemoryPressure, Notifier, UrlOpener
from ...targets.abilities.screen import Screen
from ...targets.abilities.system import Keychain, MediaLibrary, Pasteboard, Permissions
from ...targets.target import Target
from ...targets.tiers import ability_of
from .install import bundle_id_for
from .models import (
    AddMedia,
    AppRequest,
    ChangePermission,
    ChangeReply,
    EffectReply,
    EffectRequest,
    OpenUrl,
    Paste,
    PasteReply,
    PermissionReply,
    PushNotification,
)

_MAX_PAYLOAD_BYTES = 4096
_MAX_FILE_BYTES = 2**20
_BUNDLE_KEY = "Simulator Target Bundle"
_SHOWN_LINES = 20
_LOOK_S = 15.0
_DONE = {"grant": "Granted", "revoke": "Revoked", "reset": "Reset"}
_UNSEEN = "but the effect was not observed"


def open_url(call: Call, request: OpenUrl, opener: UrlOpener) -> EffectReply:
    done = f"The system took {one_line(request.url, 100)}"
    captured = next((c.app.bundle_id for c in running_captures(call, opener.target.id)), None)
    reply = _with_effects(
        call, request, opener.target, done, lambda: opener.open_url(request.url, captured)
    )
    if not reply.error:
        _look_for_alert(call, request, opener.target, reply)
    return reply


def memory_warning(call: Call, request: EffectRequest, pressure: MemoryPressure) -> EffectReply:
    done = "Signalled a memory warning to the app in front"
    return _with_effects(call, request, pressure.target, done, pressure.warn)


def push_notification(call: Call, request: PushNotification, notifier: Notifier) -> EffectReply:
    payload = _payload(call, request)
    named = request.bundle_id or _bundle_id_in(payload)
    bundle_id = bundle_id_for(call, notifier.target, named)
    data = _encoded({key: value for key, value in payload.items() if key != _BUNDLE_KEY})
    done = f"The system took the notification for {bundle_id}"
    reply = _with_effects(
        call, request, notifier.target, done, lambda: notifier.push(bundle_id, data), bundle_id
    )
    reply.bundle_id = bundle_id
    if not reply.logs and not reply.error:
        reply.warnings.append("It is shown only if the app has been allowed notifications.")
    return reply


def pasteboard(request: Paste, board: Pasteboard) -> PasteReply:
    target = board.target
    if request.text is None:
        text = board.read()
        summary = f"The pasteboard of {target.label} holds {counted(len(text), 'character')}."
        return PasteReply(summary=summary, target=target.id, text=text)
    board.write(request.text)
    amount = counted(len(request.text), "character")
    summary = f"Copied {amount} to the pasteboard of {target.label}, and read them back."
    return PasteReply(summary=summary, target=target.id)


def add_media(call: Call, request: AddMedia, library: MediaLibrary) -> ChangeReply:
    files = [call.project.path(text) for text in request.paths]
    for file in files:
        if not file.is_file():
            raise DebuggerError(
                "not_found", f"There is no file {file}. Nothing was added.", "Check the path."
            )
    target, amount = library.target, counted(len(files), "file")
    if is_verified := library.add(files):
        summary = f"Added {amount} to {target.label}."
    else:
        summary = f"{target.label} accepted {amount}, {_UNSEEN}: look in Photos or Contacts."
    return ChangeReply(summary=summary, target=target.id, verified=is_verified)


def permissions(call: Call, request: ChangePermission, system: Permissions) -> PermissionReply:
    target = system.target
    bundle_id = bundle_id_for(call, target, request.bundle_id)
    with ending_apps(call, target.id, "a permission changed", bundle_id):
        change = system.change(request.action, request.service, bundle_id)
    what = f"{request.service} for {bundle_id}"
    if change.is_verified:
        summary = f"{_DONE[request.action]} {what} on {target.label}"
    else:
        summary = f"{target.label} accepted the call to {request.action} {what}, {_UNSEEN}"
    if change.ended_app:
        summary += "; the system ended the app, which is no crash, so call restart"
    return PermissionReply(
        summary=f"{summary}.",
        target=target.id,
        bundle_id=bundle_id,
        verified=change.is_verified,
        terminated=change.ended_app or None,
    )


def reset_keychain(keychain: Keychain) -> ChangeReply:
    target = keychain.target
    if is_verified := keychain.reset():
        summary = f"Reset the keychain of {target.label}: every app's passwords are gone."
    else:
        summary = f"{target.label} accepted the reset of its keychain, {_UNSEEN}."
    return ChangeReply(summary=summary, target=target.id, verified=is_verified)


def _look_for_alert(call: Call, request: OpenUrl, target: Target, reply: EffectReply) -> None:
    """Report any alert on the screen: the system may ask before it opens a link in an app."""
    from ...ui.alerts import alert_in_front
    from ...ui.reader import SceneReader

    looking = call.with_scope(call.scope.renewed(request.settle_s + _LOOK_S))
    try:
        reader = SceneReader(looking, ability_of(looking, target, Screen))
        looking.scope.pause(0 if reply.capture else request.settle_s)  # a capture has waited
        alert = alert_in_front(reader.read())
    except DebuggerError:
        call.scope.check_cancelled()
        if not reply.logs:
            reply.warnings.append("The screen could not be read, so a dialog may hold the link.")
        return
    if alert:
        reply.alert = {"text": alert.text, "buttons": alert.buttons}
        reply.summary += f" {alert.summary} The link may be waiting on it: answer it with alert."


def _payload(call: Call, request: PushNotification) -> dict[str, Any]:
    payload: Any = {"aps": {"alert": request.text}} if request.text else request.payload
    if request.path:
        file = call.project.path(request.path)
        try:
            payload = json.loads(decode_saved(read_user_file(file, _MAX_FILE_BYTES)))
        except (ValueError, RecursionError) as error:
            raise _bad_payload(f"in {file} is not JSON: {error}") from None
    if not isinstance(payload, dict) or not isinstance(payload.get("aps"), dict):
        raise _bad_payload("has no aps object")
    return payload


def _bundle_id_in(payload: dict[str, Any]) -> str | None:
    try:
        return AppRequest(bundle_id=payload.get(_BUNDLE_KEY)).bundle_id
    except ValueError:
        raise _bad_payload(f'has a "{_BUNDLE_KEY}" that is no bundle id') from None


def _encoded(payload: dict[str, Any]) -> bytes:
    try:
        text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        data = text.encode()
    except ValueError as error:
        raise _bad_payload(f"is not JSON: {error}") from None
    if len(data) > _MAX_PAYLOAD_BYTES:
        raise DebuggerError(
            "too_large",
            f"The push payload has {len(data):,} bytes; the limit is {_MAX_PAYLOAD_BYTES:,}.",
            "Shorten it: Apple's servers would refuse it too.",
        )
    return data


def _bad_payload(problem: str) -> DebuggerError:
    return DebuggerError(
        "invalid_input",
        f"The push payload {problem}.",
        'The least it needs is {"aps": {"alert": "Hello"}}.',
    )


def _with_effects(
    call: Call,
    request: EffectRequest,
    target: Target,
    done: str,
    act: Callable[[], None],
    bundle_id: str | None = None,
) -> EffectReply:
    """Call `act`, wait `settle_s`, and report what the captured app did meanwhile."""
    captures = running_captures(call, target.id)
    capture = next((c for c in captures if bundle_id in (None, c.app.bundle_id)), None)
    with call.turn(target.id):
        window = Window.open(capture, call.scope) if capture else None
        act()
    done += f" on {target.label}"
    if window is None:
        return EffectReply(summary=f"{done}; no capture shows what came of it.", target=target.id)
    for _ in call.scope.renewed(request.settle_s).polls(0.05):
        if not window.capture.refreshed().is_going:
            break
    return _effects(call, window.extended(call.scope), done)


def _effects(call: Call, window: Window, done: str) -> EffectReply:
    capture = window.capture
    crash, (issues, reported) = brief_for(call, capture), window_issues(call, window)
    requests, failed = caused_in(window, call.scope)
    with capture.job.log() as log:
        count = window.line_count(log)
        lines = up_to_crash(window, crash).last_app_lines(log, _SHOWN_LINES)
    reply = EffectReply(
        summary=f"{done}; {capture.app.name} logged {counted(count, 'line')}{reported}.",
        target=capture.target.id,
        capture=capture.id,
        logs=fit_last_lines(lines, capture.redact, call.max_bytes // 3).lines,
        cursor=window.until,
        crash=crash,
        issues=issues + failed,
        requests=requests,
    )
    if not capture.is_going:
        reply.summary = f"{done}, and {capture.describe()}."
    hold, ending = capture.hold, capture.ending
    if reply.crash or (hold and hold.is_fault) or (ending and not ending.is_termination):
        fix = f"Its last lines are in this reply. Fix it, then {call.retry}."
        hint = hold.hint if hold else fix
        reply.error = Failure(code="tool_failed", message=reply.summary, hint=hint)
    return reply
