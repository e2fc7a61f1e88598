"""Runs a build, a test run or a clean inside a job. Nothing here may import pydantic."""

import os
import select
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from ..core.errors import DebuggerError
from ..core.jobs.supervisor import RunningJob
from ..core.log.writer import LineFeeder
from ..core.processes import ProcessId, StopPolicy, end_process
from ..core.text import counted
from ..tools.xcode.build_report import BuildReport
from . import freshness
from .plan import BuildContext, Plan

Action = Literal["build", "test", "clean"]
PlanT = TypeVar("PlanT", bound=Plan)
_STOP = StopPolicy(grace_s=5.0)
_READS_AFTER_EXIT = 32  # enough to empty a pipe, and a bound if a leftover child keeps writing


@dataclass(frozen=True)
class BuildSpec(Generic[PlanT]):
    action: Action
    plan: PlanT
    limit_s: float
    force: bool = False
    test_args: list[str] = field(default_factory=list)
    test_env: dict[str, str] = field(default_factory=dict)


@dataclass
class BuildResult:
    """A finished job's result. The field names are a stored format."""

    report: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    build: dict[str, Any] = field(default_factory=dict)
    app_path: str | None = None
    result_bundle: str | None = None


class BuildRun(ABC, Generic[PlanT]):
    """One job's work. It locks, tracks changes and keeps time; a subclass runs the commands."""

    def __init__(self, job: RunningJob, spec: BuildSpec[PlanT]) -> None:
        self.job, self.spec, self.plan = job, spec, spec.plan
        self.context = BuildContext(spec.plan.container, job.store, job.scope, {})
        self.result = BuildResult()

    @abstractmethod
    def prepare(self) -> BuildReport | None:
        """Do what must come first, such as installing dependencies. Returns a failure, if any."""

    @abstractmethod
    def build(self) -> BuildReport: ...

    @abstractmethod
    def find_product(self) -> tuple[Path, dict[str, Any]] | None:
        """Return the app that was just built and the facts that describe it, if there is one."""

    @abstractmethod
    def test(self) -> BuildReport: ...

    @abstractmethod
    def clean(self) -> BuildReport: ...

    def run(self) -> dict[str, Any]:
        self.job.wind_down_s = _STOP.grace_s + 3
        self.job.started()
        self.result.report = self.perform().to_json()
        return {key: value for key, value in asdict(self.result).items() if value or key == "notes"}

    def perform(self) -> BuildReport:
        spec = self.spec
        with self.context.holding(self.plan.output_folder):
            self.context = replace(self.context, scope=self.job.scope.within(spec.limit_s))
            self.context.scope.progress("Preparing")
            may_reuse = spec.action == "build" and not spec.force
            # Another build may have done the work while this one waited for the lock.
            if may_reuse and (last := freshness.assess(self.context, self.plan).reusable):
                self.result = BuildResult(
                    build=last.build | {"rebuilt": False}, app_path=last.app_path
                )
                return BuildReport(succeeded=True)
            if failure := self.prepare():
                return failure
            if spec.action == "build":
                return self._build_and_record()
            freshness.forget_build(self.context, self.plan)
            return self.test() if spec.action == "test" else self.clean()

    def _build_and_record(self) -> BuildReport:
        context, plan = self.context, self.plan
        last = freshness.last_build(context, plan)
        freshness.forget_build(context, plan)
        choices, began_ns = plan.choices(context), time.time_ns()
        before = freshness.take_fingerprint(context, plan, last.fingerprint if last else None)
        report = self.build()
        if not report.succeeded or not (product := self.find_product()):
            return report
        path, facts = product
        stamp = freshness.product_stamp(path, *plan.loaded_by(path))
        build = {"id": stamp[:8], **facts, "built_at": time.strftime("%Y-%m-%dT%H:%M:%S%z")}
        after = freshness.take_fingerprint(context, plan, before)
        edited = freshness.changed_files(context, plan, before, after)
        edited = sorted({*edited, *freshness.touched_since(context, plan, before, began_ns)})[:100]
        if edited:
            self.result.notes.append(
                f"{counted(len(edited), 'file')} changed during the build, such as "
                f"{Path(edited[0]).name}, so the next call builds again."
            )
        finished = freshness.LastBuild(choices, before, edited, str(path), stamp, build)
        freshness.remember_build(context, plan, finished)
        self.result.build, self.result.app_path = build | {"rebuilt": True}, str(path)
        return report

    def stream(
        self,
        argv: list[str],
        cwd: Path,
        env: dict[str, str],
        read: Callable[[bytes], None],
        tick: Callable[[], None] = lambda: None,
    ) -> int:
        """Run a program, passing its output to the log and to `read`. Returns its exit code."""
        child = self.job.spawn(
            argv, _STOP, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert child.stdout
        process, feeder = ProcessId.of(child.pid), LineFeeder(self.job.log)
        reads_left = _READS_AFTER_EXIT
        try:
            while reads_left:
                self._check_time(argv[0])
                has_ended = child.poll() is not None
                reads_left -= has_ended
                is_readable = select.select([child.stdout], [], [], 0 if has_ended else 0.05)[0]
                if data := os.read(child.stdout.fileno(), 2**16) if is_readable else b"":
                    feeder.feed(data)
                    read(data)
                elif has_ended:
                    break
                elif is_readable:  # it has closed its output
                    time.sleep(0.005)
                feeder.close_line(if_silent_for_s=2.0)
                tick()
        finally:
            feeder.close_line()
            end_process(process, _STOP)  # before the output folder is unlocked
            child.stdout.close()
        return child.returncode

    def _check_time(self, program: str) -> None:
        self.context.scope.check_cancelled()
        if not self.context.scope.remaining_s:
            raise DebuggerError(
                "timeout",
                f"{program} was ended after {self.spec.limit_s:g} s.",
                "Its last output may say what it waited for. If it needs longer, raise the "
                "build_limit_s setting.",
            )
