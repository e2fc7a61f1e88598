"""A debugger job as its callers see it, whether the lldb behind it is ours or a person's."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..capture.capture import Capture
from ..capture.hold import DebuggerFacts
from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.jobs import control
from ..core.jobs.job import Job, find_job, list_jobs, result_of
from ..core.jobs.meta import JobMeta
from ..core.jobs.start import start_job
from ..core.redaction import Redactor
from ..core.scope import Scope
from ..core.text import clean
from .supervisor import BorrowSpec, ask_lldb, borrow

KIND = "debugger"
PREFIX = "g"
_ENDING_S = 15.0
# The fields of an answer that show the app's memory, where its secrets are.
_REDACTED = ("variables", "returned", "args", "output", "reason")


@dataclass(frozen=True)
class DebugSession:
    job: Job
    meta: JobMeta

    @classmethod
    def of(cls, job: Job) -> "DebugSession":
        return cls(job, job.meta())

    @property
    def facts(self) -> DebuggerFacts:
        return DebuggerFacts.of(self.meta)

    @property
    def capture(self) -> Capture | None:
        capture_id = self.facts.capture
        job = Job(self.job.store, self.job.folder.with_name(capture_id)) if capture_id else None
        return Capture(job, job.meta()) if job and job.folder.is_dir() else None

    def ask(self, scope: Scope, request: str, /, **arguments: Any) -> Json:
        """Have lldb run a request of `inside.debuggee`. The answer is safe to show."""
        try:
            return self._ask(scope, request, arguments)
        except control.NoAnswer:
            state = self._final_state(scope)
        raise DebuggerError(
            "not_ready",
            f"Debugger {self.job.id} has ended: {describe_state(state)}.",
            "debug_inspect still shows its last stop; debug_start begins again.",
        )

    def state(self, scope: Scope) -> Json:
        try:
            return self._ask(scope, "state", {})
        except control.NoAnswer:
            return self._final_state(scope)

    def await_stop(self, scope: Scope, seconds: float, after: int = 0) -> Json:
        """Wait for a stop later than `after`, the exit or the timeout, and return the state."""
        for _ in scope.within(seconds).polls(0.01):
            state = self.state(scope.renewed(max(scope.remaining_s, _ENDING_S)))
            if state["state"] == "stopped" and state["stop"] <= after:
                state = {**state, "state": "running"}
            if state["state"] != "running":
                break
        return state

    def has_process(self, scope: Scope) -> bool:
        return not self.facts.is_borrowed or self.state(scope)["state"] in ("stopped", "running")

    def require_control(self, is_granted: bool, doing: str) -> None:
        # Control would not help a debugger that has ended, and the request will say so.
        if not is_granted and not self.facts.control and self.meta.state != "ended":
            raise needs_control(doing)

    def _ask(self, scope: Scope, request: str, arguments: Json) -> Json:
        socket = self.facts.socket
        if self.meta.state == "ended":
            raise control.NoAnswer("not_found", "", "")
        if not socket:
            raise DebuggerError("busy", "The debugger is still attaching.", "Try again shortly.")
        try:
            answer = ask_lldb(socket, scope, request, **arguments)
        except DebuggerError as error:
            raise error.with_evidence(job=self.job.id) from None
        shown: Json = _safe_to_show(answer, Redactor.load(self.job.folder), False)
        return shown

    def _final_state(self, scope: Scope) -> Json:
        meta = self.job.wait(scope.renewed(_ENDING_S))
        if meta.state != "ended":
            raise DebuggerError("tool_failed", "lldb does not answer.", "Call debug_stop.")
        state = result_of(self.job, meta)
        return {**state, "process": clean(state.get("process") or meta.title)}


def needs_control(doing: str) -> DebuggerError:
    return DebuggerError(
        "denied",
        f"The debugger is read-only, so it does not {doing}. Nothing was done.",
        "Repeat the call with control=true.",
    )


def describe_state(state: Json) -> str:
    """Describe a process that is not stopped, as a clause."""
    name = state["process"]
    if state["state"] != "exited":
        return f"{name} is {'running' if state['state'] == 'running' else 'not under the debugger'}"
    if state.get("signal"):
        return f"{name} was ended by {state['signal']}"
    code = state.get("exit_code")
    if code == 9:  # no debugger is told of SIGKILL, and lldb reports both alike
        return f"{name} was killed, or exited with code 9"
    return f"{name} has ended" if code is None else f"{name} exited with code {code}"


def live_sessions(call: Call) -> list[DebugSession]:
    return [session for session in _all_sessions(call) if session.meta.state != "ended"]


def find_session(call: Call, job_id: str | None) -> DebugSession:
    """Find the named debugger, else the closest live one, else the latest."""
    if job_id:
        session = DebugSession.of(find_job(call.store, job_id))
        if session.meta.kind != KIND:
            raise DebuggerError(
                "invalid_input",
                f"{job_id} is a {session.meta.kind} job, not a debugger.",
                "Leave out job, or pass the one that debug_start gave.",
            )
        return session
    nearby = [session for session in _all_sessions(call) if any(_closeness(call, session))]
    live = [session for session in nearby if session.meta.state != "ended"]
    best = max((_closeness(call, session) for session in live), default=None)
    closest = [session for session in live if _closeness(call, session) == best]
    if len(closest) > 1:  # Xcode keeps the lldb of a run that is over
        closest = [each for each in closest if each.has_process(call.scope)] or closest
    if len(closest) > 1:
        raise DebuggerError(
            "ambiguous",
            f"{len(closest)} debuggers are running.",
            "Pass job as one of the candidates.",
            candidates=[{"job": each.job.id, "app": each.meta.title} for each in closest],
        )
    if found := closest or [each for each in nearby if any(_closeness(call, each)[:2])]:
        return found[0]
    raise DebuggerError(
        "not_found",
        "There is no debugger for this project.",
        "Start one with debug_start, or with launch debug=true.",
    )


def share(call: Call, socket: str, is_served: bool) -> Job:
    """Make a job of the lldb plugin's socket. The plugin decides who has control."""
    facts = DebuggerFacts(control=True, socket=socket, is_borrowed=True, is_served=is_served)
    spec = BorrowSpec(Path(socket))
    return start_job(call, KIND, "a process in lldb", borrow, spec, prefix=PREFIX, facts=facts)


def stopped_brief(call: Call, job: Job) -> Json:
    brief = call.invoke({"operation": "debug_inspect", "job": job.id})
    if not brief["ok"]:
        raise DebuggerError.from_json(brief["error"])
    if brief["state"] != "stopped":
        raise DebuggerError("not_ready", "No process is stopped.", "Run one to a stop first.")
    return brief


def source_folder(call: Call, socket: str) -> Path | None:
    """Return the stopped code's source folder, or None if the call's project contains it."""
    with contextlib.suppress(DebuggerError):
        state = ask_lldb(socket, call.scope, "state")
        file = Path(state.get("own_file") or "")
        is_too_wide = Path.home().resolve().is_relative_to(call.project.root)
        if file.is_file() and (is_too_wide or not file.resolve().is_relative_to(call.project.root)):
            return file.parent
    return None


def _all_sessions(call: Call) -> list[DebugSession]:
    return [
        DebugSession(job, meta) for job, meta in list_jobs(call.store, PREFIX) if meta.kind == KIND
    ]


def _closeness(call: Call, session: DebugSession) -> tuple[bool, bool, bool]:
    # Xcode's lldb has no working folder, so a process that it serves matches every project.
    meta = session.meta
    is_served = session.facts.is_served
    return call.is_same_session(meta.owner), meta.project == str(call.project.root), is_served


def _safe_to_show(value: Any, redact: Redactor, is_redacted: bool) -> Any:
    if isinstance(value, dict):
        return {key: _safe_to_show(item, redact, key in _REDACTED) for key, item in value.items()}
    if isinstance(value, list):
        return [_safe_to_show(item, redact, is_redacted) for item in value]
    if isinstance(value, str):
        return clean(redact(value) if is_redacted else value)
    return value
