"""The proxy's supervisor: it redacts what mitmproxy reports, and only then stores it.

Each line of the job's log is a JSON object with a request's `id` and some of its fields. Headers
and bodies are in lines of their own, which start with `{"part"`, so that a list can skip them.
"""

import contextlib
import itertools
import json
import subprocess
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.documents import Json
from ...core.errors import DebuggerError
from ...core.jobs import control
from ...core.jobs.meta import Facts, JobMeta
from ...core.jobs.supervisor import RunningJob
from ...core.processes import ProcessId
from ...core.scope import Scope
from ...core.text import one_line, tail
from ..library import LIBRARY_ENV, WRONG_LIBRARY_EXIT, Library
from .redaction import MessageRedactor
from .script import NEEDS, VERSION

SCRIPT = Path(__file__).with_name("script.py")
LIBRARY = Library("mitmproxy", VERSION, "proxy_python", "network checks")
BUNDLE_FILE = "trusted.pem"
FORMAT = 1
_PARTS = ("request_headers", "request_body", "response_headers", "response_body")
_WATCH_S = 0.1
_SYNC_S = 10.0
_REFUSALS_KEPT = 20


@dataclass(frozen=True)
class ProxyPlan:
    runner: list[str]  # an interpreter, or `uv run --script`
    mode: str  # as mitmproxy's --mode takes it
    confdir: str  # where mitmproxy keeps its certificate authority
    trusted: list[str]  # files of further authorities
    stubs: list[Json] = field(default_factory=list)
    replay: list[Json] | None = None
    offline: bool = False
    secrets: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ProxyFacts(Facts):
    format: int = FORMAT
    port: int = 0
    reach: str = ""  # whose requests it can see, as in "requests to https://example.com"
    stubs: Sequence[str] = ()  # a few words on each
    stand_ins: Sequence[str] = ()  # those of "stubs", "replay" and "offline" that are on
    has_requests: bool = False
    stubs_hit: Sequence[int] = ()
    refusals: Sequence[Sequence[Any]] = ()  # the time and the host of each failed TLS handshake
    trouble: str | None = None  # why a request may have gone unrecorded


def run_proxy(job: RunningJob, plan: ProxyPlan) -> dict[str, Any]:
    return _Recorder(job, plan).run()


def wrong_library(output: str | bytes) -> DebuggerError:
    return DebuggerError(
        "missing_tool",
        f"{one_line(tail(output, 1), 300)}; network needs {NEEDS}.",
        "Install them there, or unset proxy_python to let uv do it.",
    )


class _Recorder:
    def __init__(self, job: RunningJob, plan: ProxyPlan) -> None:
        self._job, self._plan = job, plan
        self._facts = ProxyFacts.of(job.meta)
        self._redact = MessageRedactor(plan.secrets)
        self._lock = threading.Condition()
        self._tokens, self._synced = itertools.count(1), 0
        self._said: deque[bytes] = deque(maxlen=15)
        self._is_up = False
        self._is_recording = True
        self._is_abandoned = False
        self._capture: Path | None = None
        self._child = job.spawn(
            [*plan.runner, SCRIPT],
            env=LIBRARY_ENV,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self) -> dict[str, Any]:
        job = self._job
        readers = [
            threading.Thread(target=read, daemon=True) for read in (self._record, self._listen)
        ]
        for reader in readers:
            reader.start()
        job.on("sync", self._sync)
        job.on("follow", self._follow)
        job.on("abandon", self._abandon)
        # Report the start before it listens: a first download may outlast the call, and must go on.
        job.started()
        shown = {**vars(self._plan), "secrets": [], "bundle": str(job.folder / BUNDLE_FILE)}
        self._send(shown)
        while self._child.poll() is None and readers[0].is_alive():
            if job.scope.is_cancelled() or not self._is_needed():
                return {"is_complete": self._sync()["is_complete"] and not job.scope.is_cancelled()}
            time.sleep(_WATCH_S)
        for reader in readers:
            reader.join(1)
        raise self._death()

    def _follow(self, folder: str) -> None:
        self._capture = Path(folder)

    def _abandon(self) -> None:
        """End as soon as mitmproxy is installed, since the launch has given up."""
        self._is_abandoned = True

    def _is_needed(self) -> bool:
        """Whether the capture or its app is still there. After `stop`, requests only pass."""
        if self._capture is None:
            return not (self._is_abandoned and self._is_up)
        meta = JobMeta.load(self._capture)
        if meta is None:
            return self._capture.is_dir()
        if meta.facts.get("status") == "stopped" and self._is_recording:
            self._sync()
            self._is_recording = False
        app = meta.facts.get("process")
        return meta.supervisor.is_alive() or bool(app and ProcessId(**app).is_alive())

    def _sync(self) -> Json:
        """Store all that the proxy has seen up to now."""
        if not self._is_up:
            return {"is_complete": False}
        token = next(self._tokens)
        self._send(token)
        with self._lock:
            for _ in Scope().within(_SYNC_S).polls(0):
                if self._synced >= token or self._child.poll() is not None:
                    break
                self._lock.wait(_WATCH_S)
            if losing := self._job.log.losing:
                self._note(trouble=losing)
            return {"is_complete": self._synced >= token}

    def _send(self, value: Any) -> None:
        assert self._child.stdin
        with contextlib.suppress(OSError):  # `run` reports its death
            self._child.stdin.write(json.dumps(value).encode() + b"\n")
            self._child.stdin.flush()

    def _listen(self) -> None:
        assert self._child.stderr
        for line in self._child.stderr:
            if line.startswith(b'{"trouble"'):
                said = MessageRedactor(self._plan.secrets).text(json.loads(line)["trouble"])
                line = said.encode(errors="replace") + b"\n"
                self._note(trouble=f"mitmproxy reported an error: {one_line(said, 120)}")
            if not self._is_up:  # later output could quote a request
                self._said.append(line)

    def _record(self) -> None:
        assert self._child.stdout
        for line in self._child.stdout:
            if not line.endswith(b"\n"):
                return
            event = json.loads(line)
            if "id" in event:
                if self._is_recording:
                    self._store(event)
            elif "synced" in event:
                with self._lock:
                    self._synced = max(self._synced, event["synced"])
                    self._lock.notify_all()
            elif "refused" in event:
                refusal = [time.time(), one_line(event["refused"], 100)]
                self._note(refusals=[*self._facts.refusals, refusal][-_REFUSALS_KEPT:])
            else:
                self._is_up = True
                self._note(port=event["port"] or -1)  # local mode has none

    def _store(self, event: Json) -> None:
        redact = self._redact
        parts = {name: part for name in _PARTS if (part := event.pop(name, None))}
        for name, part in parts.items():
            if isinstance(part, list):
                parts[name] = redact.headers(part)
            elif "text" in part:
                part["text"] = redact.body(part["text"])
        event |= {name: redact.text(event[name]) for name in ("url", "error") if name in event}
        rows = [event, {"part": event["id"], **parts}] if parts else [event]
        self._job.log.append("".join(json.dumps(row) + "\n" for row in rows).encode())
        if not self._facts.has_requests:
            self._note(has_requests=True)
        if "stub" in event and event["stub"] not in self._facts.stubs_hit:
            self._note(stubs_hit=[*self._facts.stubs_hit, event["stub"]])

    def _note(self, **changes: Any) -> None:
        with self._lock:
            self._facts = replace(self._facts, **changes)
            self._job.publish(self._facts)

    def _death(self) -> DebuggerError:
        code, output = self._child.poll(), b"".join(self._said)
        if self._is_up:
            if meta := self._capture and JobMeta.load(self._capture):
                gap = {"text": "the proxy died, so the app's requests now fail unseen"}
                control.post(meta.socket, {"request": "mark_gap", "arguments": gap})
            return DebuggerError("tool_failed", "The proxy died.", "Launch the app again.")
        if code == WRONG_LIBRARY_EXIT:
            return wrong_library(output)
        if self._plan.mode.startswith("local:"):
            return DebuggerError(
                "tool_failed",
                f"The proxy's local mode could not start: {one_line(tail(output, 2), 200)}",
                "Approve mitmproxy's network extension in System Settings, or use upstream.",
                output=tail(output),
            )
        return DebuggerError(
            "tool_failed",
            f"The proxy could not start: {one_line(tail(output, 2), 300).removesuffix('.')}.",
            f"Its output is in this reply. It needs {NEEDS}. uv downloads them at the first start; "
            "or set proxy_python to an interpreter that has them.",
            output=tail(output),
        )
