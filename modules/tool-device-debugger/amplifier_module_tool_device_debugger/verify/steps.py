"""Steps: calls that provoke the app one after another, and stop at the first that fails."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..capture.record import Capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.redaction import redact_json
from ..core.text import one_line
from .contract import Step, StepResult, VerifyReply

Json = dict[str, Any]
# These fail unless something holds, so a journey with one of them has checked something.
_ASSERTING = ("wait", "wait_for", "find", "run", "run_flow")
_KEPT_OF_FAILURE = ("closest", "candidates", "readback", "buttons", "details")


@dataclass
class Journey:
    results: list[StepResult] = field(default_factory=list)
    failure: str | None = None  # a clause on the step that failed
    is_undecided: bool = False  # that step was itself inconclusive
    hint: str | None = None
    secrets: dict[str, str] = field(default_factory=dict)  # what to call each, by value
    proves_something: bool = False  # a tap that changed nothing is no evidence

    def add(self, step: Step, reply: Json) -> None:
        operation = step["operation"]
        self.results.append(_step_result(operation, reply))
        if operation == "visual_diff":  # without a limit, it succeeds whatever changed
            self.proves_something |= step.get("max_percent") is not None
        else:
            self.proves_something |= operation in _ASSERTING or bool(reply.get("changed"))

    def without_secrets(self, reply: VerifyReply) -> VerifyReply:
        """The app may have logged or shown what a step typed."""
        if not self.secrets:
            return reply
        return VerifyReply.model_validate(
            redact_json(reply.model_dump(mode="json"), type(reply), self.secrets)
        )


def check_steps(call: Call, steps: Sequence[Step]) -> None:
    """Refuse a journey with a bad step before anything is launched."""
    for number, step in enumerate(steps, 1):
        try:
            request = call.parse(step)
        except DebuggerError as error:
            message = f"Step {number}: {error.message}"
            raise DebuggerError(error.code, message, error.hint) from None
        if step["operation"] == "restart" or getattr(request, "steps", None):
            raise DebuggerError(
                "invalid_input",
                f"Step {number} would run steps of its own.",
                "List them all in one steps. restart cannot be a step.",
            )


def take_steps(
    call: Call, steps: Sequence[Step], capture: Capture | None, since: int, target: str | None
) -> Journey:
    journey, began = Journey(), time.time()
    for number, step in enumerate(steps, 1):
        call.scope.check(f"taking step {number}")
        call.scope.progress(f"Step {number} of {len(steps)}: {step['operation']}")
        raw = _in_context(call, step, capture, since, target)
        reply = in_journey(call, step, began).invoke(raw)
        call.scope.check_cancelled()
        journey.add(step, reply)
        typed = step.get("text") or os.environ.get(step.get("text_env") or "")
        if reply.get("secure") and typed:
            journey.secrets[str(typed)] = "secret"
        if not reply["ok"]:
            why = one_line(reply["summary"], 300).removesuffix(".")
            journey.is_undecided = reply.get("verdict") == "inconclusive"
            how = "proved nothing" if journey.is_undecided else "failed"
            journey.failure = f"step {number} ({step['operation']}) {how}: {why}"
            journey.hint = reply["error"]["hint"]
            break
    return journey


def in_journey(call: Call, step: Step, began: float) -> Call:
    """A cursor alone would let a wait take a line that arrives late, or is in another capture."""
    is_plain_wait = step["operation"] == "wait" and step.get("since") is None
    return call.hearing_from(began) if is_plain_wait else call


def _in_context(
    call: Call, step: Step, capture: Capture | None, since: int, target: str | None
) -> Json:
    """A step is about the app under test, unless it names something else."""
    request = call.parse(step)
    takes, given = type(request).model_fields, request.model_fields_set
    raw = {name: value for name, value in step.items() if value is not None}
    reads_a_file = "path" in given and step["operation"] in ("ui_dump", "find", "audit", "crashes")
    if given & {"target", "capture", "job"} or reads_a_file:
        return raw
    if capture and step["operation"] in ("wait", "logs", "run"):
        raw["capture"] = capture.id
        if "since" in takes and "since" not in given:
            raw["since"] = since  # so that a line from before the journey satisfies no wait
    elif target and "target" in takes:
        raw["target"] = target
    return raw


def _step_result(operation: str, reply: Json) -> StepResult:
    evidence = (
        {} if reply["ok"] else {name: reply[name] for name in _KEPT_OF_FAILURE if name in reply}
    )
    return StepResult(
        operation=operation,
        ok=reply["ok"],
        summary=one_line(reply["summary"], 300),
        code=reply.get("error", {}).get("code"),
        selector=reply.get("selector"),
        changed=reply.get("changed"),
        secure=reply.get("secure"),
        path=reply.get("path"),
        preview_path=reply.get("preview_path"),
        evidence=evidence,
    )
