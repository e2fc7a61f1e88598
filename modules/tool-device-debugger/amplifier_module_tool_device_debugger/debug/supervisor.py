"""A debugger's supervisor: it runs lldb-dap, and releases the app however the job ends."""

import contextlib
import signal
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..capture.hold import DebuggerFacts
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.jobs import control
from ..core.jobs.job import find_job
from ..core.jobs.supervisor import RunningJob
from ..core.processes import ProcessId, StopPolicy
from ..core.scope import Scope
from ..core.text import one_line, tail
from ..tools.lldb_dap import INITIALIZE, NO_PROCESS, Adapter

_DETACH_S = 8.0
_DYING_S = 0.5
# Resumes the app instead of ending it: a killed debugger can leave its process stopped.
_RESUME = StopPolicy(signal.SIGCONT, grace_s=0, then_kill=False, whole_group=False)
_SETTINGS = [
    "settings set target.process.stop-on-exec false",
    "settings set target.preload-symbols false",
]
_ERRORS_FILE = "adapter.err"
_END_EVENTS = {"exited", "terminated"}


@dataclass(frozen=True)
class DebuggerSpec:
    adapter: str  # the path of lldb-dap
    root: str  # the project's folder


@dataclass(frozen=True)
class BorrowSpec:
    socket: Path  # the lldb plugin's


class _Supervision:
    def __init__(self, job: RunningJob, spec: DebuggerSpec) -> None:
        self._job, self._spec = job, spec
        self._socket = str(job.store.socket_path(f"{job.id}.lldb"))
        with (job.folder / _ERRORS_FILE).open("wb") as errors:
            child = job.spawn(
                [spec.adapter],
                StopPolicy(grace_s=0.5),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        self._adapter = Adapter(child)
        self._adapter.send("initialize", **INITIALIZE)
        self._capture: str | None = None
        self._process: ProcessId | None = None
        self._state: Json = {}
        self._kill = False
        self._is_unclaimed = False  # lldb started the program, and no capture tracks it yet
        self._stops_relayed = 0
        self._has_connected = threading.Event()

    def connect(self, request: str, arguments: Json, is_local: bool, capture: str | None) -> Json:
        adapter = self._adapter
        self._is_unclaimed = request == "launch"
        self._wait_for(lambda: "initialize" in adapter.responses, request)
        if reason := adapter.failure("initialize"):
            message = f"lldb-dap refused to start: {one_line(reason, 300).rstrip('.')}."
            raise DebuggerError("tool_failed", message, "Please report it, with lldb's version.")
        commands = [*_SETTINGS, _loading_command(self._socket, self._spec.root)]
        commands += arguments.get("initCommands", [])
        adapter.send(request, **arguments | {"initCommands": commands, "stopOnEntry": True})
        self._wait_for(lambda: "initialized" in adapter.events, request)
        adapter.send("configurationDone")
        self._wait_for(lambda: {request, "configurationDone"} <= adapter.responses.keys(), request)
        if not Path(self._socket).exists():
            raise DebuggerError(
                "missing_tool",
                "This lldb cannot run Python, which the debugger needs.",
                "Use Xcode's lldb, or install lldb's Python package (Debian: python3-lldb).",
                output=self._output(),
            )
        self._stops_relayed = -1  # it is stopped now, whether or not this lldb-dap reports it
        self._wait_for(lambda: self._refresh(self._job.scope).get("state") != "running", request)
        self._capture = capture
        if is_local and self._state.get("pid"):
            self._process = ProcessId.of(self._state["pid"])
            self._job.adopt(self._process, _RESUME)
        facts, pid = DebuggerFacts.of(self._job.meta), self._state.get("pid")
        self._job.publish(replace(facts, socket=self._socket, capture=capture, pid=pid))
        if self._tell_capture("app_started", pid=pid):
            self._is_unclaimed = False
        self._has_connected.set()
        return self._state

    def finish(self, kill: bool) -> None:
        self._kill = kill
        self._job.stop()

    def run(self) -> Json:
        try:
            with contextlib.suppress(DebuggerError):  # cancellation
                for _ in self._job.scope.polls(0.01):
                    self._relay_stop()
                    is_over = self._adapter.is_gone or self._adapter.events & _END_EVENTS
                    if is_over and self._has_connected.is_set():
                        break
            return self._disconnect(Scope().within(_DETACH_S))
        finally:
            Path(self._socket).unlink(missing_ok=True)

    def _relay_stop(self) -> None:
        if (stops := self._adapter.stops) != self._stops_relayed:
            with contextlib.suppress(control.NoAnswer):
                ask_lldb(self._socket, self._job.scope, "confirm_stop")
                self._stops_relayed = stops

    def _disconnect(self, scope: Scope) -> Json:
        adapter = self._adapter
        before = self._refresh(scope.within(1.0)) if self._has_connected.is_set() else {}
        if before.get("state") == "exited":
            return self._ended(before)
        was_lost = adapter.is_gone
        self._kill |= self._is_unclaimed
        adapter.send("disconnect", terminateDebuggee=self._kill)
        for _ in scope.within(_DETACH_S / 2 if before else 1.0).polls(0.005):
            if adapter.is_gone or "disconnect" in adapter.responses:
                break
        is_alive = self._release(scope, expect_end=self._kill or bool(before.get("is_fault")))
        known = {name: before.get(name) for name in ("process", "pid", "stop")}
        if is_alive is False:
            ending = "SIGKILL" if self._kill else None if was_lost else before.get("signal")
            known = self._ended({**known, "state": "exited", "signal": ending})
        if was_lost:
            fate = {True: "runs on without it", False: "has ended too", None: "may be stopped"}
            raise DebuggerError(
                "tool_failed",
                f"lldb-dap died; {known['process'] or 'the process'} {fate[is_alive]}.",
                "Start the app again: a breakpoint that was left in it would crash it.",
                output=self._output(),
            )
        return {"state": "detached", **known}

    def _release(self, scope: Scope, expect_end: bool) -> bool | None:
        """Resume or kill the process. Return whether it is alive, or None if it is not local."""
        if self._process is None:
            return None
        self._process.send(signal.SIGKILL if self._kill else signal.SIGCONT)
        for _ in scope.within(_DYING_S * (6 if expect_end else 0.2)).polls(0.005):
            if not self._process.is_alive():
                return False
        return True

    def _ended(self, state: Json) -> Json:
        self._tell_capture(
            "app_ended", exit_code=state.get("exit_code"), signal=state.get("signal")
        )
        return state

    def _refresh(self, scope: Scope) -> Json:
        with contextlib.suppress(DebuggerError):
            self._state = ask_lldb(self._socket, scope, "state")
            return self._state
        return {name: self._state.get(name) for name in ("process", "pid", "stop")}

    def _tell_capture(self, request: str, **arguments: Any) -> bool:
        """Notify the capture of an app that lldb started: not being its parent, it cannot see."""
        if self._capture:
            with contextlib.suppress(DebuggerError):
                find_job(self._job.store, self._capture).ask(
                    Scope().within(2), request, **arguments
                )
                return True
        return False

    def _wait_for(self, condition: Callable[[], bool], request: str) -> None:
        for _ in self._job.scope.polls(0.003):
            is_met, is_gone = condition(), self._adapter.is_gone
            if reason := self._adapter.failure(request):
                raise _refused(request, reason, self._output())
            if is_gone:
                raise DebuggerError(
                    "tool_failed",
                    f"lldb-dap died before it could {request}.",
                    "Its last words are in output; doctor checks the debugger.",
                    output=self._output(),
                )
            if is_met:
                return

    def _output(self) -> str:
        errors = tail((self._job.folder / _ERRORS_FILE).read_bytes(), 6)
        return f"{self._adapter.console}\n{errors}".strip()


def run_debugger(job: RunningJob, spec: DebuggerSpec) -> Json:
    job.wind_down_s = _DETACH_S + 3
    supervision = _Supervision(job, spec)
    job.on("connect", supervision.connect)
    job.on("finish", supervision.finish)
    job.started()
    return supervision.run()


def borrow(job: RunningJob, spec: BorrowSpec) -> Json:
    """Keep a job alive for a process in a person's lldb, for as long as they share it."""
    job.started()
    while not job.scope.is_cancelled() and spec.socket.exists():
        Scope().pause(0.05)
    return {"state": "detached"}


def ask_lldb(socket: str, scope: Scope, request: str, /, **arguments: Any) -> Json:
    message = {"request": request, "arguments": arguments}
    return control.ask(socket, message, scope, "waiting for lldb")


def _loading_command(socket: str, root: str) -> str:
    """Return the lldb command that loads `inside` alone: lldb cannot import our package."""
    start = str(Path(__file__).with_name("inside") / "__init__.py")
    return (
        "script import sys, importlib.util as u; "
        f"s = u.spec_from_file_location('device_debugger_inside', {start!a}); "
        "m = sys.modules[s.name] = u.module_from_spec(s); s.loader.exec_module(m); "
        "from device_debugger_inside.server import serve_adapter; "
        f"serve_adapter(lldb.debugger, {socket!a}, {root!a})"
    )


def _refused(request: str, reason: str, output: str) -> DebuggerError:
    message = f"lldb could not {request}: {one_line(reason, 300).rstrip('.')}."
    if request == "launch":
        hint = "It must be a native executable; for a script, pass its interpreter as program."
        return DebuggerError("tool_failed", message, hint, output=output)
    if NO_PROCESS in output:
        hint = "Unlock the phone and check its cable, then try again. output has what lldb said."
        message = "lldb could not attach: the app's process did not appear in time."
        return DebuggerError("timeout", message, hint, output=output)
    return DebuggerError(
        "denied",
        message,
        "It must be your own process, with no other debugger on it. Apple's systems also need a "
        "debug build (get-task-allow); on Linux, see kernel.yama.ptrace_scope.",
        output=output,
    )
