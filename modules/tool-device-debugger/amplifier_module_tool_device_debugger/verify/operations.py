"""`launch`, `verify`, `run` and `restart`, and the record that lets any process restart."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..capture.capture import Capture
from ..capture.lookup import find_capture, nearby_captures
from ..capture.stop import end_app
from ..core.call import Call
from ..core.documents import dig
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.project import Project, find_project
from ..core.redaction import redact_typed_text, restore_typed_text
from ..core.settings.layers import load_settings
from ..core.shell import require_shell
from ..debug.app_state import brief_for
from .coverage.evidence import measuring
from .evidence import CLEAN_UP_S, require_screen
from .launch.metro import used_metro
from .launch.models import BUILD_PARAMETERS, IOS_PARAMETERS, Launch, LaunchReply
from .launch.start import Launched, await_ready, launch_reply, running_build, start_app
from .models import CheckRequest, Run, Step, Verify, VerifyReply
from .repeats import repeated
from .steps import check_steps
from .verification import exercise_and_judge, judge_failed_launch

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


def launch_and_judge(
    call: Call, request: Verify, replaces: tuple[str, ...] = (), stored: Sequence[Step] = ()
) -> VerifyReply:
    """Carry out `verify`. In a restart, `stored` are the steps that the store already holds."""
    check_request(call, request)
    if request.program or request.target == "host":
        require_screen("host", request.expect)
    if request.repeat > 1 and call.caller.is_step:
        raise DebuggerError("invalid_input", "A step cannot repeat.", "Pass repeat to its caller.")

    def once(call: Call, number: int) -> VerifyReply:
        call = measuring(call, request)
        steps = redact_typed_text(request.steps, known=stored)
        asked = request if number == 1 else request.model_copy(update={"force": False})
        capture = _start_and_remember(call, "verify", asked, replaces, steps)
        reply = _judge_new_app(call, asked, capture)
        if any(step.get("text") for step in request.steps):  # now we know which fields are secure
            steps = redact_typed_text(request.steps, reply.steps, stored)
            _remember(call, "verify", request, capture.id, steps)
        return reply

    return repeated(call, request.repeat, once)


def _judge_new_app(call: Call, request: Verify, capture: Capture) -> VerifyReply:
    capture.mute()
    try:
        launched = await_ready(call, request, capture)
        came_up = launch_reply(call, request, launched)
        if came_up.error and launched.capture.is_going:
            return VerifyReply(**dict(came_up))
        if came_up.error and not _is_expected_exit(request, launched):
            skipped = ", so the command was not run" if request.command else ""
            reply = judge_failed_launch(call, capture, came_up.summary.removesuffix(".") + skipped)
        else:
            reply = exercise_and_judge(
                call, request, launched.capture, None, is_new=True, notes=launched.caveats
            )
    finally:
        if not request.keep_app:
            ending = call.with_scope(call.scope.shielded(CLEAN_UP_S))
            end_app(ending, capture.refreshed(), "keep_app=false")
    reply.goal, reply.pid, reply.target = request.goal, came_up.pid, came_up.target
    reply.state, reply.app = capture.refreshed().shown_state, came_up.app
    reply.warnings += launched.capture.notes
    reply.warnings += launched.port.warnings if launched.port else []
    if request.push not in (None, "off") or request.match:
        reply.warnings.append("verify stops pushing lines, so push and match cover only a crash.")
    return reply


def _is_expected_exit(request: Verify, launched: Launched) -> bool:
    """Whether the launch itself is judged, and ended with the code that the caller expects."""
    ending = launched.capture.ending
    if ending is None or launched.missed_ready or request.command or request.steps:
        return False
    return ending.exit_code in {each.expected_exit for each in request.expect} - {None}


def run(call: Call, request: Run) -> VerifyReply:
    if not (request.steps or request.command or request.expect):
        raise DebuggerError(
            "invalid_input", "run has nothing to do.", "Pass steps, command or expect."
        )
    check_request(call, request)
    if request.target == "host":
        require_screen("host", request.expect)
    capture = find_capture(call, request.capture, request.target)
    if capture and not request.capture and capture.status != "running":
        # A finished capture matters only if the caller has yet to learn that its app crashed.
        capture = capture if brief_for(call, capture) else None
    if capture:
        capture.mute()
    reply = exercise_and_judge(call, request, capture, request.target, is_new=False)
    reply.goal = request.goal
    if capture and not request.capture:
        reply.warnings += _warn_of_dead_app(call, capture)
    if capture and capture.app.bundle_id:
        reply.target, reply.app = capture.target.id, running_build(capture)
    return reply


def check_request(call: Call, request: CheckRequest) -> None:
    """Refuse a request that cannot run, before anything is built or launched."""
    if request.command:
        require_shell(call, "command")
    elif needy := next((each for each in request.expect if each.reads_command), None):
        raise DebuggerError(
            "invalid_input",
            f"{next(iter(needy.given()))} checks the command, and this call has none.",
            "Pass command. To check the app itself, use log, no_log or app_exit.",
        )
    check_steps(call, request.steps)


def _warn_of_dead_app(call: Call, chosen: Capture) -> list[str]:
    """Warn a caller who may have meant the app that it launched last, which has since died."""
    latest = next((c for c in nearby_captures(call) if call.is_same_session(c.meta.owner)), chosen)
    if latest.id == chosen.id or not (latest.ending and latest.ending.is_abnormal):
        return []
    return [
        f"This judged {chosen.app.name} (capture {chosen.id}). "
        f"In the latest capture, {latest.id}, {latest.describe()}."
    ]


def last_launch(call: Call) -> dict[str, Any] | None:
    """Return the operation, parameters, capture and container of the project's last launch."""
    return read_record(_file(call, call.project), _VERSION)


def restart(call: Call, overrides: Verify) -> VerifyReply:
    last = last_launch(call)
    if last is None:
        raise DebuggerError(
            "not_found",
            f"Nothing has been launched in {call.project.root} yet.",
            "Call launch or verify first, or pass the project that you mean.",
        )
    given = overrides.given()
    call = in_container(call, last.get("container"))
    displaced = {name for override in given for name in _DISPLACED.get(override, ())}
    kept = {name: value for name, value in last["parameters"].items() if name not in displaced}
    # Most edits of a React Native app are to scripts, which need no build.
    merged = {**kept, "force": not used_metro(call, last.get("capture")), **given}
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
        return launch_and_judge(call, Verify.model_validate(merged), replaces, stored)
    if stray := sorted(given.keys() - Launch.model_fields.keys() - set(_JUDGED)):
        raise DebuggerError(
            "invalid_input",
            f"{stray[0]} does not apply, since this restart is a plain launch.",
            "Leave it out, or pass command or expect to verify.",
        )
    plain = {name: value for name, value in merged.items() if name in Launch.model_fields}
    return VerifyReply(**dict(launch(call, Launch.model_validate(plain), replaces)))


def in_container(call: Call, container: str | None) -> Call:
    """Return the call as if it had named the workspace or project that the last launch did."""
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


def replayable(call: Call, request: Launch) -> dict[str, Any]:
    """Return a launch's parameters in a form that means the same in a later call."""
    parameters: dict[str, Any] = {
        name: value for name, value in request.given().items() if name not in _NOT_REPLAYED
    }
    if request.program and "/" in request.program:  # the replay may start in another folder
        parameters["program"] = str(call.project.path(request.program))
    for name in parameters.keys() & {"app_path", "derived_data"}:
        parameters[name] = str(call.project.path(parameters[name]))
    return parameters


def _remember(
    call: Call, operation: str, request: Launch, capture_id: str | None, steps: Sequence[Step]
) -> None:
    """Record a launch for `restart`. `steps` are the request's, in a form that may be stored."""
    parameters = replayable(call, request)
    if replay := dig(parameters, "network", "replay"):
        parameters["network"]["replay"] = str(call.project.path(replay))
    history = call.history  # a flow needs what a restart stood for
    history.operation, history.parameters = operation, parameters
    if call.caller.is_step:  # a flow's launch must not replace the check that restart repeats
        return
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
