"""A job as seen from outside its supervisor, by any process."""

import contextlib
import shutil
import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import DebuggerError
from ..log.format import TEXT_FILE, Kind
from ..log.reader import LogReader
from ..log.writer import LogWriter
from ..processes import ProcessId, end_family, end_leftovers, end_process
from ..scope import Scope
from ..store import Store
from . import control, roster
from .meta import JOB_VARIABLE, RESERVE_FILE, Child, JobMeta

AREA = "jobs"
STOP_S = 30.0
_TIDY_EVERY = 10
_KILLED = "the supervisor was killed; later output was not recorded"


@dataclass(frozen=True)
class Job:
    store: Store
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def log_path(self) -> Path:
        return self.folder / TEXT_FILE

    def log(self, scope: Scope | None = None) -> LogReader:
        return LogReader(self.folder, scope)

    def meta(self) -> JobMeta:
        """Read the job's current record. If its supervisor was killed, clean up first."""
        meta = self._load()
        if meta.state == "ended" or meta.supervisor.is_alive():
            return meta
        with self._cleaning_up():
            meta = self._load()
            if meta.state != "ended":
                self._end_recorded_children(meta)
                self._record_as_lost(meta)
        return meta

    def clean_up(self, children: list[Child]) -> None:
        """End the children of a supervisor that has just died, and record the job as lost."""
        with contextlib.ExitStack() as stack:
            meta = None
            # The children must be ended even if the store cannot be read.
            with contextlib.suppress(OSError, DebuggerError):
                if self.folder.is_dir():
                    stack.enter_context(self._cleaning_up())
                    meta = self._load()
            for child in children:
                # If a call cleaned up first, a live child has been signalled and is finishing.
                was_told = meta and meta.state == "ended" and child in meta.children
                if not (was_told and child.process.is_alive()):
                    end_family(child.process, child.stop)
            if meta and meta.state != "ended":
                self._record_as_lost(meta)

    def ask(self, scope: Scope, request: str, /, **arguments: Any) -> dict[str, Any]:
        """Have the supervisor run a handler. Raises `NoAnswer` if it is gone."""
        return self.ask_at(self._load().socket, scope, request, **arguments)

    def ask_at(
        self, socket: str, scope: Scope, request: str, /, **arguments: Any
    ) -> dict[str, Any]:
        """Do as `ask` does, for a caller that already knows the socket."""
        message = {"request": request, "arguments": arguments}
        return control.ask(socket, message, scope, f"waiting for job {self.id}")

    def wait(self, scope: Scope) -> JobMeta:
        """Wait for the end or the deadline, whichever is first, relaying progress."""
        for _ in scope.polls():
            meta = self.meta()
            if meta.state == "ended":
                break
            if meta.progress:
                scope.progress(meta.progress)
        return meta

    def stop(self, within_s: float = STOP_S) -> JobMeta:
        """End the job and wait for it. Cancellation does not interrupt this."""
        self.meta().supervisor.send(signal.SIGTERM)
        if (meta := self.wait(Scope().within(within_s))).state != "ended":
            meta.supervisor.send(signal.SIGKILL)
            meta = self.wait(Scope().within(2.0))
        return meta

    def discard(self) -> None:
        """Delete a job that has ended, and whose id nobody was given."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _load(self) -> JobMeta:
        if meta := JobMeta.load(self.folder):
            return meta
        raise DebuggerError(
            "not_found",
            f"The record of {self.id} is missing or damaged.",
            f"details id={self.id} still reads its log.",
        )

    def _cleaning_up(self) -> contextlib.AbstractContextManager[None]:
        return self.store.lock(f"job {self.id}", Scope().within(STOP_S), "cleaning up this job")

    def _end_recorded_children(self, meta: JobMeta) -> None:
        for child in meta.children:
            if child.process.is_alive():
                end_process(child.process, child.stop)
            elif child.stop.whole_group:
                end_leftovers(child.process, child.stop, JOB_VARIABLE, self.id)

    def _record_as_lost(self, meta: JobMeta) -> None:
        meta.state, meta.ended, meta.end_reason = "ended", time.time(), "supervisor_lost"
        with contextlib.suppress(OSError):
            socket = Path(meta.socket)
            for each in (socket, *socket.parent.glob(f"{socket.name}.*")):  # its children's too
                each.unlink(missing_ok=True)
            (self.folder / RESERVE_FILE).unlink(missing_ok=True)
            with self.log() as log:  # an earlier attempt may have got this far
                is_marked = any(line.text.endswith(_KILLED) for line in log.last(1))
            with contextlib.closing(LogWriter(self.folder)) as writer:
                if not is_marked:
                    writer.adopt_unindexed_text()
                    writer.mark(_KILLED, Kind.GAP)
            if not writer.losing:  # otherwise a later call marks the gap, once there is room
                meta.save(self.folder)


def find_job(store: Store, job_id: str) -> Job:
    folder = store.entry(AREA, job_id)
    if not folder.is_dir():
        raise DebuggerError(
            "not_found", f"There is no capture or job {job_id}.", "status lists the current ones."
        )
    return Job(store, folder)


def list_jobs(store: Store, prefix: str = "") -> list[tuple[Job, JobMeta]]:
    """Every live job and the latest that have ended, each with its state, newest first."""
    return [(job, meta) for _, job, meta in _on_roster(store, prefix)]


def enrol(job: Job) -> None:
    """Add a new job to the roster, and occasionally drop old ones from it."""
    if roster.enrol(job.store, job.id).serial % _TIDY_EVERY == 0:
        for old in roster.superseded((entry, meta) for entry, _, meta in _on_roster(job.store)):
            old.remove(job.store)


def is_owned(job_owner: str, owner: str) -> bool:
    """Whether a job is this owner's, or one of their delegates'."""
    return f"{job_owner}/".startswith(f"{owner}/")


def end_owned_jobs(store: Store, owner: str, holder: ProcessId) -> None:
    """End a session's jobs now, without waiting for their leases to expire."""
    jobs = [
        (job, meta)
        for job, meta in list_jobs(store)
        if meta.state != "ended" and is_owned(meta.owner, owner)
        if meta.lease.holder is None or meta.lease.holder.pid == holder.pid
    ]
    for _, meta in jobs:  # all at once, so that their grace periods overlap
        meta.supervisor.send(signal.SIGTERM)
    for job, _ in jobs:
        job.stop()


def result_of(job: Job, meta: JobMeta) -> dict[str, Any]:
    """Return an ended job's result. Raises its error, or the reason why it never finished."""
    if meta.result is not None:
        return meta.result
    if meta.error:
        raise DebuggerError.from_json(meta.error)
    raise DebuggerError(
        "tool_failed" if meta.end_reason == "supervisor_lost" else "cancelled",
        f"Job {job.id} ({meta.title}) ended early: {(meta.end_reason or '').replace('_', ' ')}.",
        "Start it again.",
        details=job.id,
    )


def _on_roster(store: Store, prefix: str = "") -> Iterator[tuple[roster.RosterEntry, Job, JobMeta]]:
    for entry in roster.entries(store):
        if not entry.job_id.startswith(prefix):
            continue
        job = Job(store, store.root / AREA / entry.job_id)
        try:
            yield entry, job, job.meta()
        except DebuggerError:
            if not job.folder.is_dir():
                entry.remove(store)
