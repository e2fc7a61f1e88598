"""Launching and verifying in a way that `restart` can repeat, from any process."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..capture.record import Capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.project import Project, find_project
from ..core.redaction import redact_typed_text, restore_typed_text
from ..core.settings.layers import load_settings
from ..core.trail import current_trail
from ..launch.contract import BUILD_PARAMETERS, IOS_PARAMETERS, Launch, LaunchReply
from ..launch.launching import await_ready, launch_reply, start_app
from . import loop
from .contract import Step, Verify, VerifyReply

_VERSION = 1
_NOT_REPLAYED = ("project", "max_bytes", "force")
_JUDGED = ("steps", "command", "expect")
# An override that names the app another way sets these remembered parameters aside.
_DISPLACED = {
    "program": (*IOS_PARAMETERS, "target"),
    "app_path": ("program", "bundle_id", *BUILD_PARAMETERS),
    "bundle_id": ("program", "app_path"),
    **dict.fromkeys(BUILD_PARAMETERS, ("program", "app_path")),
}
# A call that was wrong in itself must not replace the last good one.
_MISTAKES = (
    "invalid_input",
    "not_found",
    "ambiguous",
    "denied",
    "unsupported",
    "too_large",
    "mismatch",
)


def launch(call: Call, request: Launch, replaces: tuple[str, ...] = ()) -> LaunchReply:
    capture = _start_and_remember(call, "launch", request, replaces)
    return launch_reply(call, request, await_ready(call, request, capture))


def verify(
    call: Call, request: Verify, replaces: tuple[str, ...] = (), stored: Sequence[Step] = ()
) -> VerifyReply:
    """`stored` are the steps that the store already holds, when this is a restart."""
    loop.check_provocation(call, request)
    steps = redact_typed_text(request.steps, known=stored)
    capture = _start_and_remember(call, "verify", request, replaces, steps)
    reply = loop.verify(call, request, capture)
    if any(step["operation"] == "type_text" for step in steps):
        _remember(
            call,
            "verify",
            request,
            capture.id,
            redact_typed_text(request.steps, reply.steps, stored),
        )
    return reply


def restart(call: Call, overrides: Verify) -> VerifyReply:
    last = read_record(_file(call, call.project), _VERSION)
    if last is None:
        raise DebuggerError(
            "not_found",
            f"Nothing has been launched in {call.project.root} yet.",
            "Call launch or verify first, or pass the project that you mean.",
        )
    given = overrides.given()
    call = _in_container(call, last.get("container"))
    displaced = {name for override in given for name in _DISPLACED.get(override, ())}
    kept = {name: value for name, value in last["parameters"].items() if name not in displaced}
    merged = {**kept, "force": True, **given}
    is_verify = last["operation"] == "verify" or any(given.get(name) for name in _JUDGED)
    is_cleared = given.get("command") == "" or given.get("steps") == []
    if is_cleared and not (merged.get("command") or merged.get("steps") or given.get("expect")):
        is_verify = False  # the old expectations were about the old command
    if timeout_s := merged.get("timeout_s"):
        call = call.with_timeout(timeout_s)
    replaces = tuple(filter(None, [last.get("capture")]))
    if is_verify:
        stored = kept.get("steps", [])
        if stored and "steps" not in given:
            merged["steps"] = restore_typed_text(stored)
        return verify(call, Verify.model_validate(merged), replaces, stored)
    if stray := sorted(given.keys() - Launch.model_fields.keys() - set(_JUDGED)):
        raise DebuggerError(
            "invalid_input",
            f"{stray[0]} does not apply, since this restart is a plain launch.",
            "Leave it out, or pass command or expect to verify.",
        )
    plain = {name: value for name, value in merged.items() if name in Launch.model_fields}
    return VerifyReply(**dict(launch(call, Launch.model_validate(plain), replaces)))


def _in_container(call: Call, container: str | None) -> Call:
    """The call as if it had named the workspace or project that the last launch did."""
    if not container or call.project.container:
        return call
    project = find_project(call.project.start, container)
    settings = load_settings(call.caller.config, project.settings_file, os.environ)
    return replace(call, project=project, settings=settings)


def _start_and_remember(
    call: Call,
    operation: str,
    request: Launch,
    replaces: tuple[str, ...],
    steps: Sequence[Step] = (),
) -> Capture:
    try:
        capture = start_app(call, request, replaces)
    except DebuggerError as error:
        if error.code not in _MISTAKES:
            _remember(call, operation, request, next(iter(replaces), None), steps)
        raise
    _remember(call, operation, request, capture.id, steps)
    return capture


def _remember(
    call: Call, operation: str, request: Launch, capture_id: str | None, steps: Sequence[Step]
) -> None:
    """`steps` are the request's, in the form that may be stored."""
    parameters: dict[str, Any] = {
        name: value for name, value in request.given().items() if name not in _NOT_REPLAYED
    }
    if request.program and "/" in request.program:  # the replay may start in another folder
        parameters["program"] = str(call.project.path(request.program))
    for name in parameters.keys() & {"app_path", "derived_data"}:
        parameters[name] = str(call.project.path(parameters[name]))
    trail = current_trail()  # a flow needs what a restart stood for
    trail.operation, trail.parameters = operation, parameters
    parameters = parameters | ({"steps": list(steps)} if steps else {})
    record = {"operation": operation, "parameters": parameters, "capture": capture_id}
    projects = [call.project]
    if container := call.project.container:
        record["container"] = str(container)
        # A bare restart belongs to the project that the caller stands in.
        around = find_project(call.caller.working_dir, None)
        projects += [around] if container.is_relative_to(around.root) else []
    for file in {_file(call, project) for project in projects}:
        write_record(file, _VERSION, record)


def _file(call: Call, project: Project) -> Path:
    return call.store.project_folder(project.root) / "last_launch.json"
