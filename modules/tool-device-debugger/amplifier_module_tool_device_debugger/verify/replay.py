"""Launching and verifying in a way that `restart` can repeat, from any process."""

from pathlib import Path
from typing import Any

from ..capture.record import Capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..launch.contract import Launch, LaunchReply
from ..launch.launching import await_ready, launch_reply, start_app
from . import loop
from .contract import Verify, VerifyReply

_VERSION = 1
_NOT_REPLAYED = ("project", "max_bytes", "force")
_JUDGED = ("command", "expect")
# A call that was wrong in itself must not replace the last good one.
_MISTAKES = ("invalid_input", "not_found", "ambiguous", "denied", "unsupported", "too_large")


def launch(call: Call, request: Launch, replaces: tuple[str, ...] = ()) -> LaunchReply:
    capture = _start_and_remember(call, "launch", request, replaces)
    return launch_reply(call, request, await_ready(call, request, capture))


def verify(call: Call, request: Verify, replaces: tuple[str, ...] = ()) -> VerifyReply:
    loop.check_provocation(call, request)
    return loop.verify(call, request, _start_and_remember(call, "verify", request, replaces))


def restart(call: Call, overrides: Verify) -> VerifyReply:
    last = read_record(_file(call), _VERSION)
    if last is None:
        raise DebuggerError(
            "not_found",
            f"Nothing has been launched in {call.project.root} yet.",
            "Call launch or verify first, or pass the project that you mean.",
        )
    given = overrides.given()
    merged = {**last["parameters"], "force": True, **given}
    is_verify = last["operation"] == "verify" or any(given.get(name) for name in _JUDGED)
    if given.get("command") == "" and not given.get("expect"):
        is_verify = False  # the old expectations were about the old command
    if timeout_s := merged.get("timeout_s"):
        call = call.with_timeout(timeout_s)
    replaces = tuple(filter(None, [last.get("capture")]))
    if is_verify:
        return verify(call, Verify.model_validate(merged), replaces)
    if stray := sorted(given.keys() - Launch.model_fields.keys() - set(_JUDGED)):
        raise DebuggerError(
            "invalid_input",
            f"{stray[0]} does not apply, since this restart is a plain launch.",
            "Leave it out, or pass command or expect to verify.",
        )
    plain = {name: value for name, value in merged.items() if name in Launch.model_fields}
    return VerifyReply(**dict(launch(call, Launch.model_validate(plain), replaces)))


def _start_and_remember(
    call: Call, operation: str, request: Launch, replaces: tuple[str, ...]
) -> Capture:
    try:
        capture = start_app(call, request, replaces)
    except DebuggerError as error:
        if error.code not in _MISTAKES:
            _remember(call, operation, request, next(iter(replaces), None))
        raise
    _remember(call, operation, request, capture.id)
    return capture


def _remember(call: Call, operation: str, request: Launch, capture_id: str | None) -> None:
    parameters: dict[str, Any] = {
        name: value for name, value in request.given().items() if name not in _NOT_REPLAYED
    }
    if request.program and "/" in request.program:  # the replay may start in another folder
        parameters["program"] = str(call.project.path(request.program))
    record = {"operation": operation, "parameters": parameters, "capture": capture_id}
    write_record(_file(call), _VERSION, record)


def _file(call: Call) -> Path:
    return call.store.project_folder(call.project.root) / "last_launch.json"
