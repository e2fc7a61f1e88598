"""Starting lldb-dap, and putting a new or a running process under it."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass

import psutil

from ..capture.capture import Capture
from ..capture.hold import DebuggerFacts, end_debugger, note_debugger
from ..capture.lookup import all_captures, require_capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import Job
from ..core.jobs.start import start_job
from ..core.processes import ProcessId, StopPolicy, end_process
from ..core.redaction import Redactor
from ..core.text import one_line
from ..targets.abilities.apps import App, DebugAttacher, Launcher, SourcePlan
from ..targets.choice import find_target
from ..targets.target import HOST_ID, Target
from ..targets.tiers import ability_of
from ..tools.lldb_dap import AttachPlan
from ..tools.llvm import require_llvm
from .session import KIND, PREFIX, DebugSession, live_sessions
from .supervisor import DebuggerSpec, run_debugger

_ABANDON_S = 20.0


@dataclass(frozen=True)
class DebugOptions:
    control: bool = False
    breakpoints: Sequence[str] = ()


class Connector:
    """Puts an app under lldb. Make it before building, so that a missing lldb fails early."""

    def __init__(self, call: Call, target: Target, wanted: DebugOptions) -> None:
        self._call = call
        self._wanted = wanted
        self._attacher = ability_of(call, target, DebugAttacher)
        self._adapter = require_llvm(call.scope, "lldb-dap", call.tool_env)

    def launch(
        self,
        target: Target,
        app: App,
        args: list[str],
        env: dict[str, str],
        start_capture: Callable[[SourcePlan], Capture],
    ) -> Capture:
        """Start the app under the debugger, and let it run."""
        self._attacher.target = target  # it may have been booted since
        plan = self._attacher.prepare_held(app, args, env)
        with self._job(app.name, Redactor(env)) as job:  # first, so that lldb loads meanwhile
            capture = start_capture(plan)
            try:
                connection = self._attacher.take_held(plan, capture.process, capture.facts.terminal)
                self._run(self._connect(job, connection, capture))
            except BaseException:
                self._abandon(job, capture)
                raise
        return capture.synced(self._call.scope)[0]

    def attach(self, name: str, pid: int, capture: Capture | None) -> DebugSession:
        """Attach to a process. It stays stopped, unless there are breakpoints to run to."""
        with self._job(name, capture.redact if capture else Redactor()) as job:
            session = self._connect(job, self._attacher.attach(pid), capture)
            if self._wanted.breakpoints:
                self._run(session)
        return session

    @contextlib.contextmanager
    def _job(self, title: str, redact: Redactor) -> Iterator[Job]:
        call = self._call
        job = start_job(
            call,
            KIND,
            title,
            run_debugger,
            DebuggerSpec(self._adapter, str(call.project.root)),
            prefix=PREFIX,
            facts=DebuggerFacts(self._wanted.control, self._attacher.target.id),
            redact=redact,
        )
        try:
            yield job
        except BaseException:
            job.stop()
            raise

    def _connect(self, job: Job, connection: AttachPlan, capture: Capture | None) -> DebugSession:
        scope = self._call.scope
        scope.progress("Attaching lldb")
        if capture:
            connection = self._attacher.with_app(connection, capture.app)
        job.ask(
            scope,
            "connect",
            **asdict(connection),
            is_local=self._attacher.target.traits.has_local_pids,
            capture=capture.id if capture else None,
        )
        if capture:
            note_debugger(capture.job, job)
        return DebugSession.of(job)

    def _run(self, session: DebugSession) -> None:
        scope = self._call.scope
        for location in self._wanted.breakpoints:
            session.ask(scope, "add_breakpoint", location=location, condition=None, unsafe=False)
        session.ask(scope, "resume", action="continue", thread=None, location=None)

    def _abandon(self, job: Job, capture: Capture) -> None:
        """End an app that lldb could not attach to, which would otherwise stay frozen."""
        capture.tell("expect_end", reason="the debugger could not take it")
        end_debugger(job, kill=True)
        process = capture.process
        if process and self._attacher.target.traits.has_local_pids:
            end_process(process, StopPolicy(grace_s=0, whole_group=False))
        elif process:
            call = self._call.with_scope(self._call.scope.shielded(_ABANDON_S))
            with contextlib.suppress(DebuggerError):
                ability_of(call, capture.target, Launcher).terminate(capture.app, process)
        with contextlib.suppress(DebuggerError):
            capture.job.stop()


def attach_debugger(
    call: Call, wanted: DebugOptions, pid: int | None, capture_id: str | None, named: str | None
) -> DebugSession:
    """Attach to the process given by pid or capture. `named` is the target the call names."""
    capture: Capture | None
    if capture_id:
        capture = require_capture(call, capture_id, named).synced(call.scope)[0]
        if capture.status == "exited" or not capture.process:
            raise DebuggerError(
                "not_ready",
                f"There is no process to attach to: {capture.describe()}.",
                "restart debug=true runs it again under the debugger.",
            )
        pid, target = capture.process.pid, capture.target
    else:
        assert pid
        target = find_target(call, named or HOST_ID)
        capture = _capture_of(call, pid, named and target.id)
        target = capture.target if capture else target
    name = capture.app.name if capture else f"process {pid}"
    if target.traits.has_local_pids:
        name = _local_name(capture.process if capture and capture.process else ProcessId.of(pid))
    for other in live_sessions(call):
        if (other.facts.pid, other.facts.target) == (pid, target.id):
            raise DebuggerError(
                "busy",
                f"{name} is under debugger {other.job.id} already.",
                "Call debug_inspect; debug_step and breakpoint take control=true themselves.",
                job=other.job.id,
            )
    return Connector(call, target, wanted).attach(name, pid, capture)


def _capture_of(call: Call, pid: int, target_id: str | None) -> Capture | None:
    for capture in all_captures(call):
        target = capture.target
        is_on_target = target.id == target_id if target_id else target.traits.has_local_pids
        has_pid = capture.process is not None and capture.process.pid == pid
        if has_pid and is_on_target and capture.meta.state != "ended":
            return capture
    return None


def _local_name(process: ProcessId) -> str:
    if not process.is_alive():
        raise DebuggerError(
            "not_found", f"There is no process {process.pid}.", "status shows each app's pid."
        )
    if process.pid in (os.getpid(), *(parent.pid for parent in psutil.Process().parents())):
        raise DebuggerError(
            "denied",
            f"Process {process.pid} is running this call, so stopping it would stop the caller.",
            "Pass the app's pid.",
        )
    return one_line(psutil.Process(process.pid).name(), 60)
