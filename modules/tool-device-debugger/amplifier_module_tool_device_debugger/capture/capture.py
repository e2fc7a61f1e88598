"""A capture as callers see it: its log, its app's state, and what is stored about a crash."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..core.call import Call
from ..core.files import read_record, write_record
from ..core.jobs.control import NoAnswer
from ..core.jobs.job import Job
from ..core.jobs.meta import ONCE_SET, JobMeta, known_fields
from ..core.processes import ProcessId
from ..core.redaction import Redactor
from ..core.scope import Scope
from ..targets.target import App, Target
from .hold import Hold, debugger_of, hold_by
from .state import CaptureState, ExitStatus, Status

if TYPE_CHECKING:
    from ..targets.abilities.apps import SourcePlan

_FINDING_VERSION = 1
PREFIX = "c"
_MUTED_FILE = "muted"
_ANSWER_S = 20.0


@dataclass(frozen=True, kw_only=True)
class CaptureFacts(CaptureState):
    """Everything stored about a capture: what its caller asked for, and its current state."""

    app: App
    target: Target
    goal: str | None
    push: str
    match: str | None
    notes: Sequence[str] = ()
    instance: str = field(default="", metadata=ONCE_SET)  # the setting, when it was launched

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        app = App(**known_fields(App, data["app"]))
        target = Target(**known_fields(Target, data["target"]))
        return super().from_json(data | {"app": app, "target": target})


@dataclass(frozen=True)
class Capture:
    job: Job
    meta: JobMeta

    @property
    def id(self) -> str:
        return self.job.id

    @functools.cached_property
    def facts(self) -> CaptureFacts:
        return CaptureFacts.of(self.meta)

    @property
    def app(self) -> App:
        return self.facts.app

    @property
    def target(self) -> Target:
        return self.facts.target

    @property
    def process(self) -> ProcessId | None:
        return self.facts.process

    @property
    def status(self) -> Status:
        status = self.facts.status
        if self.meta.state != "ended" or status not in ("starting", "running"):
            return status
        return "stopped" if (status, self.meta.end_reason) == ("starting", "stopped") else "lost"

    @property
    def ending(self) -> ExitStatus | None:
        return self.facts.ending

    @functools.cached_property
    def hold(self) -> Hold | None:
        """How a debugger has the app stopped, if it has. The first answer is cached."""
        return None if self.ending else hold_by(debugger_of(self.job))

    @property
    def is_going(self) -> bool:
        """Whether more lines can come."""
        return self.status == "running" and not self.hold

    @property
    def shown_state(self) -> str:
        return "held" if self.hold else self.status

    @property
    def degraded(self) -> str | None:
        """Why some of the app's output cannot be seen now, if so."""
        return self.facts.degraded

    @property
    def notes(self) -> list[str]:
        """Remarks from the launch on what it did, or skipped, without being asked."""
        return list(self.facts.notes)

    @property
    def is_out_of_sight(self) -> bool:
        """Whether the capture is running but cannot probe its app, as on an unplugged phone."""
        return self.status == "running" and self.facts.is_out_of_sight

    @property
    def redact(self) -> Redactor:
        return Redactor.load(self.job.folder)

    @property
    def is_muted(self) -> bool:
        return (self.job.folder / _MUTED_FILE).exists()

    def mute(self) -> None:
        """Stop pushing this capture's lines. Recording goes on."""
        (self.job.folder / _MUTED_FILE).touch()

    def describe(self) -> str:
        """Describe the state in a clause, such as "server crashed (SIGSEGV)"."""
        if ending := self.ending:
            crash = load_finding(self.job.folder, ending.time).get("brief") or {}
            return f"{self.app.name} {crash.get('reason') or ending.describe()}"
        if self.hold:
            return f"{self.app.name} {self.hold.description}"
        if self.is_out_of_sight:
            return f"{self.app.name} was running when last seen"
        return {
            "starting": f"{self.app.name} is starting",
            "running": f"{self.app.name} is running",
            "stopped": f"the capture of {self.app.name} was stopped",
            "lost": f"the capture of {self.app.name} ended unexpectedly",
        }[self.status]

    def earlier_runs(self) -> list[Self]:
        """Return the capture as it stood when each earlier process of the app ended."""
        exited = replace(self.facts, status="exited", earlier=())
        runs = (replace(exited, **vars(run)) for run in self.facts.earlier)
        return [replace(self, meta=replace(self.meta, facts=run.to_json())) for run in runs]

    @contextlib.contextmanager
    def following(self, seconds: float) -> Iterator[None]:
        """Keep capturing if the app is restarted inside this block, as UI test runners do."""
        if self.app.bundle_id:
            self.tell("expect_relaunch", seconds=seconds)
        try:
            yield
        finally:
            if self.app.bundle_id:
                self.tell("expect_relaunch", seconds=0)

    def refreshed(self) -> Self:
        return replace(self, meta=self.job.meta())

    def synced(self, scope: Scope, finish_lines: bool = False) -> tuple[Self, int]:
        """Wait until the app's output so far is on disk. Returns the capture and its cursor.

        `finish_lines` is for the edge of a window, which a half-written line must not straddle.
        """
        scope = scope.renewed(_ANSWER_S)
        if self.meta.state == "running":
            try:
                answer = self.job.ask_at(self.meta.socket, scope, "sync", finish_lines=finish_lines)
            except NoAnswer:
                self.job.wait(scope)
            else:
                meta = replace(self.meta, facts=self.meta.facts | answer["facts"])
                return replace(self, meta=meta), answer["count"]
        current = self.refreshed()
        with self.job.log() as log:
            return current, log.count

    def tell(self, request: str, **arguments: object) -> dict[str, Any]:
        """Ask something of the supervisor, if it is still there. Cancellation does not stop it."""
        if self.meta.state == "starting" and self.job.meta().state == "starting":
            return {}  # it takes no requests yet
        with contextlib.suppress(NoAnswer):
            return self.job.ask(Scope().within(_ANSWER_S), request, **arguments)
        return {}


def start_capture(
    call: Call,
    target: Target,
    app: App,
    plan: "SourcePlan",
    *,
    redact: Redactor,
    goal: str | None,
    push: str,
    match: str | None,
    notes: Sequence[str] = (),
) -> Capture:
    from ..core.jobs.start import start_job
    from .supervisor import CaptureSpec, run_capture

    job = start_job(
        call,
        "capture",
        app.name,
        run_capture,
        CaptureSpec(plan.source, plan.spec, call.settings.quiet_s),
        prefix=PREFIX,
        facts=CaptureFacts(
            app=app,
            target=target,
            goal=goal,
            push=push,
            match=match,
            notes=notes,
            instance=call.settings.instance,
        ),
        redact=redact,
    )
    return Capture(job, job.meta())


def load_finding(folder: Path, ended_at: float) -> dict[str, Any]:
    return read_record(_finding_file(folder, ended_at), _FINDING_VERSION) or {}


def save_finding(folder: Path, ended_at: float, summary: Any, is_final: bool) -> None:
    """Store the crash summary of one exit, so that it is worked out only once."""
    with contextlib.suppress(OSError):  # a full disk must not hide a crash
        record = {"brief": summary, "is_final": is_final}
        write_record(_finding_file(folder, ended_at), _FINDING_VERSION, record)


def _finding_file(folder: Path, ended_at: float) -> Path:
    return folder / f"crash-{ended_at * 1000:.0f}.json"
