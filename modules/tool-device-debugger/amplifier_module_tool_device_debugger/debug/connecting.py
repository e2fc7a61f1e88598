"""Starting lldb-dap, and putting an app under it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass

from ..capture.hold import DebuggerFacts, end_debugger, note_debugger
from ..capture.record import Capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import Job
from ..core.jobs.starting import start_job
from ..core.processes import ProcessId, StopPolicy, end_process
from ..core.redaction import Redactor
from ..targets.abilities.debugging import DebugAttacher
from ..targets.abilities.launching import App, Launcher, SourcePlan
from ..targets.target import Target
from ..targets.tiers import ability_of
from ..tools.lldb_dap import AttachPlan
from ..tools.llvm import require_llvm
from .session import KIND, PREFIX, DebugSession
from .supervising import DebuggerSpec, run_debugger

_ABANDON_S = 20.0


@dataclass(frozen=True)
class DebugOptions:
    control: bool = False
    breakpoints: Sequence[str] = ()


class Connector:
    """Made before anything is built or ended, so that a missing lldb costs nothing."""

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
        """The process stays stopped, unless there are breakpoints to run to."""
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
        """An app that waits for a debugger which never comes would stay frozen."""
        capture.tell("expect_end", reason="the debugger could not take it")
        end_debugger(job, kill=True)
        process: ProcessId | None = capture.process
        if process and self._attacher.target.traits.has_local_pids:
            end_process(process, StopPolicy(grace_s=0, whole_group=False))
        elif process:
            call = self._call.with_scope(self._call.scope.shielded(_ABANDON_S))
            with contextlib.suppress(DebuggerError):
                ability_of(call, capture.target, Launcher).terminate(capture.app, process)
        with contextlib.suppress(DebuggerError):
            capture.job.stop()
