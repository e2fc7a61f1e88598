"""The one step runner, for `verify`, `run` and flows. Steps stop at the first that fails."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..capture.capture import Capture
from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.text import one_line
from .expectations import Expectation
from .models import Step, StepResult
from .verdict import Findings, Reason

_NAMED = 3
_KEPT_OF_FAILURE = ("closest", "candidates", "readback", "buttons", "details")
# These errors say what the app did. Any other, such as a missing tool, says nothing about it.
_FAULTS_OF_THE_APP = {"verification_failed", "not_found", "not_hittable", "mismatch", "ambiguous"}
_FAULTS_OF_THE_APP |= {"build_failed", "tests_failed", "timeout"}
_OUT_OF_TIME = {"code": "timeout", "message": "it ran out of time", "hint": "Raise timeout_s."}


def check_steps(call: Call, steps: Sequence[Step]) -> None:
    """Refuse a bad step before anything is launched."""
    for number, step in enumerate(steps, 1):
        try:
            request = call.parse(step)
        except DebuggerError as error:
            message = f"Step {number}: {error.message}"
            raise DebuggerError(error.code, message, error.hint) from None
        name = step["operation"]
        if not call.as_step(name).is_allowed:
            message = f"Step {number} is {name}, which would run steps of its own."
            raise DebuggerError("invalid_input", message, f"Call {name} by itself.")
        if getattr(request, "steps", None):
            message = f"Step {number} would run steps of its own."
            raise DebuggerError("invalid_input", message, "List them all in one steps.")


@dataclass(frozen=True)
class FailedStep:
    name: str | None  # what the summary calls it
    reply: Json
    error: Json
    is_about_app: bool

    @property
    def is_fault(self) -> bool:
        return self.is_about_app and self.reply.get("verdict") != "inconclusive"

    @property
    def reason(self) -> Reason:
        verdict = self.reply.get("verdict", "")
        why = self.error["message"].removeprefix(f"{verdict.title()}: ")
        why = one_line(why, 300).removesuffix(".")
        how = "failed" if self.is_fault else "was inconclusive" if verdict else "could not run"
        return Reason(f"{self.name} {how}: {why}" if self.name else why, self.error["hint"])


@dataclass
class StepRunner:
    """Takes steps against one app, and remembers what they came to."""

    call: Call
    target: str | None
    capture: Capture | None = None
    # A `wait` sees the lines after this cursor that were logged after this time. A cursor alone
    # would let in a line that arrived late, or that is in another capture.
    since: int = 0
    began: float = field(default_factory=time.time)
    waits_follow_last_step: bool = False  # each other step moves those two forward
    results: list[StepResult] = field(default_factory=list)
    failure: FailedStep | None = None
    has_proof: bool = False
    unobserved: list[str] = field(default_factory=list)  # the steps that showed no effect
    met_exit: int | None = None  # the app's exit code, once a step's own app_exit has held
    # The steps' own expectations that held, each with the numbers of the lines that it judged.
    met: list[tuple[Expectation, range]] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)  # what to call each, by value

    def take(self, step: Step, name: str | None = None) -> bool:
        """Take a step that counts towards the verdict, and return whether it succeeded."""
        reply = self.perform(step, name)
        self.results.append(_result_of(step["operation"], reply))
        if reply["ok"]:
            declared = self.call.as_step(step["operation"])
            if declared.proves(step, reply):
                self.has_proof = True
            elif declared.is_unobserved(step, reply):
                self.unobserved.append(f"step {len(self.results)} ({step['operation']})")
        return self.failure is None

    def perform(self, step: Step, name: str | None = None) -> Json:
        """Make a step's call, and return its reply. Alone, this is for set-up and the launch."""
        call, hears_from = self.call, 0.0
        if call.as_step(step["operation"]).waits_for_line:
            hears_from = self.began if step.get("since") is None else 0.0
        elif self.waits_follow_last_step:
            self.began = time.time()
            self.since = self.capture.synced(call.scope)[1] if self.capture else 0
        caller = replace(call.caller, is_step=True, hears_from=hears_from)
        reply = replace(call, caller=caller).invoke(self._aimed(step))
        typed = step.get("text") or os.environ.get(step.get("text_env") or "")
        if reply.get("secure") and typed:
            self.secrets[str(typed)] = "secret"
        for check in reply.get("checks", []) if reply["ok"] else ():
            self.met_exit = check["expect"].get("app_exit", self.met_exit)
        is_same_app = self.capture and reply.get("capture") == self.capture.id
        if is_same_app and reply["ok"] and reply.get("checks"):
            judged = range(reply.get("since", 0) + 1, reply.get("until", 0) + 1)
            self.met += [(each, judged) for each in getattr(call.parse(step), "expect", ())]
        if error := reply.get("error"):
            is_about_app = error["code"] in _FAULTS_OF_THE_APP
            is_about_app &= not reply.get("screen_unreadable")
            is_about_app |= bool(reply.get("crash"))
            if error["code"] == "cancelled" and not call.scope.remaining_s:
                error = _OUT_OF_TIME
            self.failure = FailedStep(name, reply, error, is_about_app)
        return reply

    def report(self, found: Findings) -> None:
        found.steps = sum(result.ok for result in self.results)
        found.has_proving_step = self.has_proof
        if named := self.unobserved[:_NAMED]:
            others = len(self.unobserved) - len(named)
            which = ", ".join(named) + (f" and {others} more" if others else "")
            outcome = "they prove" if named[1:] else "it proves"
            found.notes.append(f"the effect of {which} was not observed, so {outcome} nothing")
        if self.failure:
            (found.faults if self.failure.is_fault else found.doubts).append(self.failure.reason)

    def _aimed(self, step: Step) -> Json:
        """Point a step at the app under test, unless it names something else."""
        request, declared = self.call.parse(step), self.call.as_step(step["operation"])
        takes, given = type(request).model_fields, request.model_fields_set
        raw = {name: value for name, value in step.items() if value is not None}
        if given & {"target", "capture", "job"} or declared.reads_files(raw):
            return raw
        if self.capture and declared.takes_capture and "bundle_id" not in given:
            raw["capture"] = self.capture.id
            if "since" in takes and declared.counts_lines:
                raw.setdefault("since", self.since)
        elif self.target and "target" in takes:
            raw["target"] = self.target
        return raw


def _result_of(operation: str, reply: Json) -> StepResult:
    kept = () if reply["ok"] else _KEPT_OF_FAILURE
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
        evidence={name: reply[name] for name in kept if name in reply},
    )
