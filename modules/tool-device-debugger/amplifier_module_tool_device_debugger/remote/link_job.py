"""The job that holds a connection to the Mac, so that every process's calls share it."""

import contextlib
import queue
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from ..core.documents import Json
from ..core.jobs.meta import ONCE_SET, Facts
from ..core.jobs.supervisor import RunningJob
from ..tools.ssh import Ssh
from .connection import SshConnection, control_path

_POLL_S = 0.2
_SILENCE_S = 45  # the server speaks every few seconds
_LEAVING_S = 4
_RETRY_S = 15  # between logins that no call is waiting for


@dataclass(frozen=True)
class LinkSpec:
    ssh: Ssh
    python: str | None  # the interpreter to use on the Mac
    session: str | None  # None for the link that all terminals share
    renew_s: float  # how often the session's leases on the Mac are renewed


@dataclass(frozen=True)
class LinkFacts(Facts):
    session: str | None = None
    control_path: str = field(default="", metadata=ONCE_SET)  # ssh's socket for sharing the login


class _LinkServer:
    """Relays messages. An answer is `connecting` (not sent), `progress`, `dropped` or the end."""

    def __init__(self, job: RunningJob, spec: LinkSpec) -> None:
        self._job, self._spec = job, spec
        self._ssh = spec.ssh
        self._lock = threading.Lock()
        self._connection: SshConnection | None = None
        self._attempt: Future[None] | None = None
        self._retry_at = 0.0
        self._waiting: dict[str, queue.SimpleQueue[Json]] = {}

    def send(self, message: Json, env: dict[str, str], is_urgent: bool = True) -> Json:
        with self._lock:
            connection = self._connection if self._connection and self._connection.is_open else None
            if connection:
                self._waiting[message["id"]] = queue.SimpleQueue()
            elif (not self._attempt or self._attempt.done()) and (
                is_urgent or time.monotonic() >= self._retry_at
            ):
                self._retry_at = time.monotonic() + _RETRY_S
                self._attempt = Future()
                threading.Thread(
                    target=self._connect, args=(self._attempt, env), daemon=True
                ).start()
            attempt = self._attempt
        if connection:
            connection.send(message)
            return self.receive(message["id"])
        if is_urgent and attempt and wait([attempt], _POLL_S).done:
            attempt.result()
        return {"connecting": True}

    def receive(self, message_id: str) -> Json:
        if (events := self._waiting.get(message_id)) is None:
            return {"dropped": True}
        try:
            event = events.get(timeout=_POLL_S)
        except queue.Empty:
            return {"progress": None}
        if "progress" not in event:
            self._waiting.pop(message_id, None)
        return event

    def tell(self, message: Json) -> None:
        if connection := self._connection:
            connection.send(message)

    def run(self) -> None:
        """Keep the session's jobs on the Mac alive until this job stops, and then end them."""
        session, renew_at = self._spec.session, 0.0
        while not self._job.scope.is_cancelled():
            time.sleep(_POLL_S)
            if not (connection := self._connection):
                continue
            if time.monotonic() - connection.heard_at > _SILENCE_S:
                connection.close()
            elif session and time.monotonic() >= renew_at:
                renew_at = time.monotonic() + self._spec.renew_s
                connection.send({"id": "", "kind": "renew"})
        if session and (connection := self._connection):
            events = self._waiting["leave"] = queue.SimpleQueue()
            connection.send({"id": "leave", "kind": "leave", "owner": session})
            with contextlib.suppress(queue.Empty):
                events.get(timeout=_LEAVING_S)

    def _connect(self, attempt: "Future[None]", env: dict[str, str]) -> None:
        connection = None
        try:
            self._job.scope.progress(f"Connecting to {self._ssh.host}")
            opened = connection = SshConnection(self._job, self._ssh, env)
            opened.start(self._spec.python, lambda event: self._deliver(opened, event))
        except Exception as error:
            if connection:
                connection.close()
            attempt.set_exception(error)
            return
        with self._lock:
            self._drop()
            self._connection = connection
            attempt.set_result(None)

    def _deliver(self, connection: SshConnection, event: Json | None) -> None:
        with self._lock:
            if event is None and connection is self._connection:
                self._drop()
            elif event and (events := self._waiting.get(event.get("id", ""))):
                events.put(event)

    def _drop(self) -> None:
        if self._connection:
            self._connection.close()
        for events in self._waiting.values():
            events.put({"dropped": True})
        self._connection, self._waiting = None, {}


def run_link(job: RunningJob, spec: LinkSpec) -> dict[str, Any]:
    job.wind_down_s = _LEAVING_S + 1
    server = _LinkServer(job, spec)
    job.on("send", server.send)
    job.on("receive", server.receive)
    job.on("tell", server.tell)
    job.started(LinkFacts(spec.session, str(control_path(job))))
    server.run()
    control_path(job).unlink(missing_ok=True)
    return {}
