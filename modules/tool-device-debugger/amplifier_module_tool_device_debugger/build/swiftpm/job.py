"""Runs `swift build`, `swift test` and the clean inside a job. Nothing here may import pydantic."""

import time
from pathlib import Path
from typing import Any

from ...core.errors import DebuggerError
from ...core.jobs.supervisor import RunningJob
from ...tools.swiftpm.commands import Description, SwiftRefused
from ...tools.swiftpm.log import PackageLog
from ...tools.xcode.build_report import BuildReport, TestTally
from ..freshness import files_under
from ..job import BuildRun, BuildSpec
from .plan import PackagePlan, check_product, describe, only

_PROGRESS_S = 0.25


def run_swift(job: RunningJob, spec: BuildSpec[PackagePlan]) -> dict[str, Any]:
    return _PackageRun(job, spec).run()


class _PackageRun(BuildRun[PackagePlan]):
    _package: Description

    def perform(self) -> BuildReport:
        try:
            return super().perform()
        except SwiftRefused as refusal:
            self.job.log.append(f"{refusal.evidence['output']}\n".encode())
            return refusal.report

    def prepare(self) -> BuildReport | None:
        plan = self.plan
        self.result.build = {"product": plan.product, "configuration": plan.configuration}
        if self.spec.action == "clean":
            return None
        self._package = describe(self.context, plan)
        check_product(self._package, plan.product)
        # Resolving writes Package.resolved, which would pass for an edit made during the build.
        # With build_args it is left to the build, since they may say how to resolve.
        is_unresolved = self._package.has_dependencies and not plan.dependency_record.exists()
        if is_unresolved and not plan.build_args:
            report = self._swift(plan.package.package_argv("resolve"), "Fetching dependencies")
            return None if report.succeeded else report
        return None

    def build(self) -> BuildReport:
        return self._swift(self.plan.package.build_argv(self.plan.product), "Building")

    def clean(self) -> BuildReport:
        return self._swift(self.plan.package.package_argv("clean"), "Cleaning")

    def find_product(self) -> tuple[Path, dict[str, Any]]:
        """Return the executable, or the folder of products if there is not exactly one."""
        plan, executables = self.plan, self._package.executables
        folder = plan.package.products_folder(self.context.scope, self.context.env)
        name = plan.product or only(executables)
        path = folder / name if name and name in executables else folder
        if not path.exists():
            raise DebuggerError(
                "build_failed",
                f"swift build reported success, but there is nothing at {path}.",
                "Check that build_args do not keep it from being linked, then call clean.",
                details=self.job.id,
            )
        return path, {"product": name, "configuration": plan.configuration}

    def test(self) -> BuildReport:
        if not any(target["type"] == "test" for target in self._package.targets):
            self.result.notes.append("Package.swift declares no test target.")
            return BuildReport(succeeded=True, tests=TestTally()).conclude()
        argv = self.plan.package.test_argv(*self.spec.test_args)
        # The runtime must print a crashed test's stack, and not wait at its prompt.
        env = {"SWIFT_BACKTRACE": "interactive=no", "NSUnbufferedIO": "YES"}
        report = self._swift(argv, "Building the tests", env | self.spec.test_env)
        if report.succeeded and not report.tests:
            report.tests = TestTally()
            report.conclude()
        if report.tests and any(test.crashed for test in report.tests.failures):
            self.result.notes.append(
                "A test ended its process, so any after it did not run. skip_testing leaves it out."
            )
        self._find_files(report)
        return report

    def _find_files(self, report: BuildReport) -> None:
        """Give a path to each `File.swift` or `Module/File.swift` that names just one file."""
        failures = report.tests.failures if report.tests else []
        if not (vague := [test for test in failures if test.file and test.file[0] != "/"]):
            return
        sources = [
            (target, Path(file))
            for target in self._package.targets
            for file in files_under(self.plan.folder / target["path"], lambda name: name[0] == ".")
        ]
        for test in vague:
            module, _, name = (test.file or "").rpartition("/")
            found = [(target, file) for target, file in sources if file.name == name]
            if module:
                found = [pair for pair in found if pair[0]["name"].replace("-", "_") == module]
            elif len(found) > 1:
                found = [pair for pair in found if pair[0]["type"] == "test"]
            test.file = only([str(file) for _, file in found]) or test.file

    def _swift(self, argv: list[str], doing: str, env: dict[str, str] | None = None) -> BuildReport:
        log, due = PackageLog(self.plan.folder), 0.0

        def show_progress() -> None:
            nonlocal due
            if (now := time.monotonic()) >= due:
                due = now + _PROGRESS_S
                self.job.scope.progress(log.progress(doing))

        return log.finish(self.stream(argv, self.plan.folder, env or {}, log.feed, show_progress))
