"""Checks of Xcode, its simulators and what the project needs, in the order to fix them."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from ...build.runs import context_for
from ...build.xcode.containers import find_container, has_xcode_project
from ...build.xcode.pods import pod_state
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import find_program, run_program
from ...core.text import counted, one_line
from ...tools import git
from ...tools.simctl.inventory import list_simulators, split_runtime
from ...tools.simctl.runner import Simctl
from ...tools.xcode import cocoapods
from ...tools.xcode.xcodebuild import XcodeSetup, installed_xcodes, parse_version
from ..models import HealthCheck
from ..simulators import ios_runtimes
from .basics import failure, ok, warning

_UNLICENSED = 69
_WITHOUT_XCODE = "Without it you can still launch and verify host programs, and explain saved logs."


def check_xcode(call: Call) -> Iterator[HealthCheck]:
    if not find_program("xcodebuild", "xcrun"):
        is_mac = sys.platform == "darwin"
        fix = "Install Xcode from the App Store." if is_mac else "Simulators need a Mac with Xcode."
        yield failure("xcode", "Xcode is not on this machine.", f"{fix} {_WITHOUT_XCODE}")
        return
    xcode = _guarded("xcode", _xcode, call)
    yield xcode
    later = {
        "licence": _licence,
        "first_launch": _first_launch,
        "runtimes": _runtimes,
        "simulators": _simulators,
    }
    for name, check in later.items():
        found = _guarded(name, check, call)
        if found.status == xcode.status == "fail":  # its own remedy would mislead
            found = failure(name, "It cannot be checked without a working Xcode.", "Fix xcode.")
        yield found


def check_xcode_project(call: Call) -> Iterator[HealthCheck]:
    """Check what a build needs besides Xcode: git, and CocoaPods if there is a Podfile."""
    container = None
    if has_xcode_project(call):
        try:
            container = find_container(call)
        except DebuggerError as error:
            yield warning("project", error.message, error.hint)
    yield _git(call, container)
    yield _cocoapods(call, container)


def _guarded(name: str, check: Callable[[Call], HealthCheck], call: Call) -> HealthCheck:
    try:
        return check(call)
    except DebuggerError as error:
        call.scope.check_cancelled()
        return failure(name, error.message, error.hint)


def _xcode(call: Call) -> HealthCheck:
    setup = XcodeSetup(call.scope, call.tool_env)
    folder = setup.folder()
    if setup.stated_folder and not Path(setup.stated_folder).is_dir():
        source = "The developer_dir setting" if call.settings.developer_dir else "DEVELOPER_DIR"
        return failure("xcode", f"{source} names {folder}, which is not a folder.", _choose_xcode())
    done = setup.xcodebuild("-version")
    if version := parse_version(done.stdout):
        detail = version + (f" at {folder}." if folder else ".")
        return ok("xcode", detail)
    if "license" in done.stderr:
        return ok("xcode", f"Xcode is at {folder}." if folder else "Xcode is installed.")
    if "requires Xcode" in done.stderr or "CommandLineTools" in (folder or ""):
        return failure("xcode", "Only the Command Line Tools are selected.", _choose_xcode())
    said = one_line(done.output_tail)
    return failure("xcode", f"xcodebuild -version failed: {said}", _choose_xcode())


def _choose_xcode() -> str:
    installed = installed_xcodes()
    app = str(installed[0]) if installed else "/Applications/Xcode.app"
    return ("" if installed else "Install Xcode, or find where it is. ") + (
        f'With no sudo: put "developer_dir": "{app}" in .device-debugger.json, which works at '
        f"once, or export DEVELOPER_DIR={shlex.quote(app)}"
    )


def _licence(call: Call) -> HealthCheck:
    setup = XcodeSetup(call.scope, call.tool_env)
    done = setup.xcodebuild("-showsdks", "-json")  # a command that needs no project
    if done.exit_code == _UNLICENSED or (done.exit_code and "license" in done.output_tail):
        fix = _as_root(setup, "-license accept")
        return failure("licence", "Xcode's licence has not been accepted.", fix)
    if done.exit_code:
        detail = f"It is unknown, since xcodebuild failed: {one_line(done.output_tail)}"
        return failure("licence", detail, _as_root(setup, "-runFirstLaunch"))
    return ok("licence", "Accepted.")


def _first_launch(call: Call) -> HealthCheck:
    setup = XcodeSetup(call.scope, call.tool_env)
    if setup.xcodebuild("-checkFirstLaunchStatus").exit_code:
        fix = _as_root(setup, "-runFirstLaunch")
        return failure("first_launch", "Xcode's first-launch setup has not been done.", fix)
    return ok("first_launch", "Its components are installed.")


def _as_root(setup: XcodeSetup, words: str) -> str:
    # sudo drops the environment, and would then set up another Xcode.
    chosen = f"env DEVELOPER_DIR={shlex.quote(setup.stated_folder)} " if setup.stated_folder else ""
    return f"A person must open Xcode once, or run: sudo {chosen}xcodebuild {words}"


def _runtimes(call: Call) -> HealthCheck:
    ios = ios_runtimes(Simctl.of(call))
    detail = f"{counted(len(ios), 'iOS runtime')}; the newest is {ios[0].name}."
    sdks = XcodeSetup(call.scope, call.tool_env).xcodebuild("-showsdks", "-json").stdout
    own = re.search(r'"iphonesimulator(\d+)\.(\d+)', sdks)
    versions = [(*split_runtime(runtime.identifier)[1], 0)[:2] for runtime in ios]
    if own and (int(own[1]), int(own[2])) not in versions:
        return warning(
            "runtimes",
            f"{detail} This Xcode's own, iOS {own[1]}.{own[2]}, is not among them, so builds may "
            "find no destination.",
            "Run: xcodebuild -downloadPlatform iOS",
        )
    return ok("runtimes", detail)


def _simulators(call: Call) -> HealthCheck:
    usable = [simulator for simulator in list_simulators(Simctl.of(call)) if not simulator.problem]
    if not usable:
        return failure("simulators", "There is no usable simulator.", "Make one with create_sim.")
    booted = sum(simulator.state == "Booted" for simulator in usable)
    return ok("simulators", f"{len(usable)} usable, {booted} booted.")


def _git(call: Call, container: Path | None) -> HealthCheck:
    cost = "so every launch runs xcodebuild"
    if not find_program("git"):
        return warning("git", f"git is not on PATH, {cost}.", "Install git; Xcode includes it.")
    if container is None:
        return ok("git", "git is on PATH.")
    if (repository := git.repository_of(container.parent)) is None:
        detail = f"{container.name} is not in a git repository, {cost}."
        return warning("git", detail, f"Run git init in {container.parent}, and commit.")
    try:
        git.status(call.scope.within(30), repository)
    except DebuggerError as error:
        return warning("git", f"{error.message.rstrip('.')}, {cost}.", error.hint)
    return ok("git", f"Changes are tracked in {repository}.")


def _cocoapods(call: Call, container: Path | None) -> HealthCheck:
    if container is None or not (container.parent / "Podfile").is_file():
        return ok("cocoapods", "Not needed: there is no Podfile.")
    due = pod_state(context_for(call, container)).reason
    argv = [*cocoapods.pod_command(container.parent), "--version"]
    try:
        done = run_program(call.scope, argv, timeout_s=30, cwd=container.parent, env=cocoapods.ENV)
        problem = f"pod does not run: {one_line(done.output_tail)}" if done.exit_code else None
    except DebuggerError as error:
        problem = error.message
    if problem:
        return HealthCheck(
            name="cocoapods",
            status="fail" if due and call.settings.install_pods else "warn",
            detail=problem + (f" An install is due: {due}." if due else ""),
            remediation="Run bundle install." if argv[0] == "bundle" else "brew install cocoapods",
        )
    version = one_line(done.stdout.strip().rpartition("\n")[2], 40)
    state = f"the next build installs, because {due}" if due else "the pods are in step"
    return ok("cocoapods", f"CocoaPods {version}; {state}.")
