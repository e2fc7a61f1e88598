"""Starting a job's supervisor."""

import contextlib
import pickle
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ..call import Call
from ..log.writer import LogWriter
from ..processes import ProcessId
from ..programs import feed, reap_in_background, spawn
from ..redaction import Redactor
from ..scope import timed_out
from ..watchdog import main_argv
from . import supervisor
from .job import AREA, Job, enrol, result_of
from .meta import JOB_VARIABLE, RESERVE_BYTES, RESERVE_FILE, Facts, JobMeta, Lease

PACKAGE = __name__.partition(".")[0]
Spec = TypeVar("Spec")


def start_job(
    call: Call,
    kind: str,
    title: str,
    work: Callable[[supervisor.RunningJob, Spec], dict[str, Any]],
    spec: Spec,
    *,
    prefix: str = "j",
    lease: Lease | None = None,
    facts: Facts | None = None,
    redact: Redactor | None = None,
) -> Job:
    """Run `work(job, spec)` in a supervisor of its own.

    Returns once the work has called `job.started()`, or has ended. `spec` is not stored; `facts`
    are. `redact` is applied wherever the job's log is shown. The supervisor imports the modules
    that define `work` and `spec`, so they must not import pydantic, which is slow to load.
    """
    order = pickle.dumps((work, spec))
    folder = call.store.new_entry(AREA, prefix)
    job = Job(call.store, folder)
    try:
        (folder / RESERVE_FILE).write_bytes(bytes(RESERVE_BYTES))
        LogWriter(folder).close()
        if redact:
            redact.save(folder)
    except OSError:
        job.discard()
        raise
    socket = call.store.socket_path(folder.name)
    with (folder / "supervisor.err").open("wb") as errors, _stop_signals_held():
        child = spawn(
            main_argv(supervisor.main, str(int(call.settings.log_limit_mb * 2**20)), folder),
            env=call.tool_env | {JOB_VARIABLE: job.id},
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=errors,
            stderr=errors,
        )
    assert child.stdin
    process = ProcessId.of(child.pid)
    reap_in_background(child)
    with child.stdin:  # if this closes with nothing sent, the supervisor exits
        JobMeta(
            kind=kind,
            title=title,
            owner=call.owner,
            project=str(call.project.root),
            created=time.time(),
            lease=lease or call.lease,
            supervisor=process,
            socket=str(socket),
            facts=facts.to_json() if facts else {},
        ).save(folder)
        enrol(job)
        feed(child.stdin, order)
    try:
        _await_start(call, job, title)
    except BaseException:
        job.stop()
        raise
    return job


@contextlib.contextmanager
def _stop_signals_held() -> Iterator[None]:
    """Block stop signals. A child inherits this, so an early stop waits for its handlers."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, supervisor.STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _await_start(call: Call, job: Job, title: str) -> None:
    for _ in call.scope.polls(0.01):
        meta = job.meta()
        if meta.state == "running":
            return
        if meta.state == "ended":
            if meta.error or meta.end_reason != "finished":
                result_of(job, meta)
            return
        if meta.progress:
            call.scope.progress(meta.progress)
    raise timed_out(f"starting {title}").with_evidence(details=job.id)
