"""`run_flow`."""

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..capture.ending import end_app
from ..capture.finding import find_capture, require_capture, target_for
from ..capture.record import Capture
from ..capture.window import Window
from ..core.call import Call
from ..core.contract import Failure
from ..core.errors import DebuggerError
from ..core.json_texts import Place
from ..core.project import find_project
from ..core.redaction import redact_json, secrets_in_env
from ..core.settings.layers import load_settings
from ..core.shell import require_shell
from ..core.trail import InFlows, current_trail
from ..launch.choosing import launch_target
from ..launch.contract import Launch
from ..launch.launching import running_build
from ..targets.abilities.display import Display
from ..targets.abilities.screen import Screen
from ..targets.choice import find_target
from ..targets.target import Target
from ..targets.tiers import implementation
from ..verify import loop
from ..verify.contract import Provocation
from ..verify.judging import add_evidence
from ..verify.overlap import provoking
from ..verify.screen_checks import add_screen, require_screen
from ..verify.steps import Journey, check_steps, in_journey
from .contract import FlowReply, RunFlow
from .document import Document, step_name
from .flow import Flow, Step, Vocabulary, flow_file, read_flow, step_names

Reply = dict[str, Any]
_EVIDENCE = ("exit_code", "output", "checks", "crash", "details", "outline", "screenshot", "errors")
_TAKE_CAPTURE = ("run", "wait", "terminate")
_PICTURE_PIXELS = 900
_PICTURE_S = 30
_ENDING_S = 60
_LAST_LOOK_S = 0.3  # an app often dies a moment after its last step
_FAULTS_OF_THE_APP = {"verification_failed", "not_found", "not_hittable", "mismatch", "ambiguous"}
_FAULTS_OF_THE_APP |= {"build_failed", "tests_failed"}


def run_flow(call: Call, request: RunFlow, vocabulary: Vocabulary) -> FlowReply:
    file = flow_file(call.project, request.path)
    document = Document(file, call.project.relative(file))
    call = _in_project_of(call, file, is_named=request.project is not None)
    flow = read_flow(document, vocabulary, request.variables)
    secrets = current_trail().secrets
    secrets |= flow.secrets | dict(secrets_in_env(call.settings.env))
    for step in (*flow.setup, *flow.steps):
        try:
            check_steps(call, step.parameters.get("steps", []))
        except DebuggerError as error:
            raise document.error(step.place, f"in its steps, {error.message}", error.hint) from None
    if any(step.parameters.get("command") for step in (*flow.setup, *flow.steps)):
        require_shell(call, "flow's command")
    target = _target(call, flow, request.target, vocabulary)
    if target:
        require_screen(target.tier, flow.stated.expect)
    with _lease(call, target):
        call = call.with_timeout(call.timeout_s)
        reply = _Replay(call, request, flow, target, vocabulary).run()
    reply.goal, reply.file = flow.stated.goal, document.name
    reply.target = target.id if target else None
    return FlowReply.model_validate(
        redact_json(reply.model_dump(mode="json"), type(reply), secrets)
    )


def _in_project_of(call: Call, file: Path, is_named: bool) -> Call:
    """A flow belongs to the settings file nearest to it. Its paths start at the project's root."""
    own = find_project(file.parent, None)
    if own.settings_file and not is_named and own.root != call.project.root:
        settings = load_settings(call.caller.config, own.settings_file, os.environ)
        if settings.ssh_host:
            raise DebuggerError(
                "invalid_input",
                f"The flow belongs to {own.root}, which runs on {settings.ssh_host}.",
                "Pass that folder as project.",
            )
        call = replace(call, project=own, settings=settings)
    project = replace(call.project, start=call.project.root)
    # On a remote Mac, finding the project again would put its file above the caller's settings.
    caller = replace(call.caller, project=project) if call.caller.project else call.caller
    return replace(call, project=project, caller=caller)


def _target(call: Call, flow: Flow, named: str | None, words: Vocabulary) -> Target | None:
    if flow.launch:
        stated = {k: v for k, v in flow.launch.parameters.items() if k in Launch.model_fields}
        return launch_target(call, Launch.model_validate(stated | {"target": named}), ())
    if named := named or call.settings.target:
        return find_target(call, named)
    operations = {step.operation for step in flow.steps}
    on_screen = step_names(words, InFlows.PICTURED) | {"wait_for"}
    if operations & on_screen or any(check.selector for check in flow.stated.expect):
        return target_for(call, Screen, None)
    capture = find_capture(call, None)
    return capture.target if capture else None


def _lease(call: Call, target: Target | None) -> contextlib.AbstractContextManager[None]:
    """One flow at a time on a target. This is no turn, so a flow's command may still tap."""
    if target is None:
        return contextlib.nullcontext()
    is_shared = target.tier == "host"
    name = f"{call.project.root} {call.settings.instance}" if is_shared else target.id
    return call.store.lock(f"flow {name}", call.scope, f"running a flow on {target.name}")


class _Replay:
    def __init__(
        self, call: Call, request: RunFlow, flow: Flow, target: Target | None, words: Vocabulary
    ) -> None:
        def is_over() -> bool:
            return call.scope.is_cancelled() or not call.scope.remaining_s

        variables = {**call.caller.variables, **flow.variables}
        self._call = replace(
            call, caller=replace(call.caller, is_cancelled=is_over, variables=variables)
        )
        self._request, self._flow, self._target, self._vocabulary = request, flow, target, words
        self._capture: Capture | None = None
        self._window: Window | None = None
        self._before_last_step = 0
        self._last_step_began = time.time()
        self._journey = Journey()

    def run(self) -> FlowReply:
        if (
            self._request.screenshots
            and self._target
            and implementation(self._target.tier, Display)
        ):
            current_trail().take_picture = self._take_picture
        try:
            reply = self._play()
        finally:
            if self._capture and self._flow.launch and not self._request.keep_app:
                call = self._call.with_scope(self._call.scope.shielded(_ENDING_S))
                end_app(call, self._capture.refreshed(), "the flow ended")
        reply.steps = self._journey.results
        if self._capture:
            reply.capture, reply.state = self._capture.id, self._capture.refreshed().shown_state
            reply.app = running_build(self._capture)
        return reply

    def _play(self) -> FlowReply:
        call, flow = self._call, self._flow
        for step in flow.setup:
            if not (reply := self._perform(step))["ok"]:
                return self._failed(step.place, reply)
        if flow.launch:
            reply = self._perform(flow.launch, goal=flow.stated.goal, push="off")
            self._capture = require_capture(call, reply["capture"]) if "capture" in reply else None
            if not reply["ok"]:
                return self._failed(flow.launch.place, reply)
        elif self._target and (capture := find_capture(call, None, self._target.id)):
            self._capture = capture if capture.status == "running" else None
        if self._capture and flow.steps:
            with provoking(self._capture, None) as is_shared:
                return self._take_steps(is_shared)
        return self._take_steps(lambda: False)

    def _take_steps(self, is_shared: Callable[[], bool]) -> FlowReply:
        call, flow = self._call, self._flow
        if self._capture:
            is_launch_judged = flow.launch and not flow.steps
            opening = Window.open(self._capture, call.scope)
            self._window = Window.from_launch(self._capture) if is_launch_judged else opening
        for step in flow.steps:
            reply = self._perform(step)
            self._journey.add({"operation": step.operation, **step.parameters}, reply)
            if not reply["ok"]:
                return self._failed(step.place, reply)
        return self._judged(is_shared)

    def _perform(self, step: Step, **more: Any) -> Reply:
        call, parameters = self._call, step.parameters | more
        call.scope.progress(f"{(step_name(step.place) or 'launch').capitalize()}: {step.operation}")
        if self._target and "target" in self._vocabulary[step.operation].input.model_fields:
            is_saved = step.operation in ("audit", "find", "visual_diff")
            is_saved &= "path" in parameters or parameters.get("what") == "localization"
            parameters |= {} if is_saved else {"target": self._target.id}
        call = in_journey(call, {"operation": step.operation, **parameters}, self._last_step_began)
        if step.operation != "wait":
            self._last_step_began = time.time()
        if self._capture:
            parameters |= {"capture": self._capture.id} if step.operation in _TAKE_CAPTURE else {}
            if step.operation == "wait":
                parameters.setdefault("since", self._before_last_step)
            else:
                self._before_last_step = self._capture.synced(call.scope)[1]
        is_bare_command = step.operation == "run" and not parameters.keys() & {"expect", "steps"}
        if is_bare_command:
            parameters.setdefault("settle_s", 0)
        reply = call.invoke({"operation": step.operation, **parameters})
        if reply.get("secure") and parameters.get("text"):
            current_trail().secrets.setdefault(parameters["text"], "secret")
        # Alone, such a command proves nothing. As a step, it only has to succeed.
        if is_bare_command and reply.get("exit_code") == 0 and reply.get("verdict") != "failed":
            reply.pop("error", None)
            reply.update(ok=True, verdict="passed", summary="The command exited with 0.")
        return reply

    def _take_picture(self) -> str | None:
        assert self._target
        shot = {"target": self._target.id, "max_pixels": _PICTURE_PIXELS, "timeout_s": _PICTURE_S}
        reply = self._call.invoke({"operation": "screenshot", **shot})
        return reply.get("path")

    def _failed(self, place: Place, outcome: Reply) -> FlowReply:
        call, error = self._call, outcome["error"]
        if error["code"] == "cancelled" and not call.scope.remaining_s:
            error = {
                "code": "timeout",
                "message": "the flow ran out of time",
                "hint": "Raise timeout_s.",
            }
        reply = FlowReply(summary="")
        if self._window:
            ending = call.with_scope(call.scope.shielded(_ENDING_S))
            add_evidence(ending, self._window.extended(ending.scope), reply)
        seen = {key: outcome[key] for key in _EVIDENCE if key in outcome}
        seen |= {"lines": outcome["lines"]} if "lines" in outcome and not reply.lines else {}
        reply = FlowReply.model_validate(reply.model_dump() | seen)
        if self._target and place[0] != "launch" and not reply.screenshot:
            add_screen(call, self._target.id, reply)
        # Only what the app did is a failed verdict; a missing tool says nothing about it.
        is_unmet_wait = error["code"] == "timeout" and error is outcome["error"]
        is_about_app = error["code"] in _FAULTS_OF_THE_APP or is_unmet_wait or bool(reply.crash)
        reply.verdict = outcome.get("verdict") or ("failed" if is_about_app else "inconclusive")
        code = "verification_failed" if is_about_app and place != ("launch",) else error["code"]
        return self._located(reply, place, Failure(**error | {"code": code}))

    def _judged(self, is_shared: Callable[[], bool]) -> FlowReply:
        stated = self._flow.stated
        settle_s = stated.settle_s if stated.expect or stated.settle_s is not None else _LAST_LOOK_S
        checks = Provocation(expect=stated.expect, settle_s=settle_s)
        steps = len(self._flow.steps) if stated.expect or self._journey.proves_something else 0
        target = self._target.id if self._target else None
        judged = loop.conclude(self._call, checks, self._window, target, steps, is_shared)
        reply = FlowReply(**dict(judged))
        if reply.error is None:
            return reply
        unmet = [n for n, check in enumerate(reply.checks) if check.status == reply.verdict]
        return self._located(reply, ("expect", *unmet[:1]), reply.error)

    def _located(self, reply: FlowReply, place: Place, failure: Failure) -> FlowReply:
        hint = failure.hint.replace("call restart", "run the flow again")
        located = self._flow.document.error(place, failure.message, hint)
        reply.line, reply.step = located.evidence["line"], located.evidence.get("step")
        reply.summary = located.message
        reply.error = Failure(code=failure.code, message=located.message, hint=hint)
        return reply
