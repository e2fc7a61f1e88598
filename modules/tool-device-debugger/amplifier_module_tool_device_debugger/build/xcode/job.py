"""Runs xcodebuild and `pod install` inside a job. Nothing here may import pydantic."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import DebuggerError
from ...core.jobs.supervisor import RunningJob
from ...core.programs import find_program
from ...core.text import tail
from ...tools.xcode import cocoapods, xcresult
from ...tools.xcode.build_log import BuildLog
from ...tools.xcode.build_report import BuildReport, Diagnostic, TestTally
from ...tools.xcode.signing import has_no_identity
from ...tools.xcode.test_log import plain_name
from ...tools.xcode.xcodebuild import Refused, result_args
from ..job import BuildRun, BuildSpec
from ..products import app_settings, product_path, read_bundle
from .plan import XcodePlan, choose_scheme, xcodebuild
from .pods import pod_state, remember_pods

_PROGRESS_S = 0.25
_NO_IDENTITY = "No signing certificate is in the keychain, so xcodebuild was not started"
# With an App Store Connect key, xcodebuild can get a certificate for itself.
_NEEDS_NO_IDENTITY = {"CODE_SIGNING_ALLOWED=NO", "-authenticationKeyPath"}


def run_xcode(job: RunningJob, spec: BuildSpec[XcodePlan]) -> dict[str, Any]:
    return _XcodeRun(job, spec).run()


class _XcodeRun(BuildRun[XcodePlan]):
    def perform(self) -> BuildReport:
        try:
            return super().perform()
        except Refused as refusal:
            self.job.log.append(f"{refusal.evidence['output']}\n".encode())
            return refusal.report

    def prepare(self) -> BuildReport | None:
        if self.spec.action != "clean" and (
            failure := self._check_signing() or self._install_pods()
        ):
            return failure
        scheme = choose_scheme(
            self.context, self.plan.scheme, self.plan.configuration, self.plan.output_folder
        )
        self.plan = replace(self.plan, scheme=scheme)
        self.result.build = {"scheme": scheme, "configuration": self.plan.configuration}
        return None

    def build(self) -> BuildReport:
        return self._xcodebuild(["build"], "Building")

    def clean(self) -> BuildReport:
        return self._xcodebuild(["clean"], "Cleaning")

    def find_product(self) -> tuple[Path, dict[str, Any]] | None:
        plan, selection = self.plan, self.plan.selection()
        self.context.scope.progress("Finding the product")
        targets = xcodebuild(self.context).settings(selection)
        app = app_settings(targets, selection.scheme, plan.platform, plan.bundle_id)
        if app is None:
            return None
        path = product_path(app)
        if not path.is_dir():
            raise DebuggerError(
                "build_failed",
                f"xcodebuild reported success, but there is no app at {path}.",
                "Check that the scheme builds its app for running, then build with force=true.",
                details=self.job.id,
            )
        bundle = read_bundle(path)
        return path, {
            "scheme": plan.scheme,
            "configuration": app.values.get("CONFIGURATION", plan.configuration),
            "platform": bundle.platform,
            "bundle_id": bundle.bundle_id,
            "version": bundle.version,
        }

    def test(self) -> BuildReport:
        bundle = self.job.folder / "Test.xcresult"
        words = [*result_args(bundle), *self.spec.test_args, "test"]
        env = {f"TEST_RUNNER_{name}": value for name, value in self.spec.test_env.items()}
        report = self._xcodebuild(words, "Building the tests", env)
        report.tests = report.tests or TestTally()
        recorded = None
        if bundle.exists():
            self.result.result_bundle = str(bundle)
            with contextlib.suppress(DebuggerError):
                recorded = xcresult.read_bundle(self.job.scope, bundle, {})
        if recorded and recorded.tests and (recorded.tests.ran or not report.tests.failed):
            _prefer_bundle(report, recorded)
        elif not report.errors:
            self.result.notes.append("No result bundle could be read; this is from the log.")
        return report.conclude()

    def _check_signing(self) -> BuildReport | None:
        """Fail a device build at once if it cannot be signed. xcodebuild would fail at the end."""
        plan = self.plan
        is_for_device = plan.platform != "macOS" and not plan.platform.endswith("Simulator")
        if (
            is_for_device
            and _NEEDS_NO_IDENTITY.isdisjoint(plan.build_args)
            and has_no_identity(self.context.scope)
        ):
            return BuildReport(succeeded=False, errors=[Diagnostic(_NO_IDENTITY)]).conclude()
        return None

    def _install_pods(self) -> BuildReport | None:
        context, folder = self.context, self.plan.container.parent
        with context.holding(folder / "Pods"):
            state = pod_state(context)
            if state.reason and not self.plan.install_pods:
                self.result.notes.append(f"pod install was skipped, although {state.reason}.")
                return None
            if state.reason:
                context.scope.progress(f"Running pod install: {state.reason}")
                output = bytearray()
                argv = cocoapods.install_argv(folder)
                if not find_program(argv[0]):
                    raise DebuggerError(
                        "missing_tool",
                        f"pod is not on PATH, and {state.reason}.",
                        "Install CocoaPods (brew install cocoapods), or pass install_pods=false.",
                    )
                if self.stream(argv, folder, cocoapods.ENV, output.extend):
                    return _pod_failure(tail(bytes(output), 25))
                self.result.notes.append(f"Ran pod install: {state.reason}.")
                state = pod_state(context)
            remember_pods(context, state)
        return None

    def _xcodebuild(
        self, words: list[str], doing: str, env: dict[str, str] | None = None
    ) -> BuildReport:
        argv, log = self.plan.selection().argv(*words), BuildLog()
        due = 0.0

        def report_progress() -> None:
            nonlocal due
            if time.monotonic() < due:
                return
            due = time.monotonic() + _PROGRESS_S
            text = f"{doing}: target {log.building}" if log.building else doing
            text = f"Testing: {log.tests.passed_lines} passed" if log.tests.has_begun else text
            self.job.scope.progress(f"Held up: {log.known_wait}" if log.known_wait else text)

        # Unbuffered, so that stdout and stderr interleave by whole lines.
        env = {"NSUnbufferedIO": "YES", **(env or {})}
        return log.finish(self.stream(argv, self.plan.root, env, log.feed, report_progress))


def _pod_failure(output: str) -> BuildReport:
    complaints = [line[4:] for line in output.split("\n") if line.startswith("[!] ")]
    errors = [Diagnostic(text) for text in complaints or ["pod install failed"]]
    return BuildReport(succeeded=False, cause="pods", errors=errors, output=output)


def _prefer_bundle(report: BuildReport, recorded: BuildReport) -> None:
    """Take test names and counts from the result bundle, and paths and crashes from the log."""
    assert report.tests and recorded.tests
    logged = {plain_name(test.name): test for test in report.tests.failures}
    for test in recorded.tests.failures:
        name = plain_name(test.name)
        if seen := logged.get(name) or logged.get(name.rpartition(".")[2]):
            test.crashed = test.crashed or seen.crashed
            test.arguments = seen.arguments or test.arguments  # the log has their labels too
            if seen.file and (seen.crashed or not (test.file or "").startswith("/")):
                test.file, test.line = seen.file, seen.line
                test.message = seen.message if seen.crashed else test.message
    recorded.tests.flaky = recorded.tests.flaky or report.tests.flaky
    if report.cause == "interrupted" and not recorded.tests.failed:
        report.tests, report.device = recorded.tests, recorded.device
        return
    has_exited_well = bool(report.succeeded) or report.cause == "no-tests"
    report.succeeded = has_exited_well and (bool(recorded.succeeded) or not recorded.tests.ran)
    report.tests, report.device, report.cause = recorded.tests, recorded.device, None
    if recorded.tests.failed:
        report.output = None
