"""The supervisor's side of a build, a test run or a clean."""

import contextlib
import os
import select
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import DebuggerError
from ..core.jobs.supervisor import RunningJob
from ..core.log.lines import LineFeeder
from ..core.processes import ProcessId, StopPolicy, end_process
from ..core.programs import find_program
from ..core.text import counted, tail
from ..tools import cocoapods, xcresult
from ..tools.build_log import BuildLog
from ..tools.build_report import Diagnostic, Report, TestTally
from ..tools.provisioning import has_no_identity
from ..tools.testing_log import plain_name
from ..tools.xcodebuild import Refused, result_args
from . import freshness
from .bundles import app_settings, product_path, read_bundle
from .inputs import changed_files, take_fingerprint, touched_since
from .plan import Plan, Workshop
from .pods import pod_state, remember_pods
from .schemes import choose_scheme

_STOP = StopPolicy(grace_s=5.0)
_PROGRESS_S = 0.25
_READS_AFTER_EXIT = 32  # enough to empty a pipe, and a bound if a leftover child keeps writing
_NO_IDENTITY = "No signing certificate is in the keychain, so xcodebuild was not started"
# With an App Store Connect key, xcodebuild can get a certificate for itself.
_NEEDS_NO_IDENTITY = {"CODE_SIGNING_ALLOWED=NO", "-authenticationKeyPath"}


def work(job: RunningJob) -> dict[str, Any]:
    job.wind_down_s = _STOP.grace_s + 3
    job.started()
    run = _Run(job)
    try:
        report = run.perform()
    except Refused as refusal:
        job.log.append(f"{refusal.evidence['output']}\n".encode())
        report = refusal.report
    return {"report": report.to_json(), **run.outcome}


class _Run:
    def __init__(self, job: RunningJob) -> None:
        self._job = job
        self._plan = Plan.from_json(job.spec["plan"])
        self._shop = Workshop(self._plan.container, job.store, job.scope, {})
        self.outcome: dict[str, Any] = {"notes": []}

    def perform(self) -> Report:
        plan, spec = self._plan, self._job.spec
        with self._shop.holding(plan.derived_data):
            self._shop = shop = replace(self._shop, scope=self._job.scope.within(spec["limit_s"]))
            shop.scope.progress("Preparing")
            may_reuse = spec["action"] == "build" and not spec["force"]
            # The build that this one waited for may have done its work.
            if may_reuse and (last := freshness.assess(shop, plan).standing):
                self.outcome |= {
                    "build": last.build | {"rebuilt": False},
                    "app_path": last.app_path,
                }
                return Report(succeeded=True)
            if spec["action"] != "clean" and (
                failure := self._check_signing() or self._install_pods()
            ):
                return failure
            scheme = choose_scheme(shop, plan.scheme, plan.configuration)
            self.outcome["build"] = {"scheme": scheme, "configuration": plan.configuration}
            if spec["action"] == "build":
                return self._build(scheme)
            freshness.forget_build(shop, plan)
            if spec["action"] == "test":
                return self._test(scheme)
            return self._xcodebuild(plan.selection(scheme).argv("clean"), "Cleaning")

    def _check_signing(self) -> Report | None:
        """Without an identity a device build fails too, but only at its very end."""
        plan = self._plan
        is_for_device = plan.platform != "macOS" and not plan.platform.endswith("Simulator")
        if (
            is_for_device
            and _NEEDS_NO_IDENTITY.isdisjoint(plan.build_args)
            and has_no_identity(self._shop.scope)
        ):
            return Report(succeeded=False, errors=[Diagnostic(_NO_IDENTITY)]).conclude()
        return None

    def _install_pods(self) -> Report | None:
        shop, folder = self._shop, self._plan.container.parent
        with shop.holding(folder / "Pods"):
            state = pod_state(shop)
            if state.reason and not self._plan.install_pods:
                self.outcome["notes"].append(f"pod install was skipped, although {state.reason}.")
                return None
            if state.reason:
                shop.scope.progress(f"Running pod install: {state.reason}")
                output = bytearray()
                argv = cocoapods.install_argv(folder)
                if not find_program(argv[0]):
                    raise DebuggerError(
                        "missing_tool",
                        f"pod is not on PATH, and {state.reason}.",
                        "Install CocoaPods (brew install cocoapods), or pass install_pods=false.",
                    )
                if self._stream(argv, folder, cocoapods.ENV, output.extend):
                    return _pod_failure(tail(bytes(output), 25))
                self.outcome["notes"].append(f"Ran pod install: {state.reason}.")
                state = pod_state(shop)
            remember_pods(shop, state)
        return None

    def _build(self, scheme: str) -> Report:
        shop, plan = self._shop, self._plan
        last = freshness.last_build(shop, plan)
        freshness.forget_build(shop, plan)
        choices = freshness.choices_of(shop, plan, scheme)
        began_ns = time.time_ns()
        before = take_fingerprint(shop, plan, last.fingerprint if last else None)
        report = self._xcodebuild(plan.selection(scheme).argv("build"), "Building")
        if not report.succeeded:
            return report
        shop.scope.progress("Finding the product")
        targets = shop.xcodebuild.settings(plan.selection(scheme))
        app = app_settings(targets, scheme, plan.platform, plan.bundle_id)
        if app is None:
            return report
        path = product_path(app)
        if not path.is_dir():
            raise DebuggerError(
                "build_failed",
                f"xcodebuild reported success, but there is no app at {path}.",
                "Check that the scheme builds its app for running, then build with force=true.",
                details=self._job.id,
            )
        bundle, stamp = read_bundle(path), freshness.product_stamp(path)
        build = {
            "id": stamp[:8],
            "scheme": scheme,
            "configuration": app.values.get("CONFIGURATION", plan.configuration),
            "platform": bundle.platform,
            "bundle_id": bundle.bundle_id,
            "version": bundle.version,
            "built_at": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        }
        edited = changed_files(shop, before, take_fingerprint(shop, plan, before))
        edited = sorted({*edited, *touched_since(shop, before, began_ns)})[:100]
        if edited:
            self.outcome["notes"].append(
                f"{counted(len(edited), 'file')} changed during the build, such as "
                f"{Path(edited[0]).name}, so the next call builds again."
            )
        freshness.remember_build(
            shop, plan, freshness.LastBuild(choices, before, edited, str(path), stamp, build)
        )
        self.outcome |= {"build": build | {"rebuilt": True}, "app_path": str(path)}
        return report

    def _test(self, scheme: str) -> Report:
        spec, bundle = self._job.spec, self._job.folder / "Test.xcresult"
        argv = self._plan.selection(scheme).argv(*result_args(bundle), *spec["filters"], "test")
        env = {f"TEST_RUNNER_{name}": value for name, value in spec["env"].items()}
        report = self._xcodebuild(argv, "Building the tests", env)
        report.tests = report.tests or TestTally()
        recorded = None
        if bundle.exists():
            self.outcome["result_bundle"] = str(bundle)
            with contextlib.suppress(DebuggerError):
                recorded = xcresult.read_bundle(self._job.scope, bundle, {})
        if recorded and recorded.tests and (recorded.tests.ran or not report.tests.failed):
            _prefer_bundle(report, recorded)
        elif not report.errors:
            self.outcome["notes"].append("No result bundle could be read; this is from the log.")
        return report.conclude()

    def _xcodebuild(self, argv: list[str], doing: str, env: dict[str, str] | None = None) -> Report:
        log = BuildLog()
        due = 0.0

        def report_progress() -> None:
            nonlocal due
            if time.monotonic() < due:
                return
            due = time.monotonic() + _PROGRESS_S
            text = f"{doing}: target {log.building}" if log.building else doing
            text = f"Testing: {log.tests.passed_lines} passed" if log.tests.has_begun else text
            self._job.scope.progress(f"Held up: {log.known_wait}" if log.known_wait else text)

        # Unbuffered, so that stdout and stderr interleave by whole lines.
        env = {"NSUnbufferedIO": "YES", **(env or {})}
        return log.finish(self._stream(argv, self._plan.root, env, log.feed, report_progress))

    def _stream(
        self,
        argv: list[str],
        cwd: Path,
        env: dict[str, str],
        read: Callable[[bytes], None],
        tick: Callable[[], None] = lambda: None,
    ) -> int:
        child = self._job.spawn(
            argv, _STOP, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert child.stdout
        process, feeder = ProcessId.of(child.pid), LineFeeder(self._job.log)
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
            end_process(process, _STOP)  # before the DerivedData is let go
            child.stdout.close()
        return child.returncode

    def _check_time(self, program: str) -> None:
        self._shop.scope.check_cancelled()
        if not self._shop.scope.remaining_s:
            raise DebuggerError(
                "timeout",
                f"{program} was ended after {self._job.spec['limit_s']:g} s.",
                "Its last output may say what it waited for. If it needs longer, raise the "
                "build_limit_s setting.",
            )


def _pod_failure(output: str) -> Report:
    complaints = [line[4:] for line in output.split("\n") if line.startswith("[!] ")]
    errors = [Diagnostic(text) for text in complaints or ["pod install failed"]]
    return Report(succeeded=False, cause="pods", errors=errors, output=output)


def _prefer_bundle(report: Report, recorded: Report) -> None:
    """The bundle counts and names tests reliably; the log knows full paths and why one crashed."""
    assert report.tests and recorded.tests
    logged = {plain_name(test.name): test for test in report.tests.failures}
    for test in recorded.tests.failures:
        name = plain_name(test.name)
        if seen := logged.get(name) or logged.get(name.rpartition(".")[2]):
            test.crashed = test.crashed or seen.crashed
            if seen.file and (seen.crashed or not (test.file or "").startswith("/")):
                test.file, test.line = seen.file, seen.line
                test.message = seen.message if seen.crashed else test.message
    has_exited_well = bool(report.succeeded) or report.cause == "no-tests"
    report.succeeded = has_exited_well and (bool(recorded.succeeded) or not recorded.tests.ran)
    report.tests, report.device, report.cause = recorded.tests, recorded.device, None
    if recorded.tests.failed:
        report.output = None
