"""Which WebDriverAgent runner to start, with what command, and why one did not come up."""

import re
from dataclasses import replace
from pathlib import Path

from ...build.plan import DERIVED_DATA_AREA
from ...build.products import platform_of
from ...build.report import remedy_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.jobs.job import Job
from ...core.jobs.meta import JobMeta
from ...core.store import short_hash
from ...core.text import one_line
from ...targets.abilities.apps import Installer
from ...targets.abilities.screen import RunnerHost
from ...targets.runner_spec import RunnerCommand, RunnerSpec, WorkerRun
from ...targets.target import Target
from ...targets.tiers import ability_of
from ...targets.wda import last_output
from ...tools.phone import PhoneFault, cause_in
from ...tools.wda.client import USUAL_PORT
from ...tools.wda.port_forward import LOOPBACK, free_port
from ...tools.xcode.build_log import BuildLog
from ...tools.xcode.xcodebuild import Selection, require_xcodebuild
from ..models import StartWda

_PROJECT = "WebDriverAgent.xcodeproj"
_SUFFIX = ".xctrunner"
_APPIUM_COPY = ".appium/node_modules/appium-xcuitest-driver/node_modules/appium-webdriveragent"
_GET_IT = "Clone github.com/appium/WebDriverAgent and pass its folder as path, or set wda_project."
_READ_LINES = 5000
_WAITS_FOR_UNLOCK = re.compile(r"Unlock .{1,100} to Continue|device is locked", re.IGNORECASE)


def plan_runner(call: Call, request: StartWda, host: RunnerHost) -> RunnerSpec:
    """Choose a runner: the one that the call names, else the settings', else one that is found."""
    settings = call.settings
    if url := request.wda_url or (None if request.names_a_runner else settings.wda_url):
        return RunnerSpec(url=url)
    spec = RunnerSpec(forwarded_udid=host.target.id if host.is_forwarded else None)
    if not (request.force or request.names_a_runner) and host.listens_on(USUAL_PORT):
        return replace(spec, port=USUAL_PORT)
    port = host.free_port()
    # The runner has no password, so USE_IP keeps it off the network. Its video stream ignores
    # USE_IP and cannot be turned off, but does not start if its port is taken.
    video_port = host.taken_port or free_port(port)
    held_port = None if host.taken_port else video_port
    env = {"USE_PORT": str(port), "USE_IP": LOOPBACK, "MJPEG_SERVER_PORT": str(video_port)}
    command: RunnerCommand | WorkerRun
    bundle_id = request.bundle_id or settings.wda_bundle_id
    bundle_id = bundle_id and bundle_id.removesuffix(_SUFFIX)
    if path := request.path or (None if request.bundle_id else settings.wda_project):
        command = _build_command(call, host, call.project.path(path), bundle_id, env)
    elif installed := _installed(call, host, bundle_id):
        command = host.launching(installed, env)
    elif not request.bundle_id and (Path.home() / _APPIUM_COPY / _PROJECT).is_dir():
        command = _build_command(call, host, Path.home() / _APPIUM_COPY, bundle_id, env)
    else:
        which = f"runner {bundle_id}{_SUFFIX}" if bundle_id else "WebDriverAgent runner"
        raise DebuggerError(
            "not_found", f"{host.target.label} has no {which}, and none is set to build.", _GET_IT
        )
    return replace(spec, port=port, held_port=held_port, command=command)


def lock_wait(job: Job, target: Target, since: int) -> DebuggerError | None:
    """Return an error if xcodebuild is waiting for an unlock, which it does with no time limit."""
    if not _WAITS_FOR_UNLOCK.search(last_output(job, since)):
        return None
    return PhoneFault("locked", target.name).with_evidence(job=job.id)


def why_it_ended(job: Job, meta: JobMeta, target: Target) -> DebuggerError:
    with job.log() as log:
        text = "\n".join(line.text for line in log.last(_READ_LINES))
    if meta.error:  # reported by the phone's worker
        return DebuggerError.from_json(meta.error)
    error = _error_in_log(text, (meta.result or {}).get("exit_code"), target)
    return error.with_evidence(output=last_output(job), details=job.id)


def _installed(call: Call, host: RunnerHost, bundle_id: str | None) -> str | None:
    """Find the installed runner, by its id or else its name: any UI test ends in .xctrunner."""
    apps = ability_of(call, host.target, Installer).apps()
    if bundle_id:
        found = [a.bundle_id for a in apps if a.bundle_id.removesuffix(_SUFFIX) == bundle_id]
        return max(found, key=len, default=None)
    runners = [app for app in apps if app.bundle_id.endswith(_SUFFIX)]
    found = [app.bundle_id for app in runners if "WebDriverAgent" in app.bundle_id + app.name]
    if len(found) > 1:
        raise DebuggerError(
            "ambiguous",
            f"{host.target.label} has {len(found)} WebDriverAgent runners.",
            "Pass one as bundle_id.",
            candidates=found,
        )
    return next(iter(found), None)


def _build_command(
    call: Call, host: RunnerHost, path: Path, bundle_id: str | None, env: dict[str, str]
) -> RunnerCommand:
    project = path if path.suffix == ".xcodeproj" else path / _PROJECT
    if not project.is_dir():
        raise DebuggerError("not_found", f"There is no {project}.", _GET_IT)
    require_xcodebuild()
    target = host.target
    derived_data = call.store.without_spaces().area(DERIVED_DATA_AREA)
    derived_data /= "r" + short_hash(f"{project} {target.id}")
    selection = Selection(
        project,
        "WebDriverAgentRunner",
        None,
        f"platform={platform_of(target)},id={target.id}",
        derived_data,
        [
            *("-collect-test-diagnostics", "never"),
            "GCC_TREAT_WARNINGS_AS_ERRORS=0",
            "COMPILER_INDEX_STORE_ENABLE=NO",
            *host.signing(bundle_id),
        ],
    )
    return RunnerCommand(selection.argv("build-for-testing", "test-without-building"), env)


def _error_in_log(text: str, exit_code: int | None, target: Target) -> DebuggerError:
    if "enabling automation mode" in text:
        return DebuggerError(
            "not_ready",
            f"{target.name} did not allow UI automation.",
            "Turn on Settings > Developer > Enable UI Automation, keep it unlocked, enter its "
            "passcode if it asks, and call start_wda again.",
        )
    if re.search(r"Developer App Certificate is not trusted|explicitly trusted", text):
        return PhoneFault("untrusted_developer", target.name)
    if "Failed to background test runner" in text:
        return DebuggerError(
            "tool_failed",
            f"WebDriverAgent could not move to the background on {target.name} (error 10300). "
            "From Xcode 27 on, that happens when it is started as a plain app, as devicectl does.",
            "The phone's worker starts it as a test, and doctor checks the worker. "
            "Or pass path, a checkout of WebDriverAgent.",
        )
    log = BuildLog()
    log.feed(text.encode())
    report = log.finish(exit_code or 1)
    is_build = "BUILD FAILED" in text or "xcodebuild: error" in text or report.cause == "signing"
    if is_build and report.errors:
        message = f"WebDriverAgent did not build: {one_line(report.errors[0].message, 300)}"
        return DebuggerError("build_failed", message, remedy_for(report, True), cause=report.cause)
    if (cause := cause_in(text[-3000:])) != "failed":
        return PhoneFault(cause, target.name)
    return DebuggerError(
        "tool_failed",
        f"WebDriverAgent ended on {target.label} before it answered.",
        "Its log is in output. A runner that Xcode installed may start only through Xcode: "
        "pass path, a checkout of WebDriverAgent.",
    )
