"""`run_flow`: a flow's set-up and launch, and then the same steps and verdict as `verify`."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from ..capture.lookup import find_capture, require_capture, target_for
from ..capture.stop import end_app
from ..core.call import Call
from ..core.documents import Json, Place
from ..core.errors import DebuggerError
from ..core.history import InFlows
from ..core.models import Failure
from ..core.project import find_project
from ..core.redaction import redact_json, secrets_in_env
from ..core.settings.layers import load_settings
from ..core.shell import require_shell
from ..targets.abilities.screen import Display, Screen
from ..targets.choice import find_target
from ..targets.target import Target
from ..targets.tiers import implementation
from ..verify.coverage.evidence import measuring
from ..verify.evidence import CLEAN_UP_S, add_screen, require_screen
from ..verify.launch.app import launch_target
from ..verify.launch.models import Launch
from ..verify.launch.start import running_build
from ..verify.repeats import repeated
from ..verify.steps import StepRunner, check_steps
from ..verify.verdict import Findings, rule
from ..verify.verification import Verification
from .document import Document, step_name
from .flow import Flow, Step, Vocabulary, flow_file, read_flow, step_names
from .models import FlowReply, RunFlow

# A failed step adds its `_EVIDENCE` to the reply, but never replaces `_FLOW_EVIDENCE`.
_FLOW_EVIDENCE = ("lines", "crash", "outline", "screenshot")
_EVIDENCE = (*_FLOW_EVIDENCE, "exit_code", "output", "checks", "details", "errors")
_PICTURE_PIXELS = 900
_PICTURE_S = 30
_DEFAULT_SETTLE_S = 0.3  # an app often dies a moment after its last step


def run_flow(call: Call, request: RunFlow, vocabulary: Vocabulary) -> FlowReply:
    file = flow_file(call.project, request.path)
    document = Document(file, call.project.relative(file))
    call = in_project_of(call, file, is_named=request.project is not None)
    flow = read_flow(document, vocabulary, request.variables)
    secrets = call.history.secrets
    secrets |= flow.secrets | dict(secrets_in_env(call.settings.env))
    steps = (*flow.setup, *flow.steps)
    for step in steps:
        try:
            check_steps(call, step.parameters.get("steps", []))
        except DebuggerError as error:
            raise document.error(step.place, f"in its steps, {error.message}", error.hint) from None
    if any(step.parameters.get("command") for step in steps):
        require_shell(call, "flow's command")
    target = _target(call, flow, request.target, vocabulary)
    if target:
        require_screen(target.tier, flow.stated.expect)
    if request.repeat > 1 and not flow.launch:
        raise document.error((), "it launches no app, so it cannot repeat", "Add launch to it.")
    if request.coverage and not flow.launch:
        raise document.error((), "it launches no app, so it has no coverage", "Add launch to it.")
    with _flow_lock(call, target):
        call = call.with_timeout(call.timeout_s)
        reply = repeated(
            call,
            request.repeat,
            lambda each, _: _FlowRun(measuring(each, request), request, flow, target).run(),
        )
    reply.goal, reply.file = flow.stated.goal, document.name
    reply.target = target.id if target else None
    return FlowReply.model_validate(
        redact_json(reply.model_dump(mode="json"), type(reply), secrets)
    )


def in_project_of(call: Call, file: Path, is_named: bool) -> Call:
    """Move the call to the project of the settings file nearest the flow, starting at its root."""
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


def _target(call: Call, flow: Flow, named: str | None, vocabulary: Vocabulary) -> Target | None:
    if flow.launch:
        stated = {k: v for k, v in flow.launch.parameters.items() if k in Launch.model_fields}
        return launch_target(call, Launch.model_validate(stated | {"target": named}), ())
    if named := named or call.settings.target:
        return find_target(call, named)
    operations = {step.operation for step in flow.steps}
    on_screen = step_names(vocabulary, InFlows.PICTURED) | {"wait_for"}
    if operations & on_screen or any(check.reads_screen for check in flow.stated.expect):
        return target_for(call, Screen, None)
    capture = find_capture(call, None)
    return capture.target if capture else None


def _flow_lock(call: Call, target: Target | None) -> contextlib.AbstractContextManager[None]:
    """Let one flow at a time use a target. Actions are not locked out, so a command may tap."""
    if target is None:
        return contextlib.nullcontext()
    is_shared = target.traits.is_this_machine
    name = f"{call.project.root} {call.settings.instance}" if is_shared else target.id
    return call.store.lock(f"flow {name}", call.scope, f"running a flow on {target.name}")


class _FlowRun:
    def __init__(self, call: Call, request: RunFlow, flow: Flow, target: Target | None) -> None:
        def is_over() -> bool:
            return call.scope.is_cancelled() or not call.scope.remaining_s

        variables = {**call.caller.variables, **flow.variables}
        caller = replace(
            call.caller, is_cancelled=is_over, variables=variables, retry="run the flow again"
        )
        self._call = replace(call, caller=caller)
        self._request, self._flow, self._target = request, flow, target
        target_id = target.id if target else None
        self._steps = StepRunner(self._call, target_id, waits_follow_last_step=True)

    def run(self) -> FlowReply:
        target, steps = self._target, self._steps
        if self._request.screenshots and target and implementation(target.tier, Display):
            self._call.history.take_picture = self._take_picture
        try:
            reply = self._play()
        finally:
            if steps.capture and self._flow.launch and not self._request.keep_app:
                call = self._call.with_scope(self._call.scope.shielded(CLEAN_UP_S))
                end_app(call, steps.capture.refreshed(), "the flow ended")
            for value, name in steps.secrets.items():
                call.history.secrets.setdefault(value, name)
        if capture := steps.capture:
            reply.capture, reply.state = capture.id, capture.refreshed().shown_state
            reply.app = running_build(capture)
        return reply

    def _play(self) -> FlowReply:
        call, flow, steps = self._call, self._flow, self._steps
        for step in flow.setup:
            if not steps.perform(self._announced(step))["ok"]:
                return self._stopped_early(step.place)
        if flow.launch:
            launch = self._announced(flow.launch) | {"goal": flow.stated.goal, "push": "off"}
            launched = steps.perform(launch)
            if "capture" in launched:
                steps.capture = require_capture(call, launched["capture"])
            if not launched["ok"]:
                return self._stopped_early(flow.launch.place)
            steps.has_proof = bool(flow.steps and launched.get("checks"))  # the launch's own expect
        elif self._target and (capture := find_capture(call, None, self._target.id)):
            steps.capture = capture if capture.status == "running" else None
        verification = Verification(steps, list(flow.expect.values()))
        with verification.watching(bool(flow.launch and not flow.steps), bool(flow.steps)):
            failed = next((s for s in flow.steps if not steps.take(self._announced(s))), None)
            settle_s = flow.stated.settle_s
            if settle_s is None and steps.has_proof and not flow.expect:
                settle_s = _DEFAULT_SETTLE_S
            if failed:  # even a flow that was cancelled says where, and what the app did
                verification.seen.call = call.with_scope(call.scope.shielded(CLEAN_UP_S))
            reply = FlowReply(**dict(verification.conclude(settle_s)))
        unmet = [
            at
            for at, check in zip(flow.expect, reply.checks, strict=False)
            if check.status == reply.verdict
        ]
        return self._located(reply, failed.place if failed else ("expect", *unmet[:1]))

    def _announced(self, step: Step) -> Json:
        name = step_name(step.place) or step.place[0]
        self._call.scope.progress(f"{str(name).capitalize()}: {step.operation}")
        return {"operation": step.operation, **step.parameters}

    def _take_picture(self) -> str | None:
        assert self._target
        shot = {"target": self._target.id, "max_pixels": _PICTURE_PIXELS, "timeout_s": _PICTURE_S}
        return self._call.invoke({"operation": "screenshot", **shot}).get("path")

    def _stopped_early(self, place: Place) -> FlowReply:
        """Reply for a flow whose set-up or launch failed, so that no window was opened."""
        found = Findings()
        self._steps.report(found)
        ruling = rule(found, self._call.retry)
        reply = FlowReply(summary=ruling.summary, verdict=ruling.verdict, error=ruling.failure)
        if self._target and place != ("launch",):
            add_screen(self._call, self._target.id, reply)
        return self._located(reply, place)

    def _located(self, reply: FlowReply, place: Place) -> FlowReply:
        """Add where in the file a flow failed, and the evidence of the step that failed there."""
        if reply.error is None:
            return reply
        code, hint = reply.error.code, reply.error.hint
        if failure := self._steps.failure:
            own = reply.model_dump()
            shown = {key: failure.reply[key] for key in _EVIDENCE if key in failure.reply}
            reply = FlowReply.model_validate(
                own | shown | {k: own[k] for k in _FLOW_EVIDENCE if own[k]}
            )
            if place == ("launch",) or not (failure.is_about_app or reply.crash):
                code = failure.error["code"]
        located = self._flow.document.error(place, reply.summary, hint)
        reply.line, reply.step = located.evidence["line"], located.evidence.get("step")
        reply.summary = located.message
        reply.error = Failure(code=code, message=located.message, hint=hint)
        return reply
