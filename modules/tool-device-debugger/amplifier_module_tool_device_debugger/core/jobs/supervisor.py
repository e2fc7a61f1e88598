"""The process behind a job. It stays small: nothing here may import pydantic."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from ..documents import Json
from ..errors import DebuggerError, as_debugger_error
from ..log.writer import LogWriter
from ..processes import ProcessId, StopPolicy, end_process
from ..programs import Argv, spawn
from ..scope import Scope
from ..store import Store
from ..watchdog import JobWatchdog
from .control import serve
from .meta import FILE, RESERVE_FILE, Child, EndReason, Facts, JobMeta, LeaseWatch

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_WATCH_S = 0.2
_ANSWER_S = 1.0


class RunningJob:
    """What a job's `work(job, spec)` function is given. What it returns is the job's result.

    `scope` is cancelled when the job is stopped or its lease lapses. The work then has
    `wind_down_s` to return, after which its recorded children are ended and the process exits.
    """

    def __init__(self, folder: Path, meta: JobMeta, limit: int) -> None:
        self.id = folder.name
        self.folder = folder
        self.store = Store(folder.parent.parent)
        self.log = LogWriter(folder, limit)
        self.wind_down_s = 1.0
        self.meta = meta
        self._lock = threading.RLock()
        self._watchdog = JobWatchdog(folder)
        self._stop_reason: EndReason | None = None
        self._handlers: dict[str, Callable[..., Json | None]] = {}
        self._answering = 0
        self._saved = self._stamp()  # None: what is on disk is out of date
        self.scope = Scope(is_cancelled=self._is_stopping, progress=self._report_progress)

    def on(self, request: str, handler: Callable[..., Json | None]) -> None:
        """Answer `Job.ask(request, **arguments)`. Handlers run on threads of their own."""
        self._handlers[request] = handler

    def started(self, facts: Facts | None = None) -> None:
        """Let `start_job` return. An error before this point is raised in its caller."""
        with self._lock:
            self.meta.state = "running"
            self.meta.facts.update(facts.to_json() if facts else {})
            self._write()  # if the caller cannot be told, the job must not go on

    def publish(self, facts: Facts) -> None:
        """Write these facts to meta.json, beside any others that it holds."""
        with self._lock:
            self.meta.facts.update(facts.to_json())
            self._save()

    def spawn(
        self,
        argv: Argv,
        stop: StopPolicy | None = None,
        *,
        env: Mapping[str, str] | None = None,
        preexec_fn: Callable[[], None] | None = None,
        **popen: Any,
    ) -> "subprocess.Popen[bytes]":
        """Start a child that is recorded on disk and ends with the job."""
        with self._lock:
            self.scope.check_cancelled()
            enlist = self._watchdog.enlisting(stop or StopPolicy(), preexec_fn)
            child = spawn(argv, env=env, preexec_fn=enlist, **popen)
            self.adopt(ProcessId.of(child.pid), stop)
        return child

    def adopt(self, process: ProcessId, stop: StopPolicy | None = None) -> None:
        """Record a process that must end with the job."""
        adopted = Child(process, stop or StopPolicy())
        with self._lock:
            self._watchdog.add(adopted)
            alive = [child for child in self.meta.children if child.process.is_alive()]
            self.meta.children = [*alive, adopted]
            self._save()

    def end_child(self, pid: int) -> None:
        """End a child now, and whatever it has left behind, however long ago it died."""
        self._watchdog.end(pid)

    def stop(self, reason: EndReason = "stopped") -> None:
        self._stop_reason = self._stop_reason or reason

    def _is_stopping(self) -> bool:
        return self._stop_reason is not None

    def _report_progress(self, text: str) -> None:
        with self._lock:
            if text != self.meta.progress:
                self.meta.progress = text
                self._save()

    def _save(self) -> None:
        # A full disk must not take the app down with it.
        with contextlib.suppress(OSError):
            self._write()

    def _write(self) -> None:
        self._saved = None
        self.meta.save(self.folder)
        self._saved = self._stamp()

    def _stamp(self) -> tuple[int, int, int] | None:
        with contextlib.suppress(OSError):
            status = (self.folder / FILE).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None

    def _repair_record(self) -> None:
        """Rewrite meta.json after a full disk or damage. Without it, no call can find this job."""
        with self._lock:
            if self._saved is None or self._saved != self._stamp():
                self._save()

    def _answer(self, message: Json) -> Json:
        handler = self._handlers.get(message["request"])
        if handler is None:
            raise DebuggerError(
                "unsupported",
                f"Job {self.id} ({self.meta.kind}) cannot do that.",
                "Check the id against status.",
            )
        with self._lock:
            self._answering += 1
        try:
            return handler(**message["arguments"]) or {}
        finally:
            with self._lock:
                self._answering -= 1

    def _work(self, order: bytes) -> None:
        try:
            if self._is_stopping():
                return
            work, spec = pickle.loads(order)  # from our parent, through a pipe
            self.meta.result = work(self, spec)
        except Exception as error:
            failure = as_debugger_error(error)
            if failure.code == "internal":
                self.log.append(traceback.format_exc().encode())
                failure.with_evidence(details=self.id)
            self.meta.error = failure.to_json()

    def _supervise(self, order: bytes) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self.stop())
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        serve(Path(self.meta.socket), self._answer)
        worker = threading.Thread(target=self._work, args=(order,), daemon=True)
        worker.start()
        lease = LeaseWatch(self.meta.lease, self.store.root)
        while worker.is_alive() and not self._is_stopping():
            worker.join(_WATCH_S)
            if lease.has_lapsed() or not self.folder.is_dir():
                self.stop("lease_lapsed")
            self._repair_record()
            with self._lock:
                self._watchdog.review()
        worker.join(self.wind_down_s)
        self.stop("finished")
        self._wind_up()

    def _wind_up(self) -> None:
        with self._lock:
            children = list(self.meta.children)
        enders = [
            threading.Thread(target=end_process, args=(child.process, child.stop))
            for child in children
        ]
        for ender in enders:
            ender.start()
        for ender in enders:
            ender.join()
        (self.folder / RESERVE_FILE).unlink(missing_ok=True)
        self.log.finish()
        Path(self.meta.socket).unlink(missing_ok=True)
        with self._lock:
            self.meta.state, self.meta.ended = "ended", time.time()
            self.meta.end_reason = self._stop_reason
            self._save()
            self._watchdog.dismiss()
        # Give the request that ended the work time to get its answer.
        if self._answering:
            for _ in Scope().within(_ANSWER_S).polls():
                if not self._answering:
                    break
        time.sleep(0.01)


def main() -> NoReturn:
    """Run a job. Its work comes on stdin, which keeps secrets out of `ps` and meta.json."""
    folder = Path(sys.argv[-1])
    order = sys.stdin.buffer.read()
    meta = JobMeta.load(folder)
    if meta and order:
        RunningJob(folder, meta, limit=int(sys.argv[-2]))._supervise(order)
    os._exit(0)
