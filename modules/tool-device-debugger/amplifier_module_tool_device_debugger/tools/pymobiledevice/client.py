"""Asking a phone's worker, from a call or from a capture's supervisor."""

import contextlib
import json
import socket
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from ...core.documents import MISSHAPEN, typed
from ...core.errors import DebuggerError
from ...core.jobs import control
from ...core.jobs.job import find_job, result_of
from ...core.jobs.supervisor import RunningJob
from ...core.programs import reap_in_background
from ...core.scope import Scope, timed_out
from ...core.store import Store
from .. import usb
from ..phone import PhoneFault, cause_in
from .supervisor import LIBRARY, WorkerPlan, spawn_worker

_REQUEST_S = 30.0
_PING_S = 3.0
_GULP_BYTES = 2**18


@dataclass(frozen=True)
class Worker:
    plan: WorkerPlan
    store: Store
    scope: Scope
    start: Callable[[], object]

    @classmethod
    def within(cls, job: RunningJob, plan: WorkerPlan) -> Self:
        """Make a supervisor's client. If the worker ends, this job starts the next as its child."""

        def start() -> None:
            reap_in_background(spawn_worker(job, plan, subprocess.DEVNULL))

        return cls(plan, job.store, job.scope, start)

    def if_running(self, scope: Scope) -> Self:
        """Return a client for `scope`, or raise instead of starting a worker."""
        if not self.is_listening():
            raise DebuggerError("not_ready", "The phone's worker is not running.", "Try again.")
        return replace(self, scope=scope)

    def ask(
        self, request: str, doing: str, /, limit_s: float = _REQUEST_S, **arguments: Any
    ) -> Any:
        """Send a request, with no retry. `doing` completes "Timed out while ..."."""
        self.ensure()
        message = {"request": request, "arguments": arguments}
        with self._watched(doing):
            answer = control.ask(self.plan.socket, message, self.scope.within(limit_s), doing)
        return self._value_of(answer, doing)

    def stream(self, request: str, doing: str, /, **arguments: Any) -> "Stream":
        """Start a handler that goes on sending lines after its result, until we hang up."""
        self.ensure()
        with self._watched(doing), contextlib.ExitStack() as on_failure:
            stream = Stream(self.plan.socket)
            on_failure.callback(stream.close)
            message = {"request": request, "arguments": arguments}
            answer = stream.begin(message, self.scope.within(_REQUEST_S), doing)
            stream.result = self._value_of(answer, doing)
            on_failure.pop_all()
        return stream

    def is_listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(_PING_S)
            return probe.connect_ex(self.plan.socket) == 0

    def ensure(self) -> None:
        """Start a worker unless one is up. Nothing is installed for a phone that is absent."""
        if self.is_listening():
            return
        if self.plan.udid not in [phone.udid for phone in usb.attached(self.scope)]:
            raise PhoneFault("absent", self.plan.name)
        if not self.plan.runner:
            raise LIBRARY.missing()
        with self.store.lock(self.plan.socket, self.scope, "starting this phone's worker"):
            if not self.plan.process():
                self.start()
        self.scope.progress("Starting the phone's worker; the first time, uv installs its library")
        for _ in self.scope.polls():
            if self.is_listening():
                return
            if not self.plan.process():
                self._raise_why_it_left()
        raise DebuggerError(
            "timeout",
            "The phone's worker is still starting. Its first start installs pymobiledevice3.",
            "That goes on in the background: repeat the call in a minute.",
            details=self.plan.job_id(),
        )

    def _raise_why_it_left(self) -> None:
        job_id = self.plan.job_id()
        if job_id and (job := find_job(self.store, job_id)).meta().kind == "phone":
            result_of(job, job.wait(self.scope.renewed(5)))
        raise _died("starting")

    @contextlib.contextmanager
    def _watched(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (control.NoAnswer, OSError):
            self.plan.kill()
            raise _died(doing) from None
        except DebuggerError as error:
            if error.code != "timeout":
                raise
            if self._is_stuck():
                self.plan.kill()
                raise _died(doing, "stopped answering") from None
            error.hint = "Wake and unlock the phone; replug it if this recurs. " + error.hint
            raise

    def _is_stuck(self) -> bool:
        try:
            ping = {"request": "ping", "arguments": {}}
            control.ask(self.plan.socket, ping, Scope().within(_PING_S), "checking the worker")
        except DebuggerError:
            return True
        return False

    def _value_of(self, answer: dict[str, Any], doing: str) -> Any:
        try:
            if "fault" not in answer:
                return answer["value"]
            cause, detail = answer["fault"], typed(answer["detail"], str)
            cause = cause_in(detail) if cause == "failed" else cause
            fault = PhoneFault(cause, self.plan.name, detail)
        except MISSHAPEN:
            raise control.garbled(doing) from None
        raise fault.with_evidence(details=self.plan.job_id()) if fault.cause == "failed" else fault


class Stream:
    """The lines that a handler sends after its result."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._socket = socket.socket(socket.AF_UNIX)
        self._early = b""
        self.result: Any = None

    def begin(self, message: dict[str, Any], scope: Scope, doing: str) -> dict[str, Any]:
        self._socket.settimeout(_PING_S)
        self._socket.connect(self._path)
        self._socket.sendall(json.dumps(message).encode() + b"\n")
        self._socket.setblocking(False)
        received = b""
        for _ in scope.polls(0.002):
            if (chunk := self.read()) is None:
                raise ConnectionResetError
            received += chunk
            if b"\n" in received:
                first, _, self._early = received.partition(b"\n")
                return control.result_in(first, doing)
        raise timed_out(doing)

    def fileno(self) -> int | None:
        """Return the socket's descriptor, or None while data already received is unread."""
        return None if self._early else self._socket.fileno()

    def read(self) -> bytes | None:
        """Read what has arrived, without blocking. Returns None once the stream has ended."""
        if self._early:
            early, self._early = self._early, b""
            return early
        try:
            return self._socket.recv(_GULP_BYTES) or None
        except BlockingIOError:
            return b""
        except OSError:
            return None

    def close(self) -> None:
        self._socket.close()


def _died(doing: str, how: str = "ended") -> DebuggerError:
    return DebuggerError(
        "tool_failed",
        f"The phone's worker {how} while {doing}.",
        "The next call starts a new one. Check whether the step took effect before repeating it.",
    )
