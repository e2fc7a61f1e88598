"""What building this project needs besides Xcode: git, and CocoaPods if it has a Podfile."""

from collections.abc import Iterator
from pathlib import Path

from ...build.runs import context_for
from ...build.xcode.discovery import find_container, has_xcode_project
from ...build.xcode.pods import pod_state
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import find_program, run_program
from ...core.text import one_line
from ...tools import cocoapods, git
from ..contract import HealthCheck


def check_xcode_project(call: Call) -> Iterator[HealthCheck]:
    container = None
    if has_xcode_project(call):
        try:
            container = find_container(call)
        except DebuggerError as error:
            yield _warning("project", error.message, error.hint)
    yield _git(call, container)
    yield _cocoapods(call, container)


def _warning(name: str, detail: str, remediation: str) -> HealthCheck:
    return HealthCheck(name=name, status="warn", detail=detail, remediation=remediation)


def _git(call: Call, container: Path | None) -> HealthCheck:
    cost = "so every launch runs xcodebuild"
    if not find_program("git"):
        return _warning("git", f"git is not on PATH, {cost}.", "Install git; Xcode includes it.")
    if container is None:
        return HealthCheck(name="git", status="ok", detail="git is on PATH.")
    if (repository := git.repository_of(container.parent)) is None:
        detail = f"{container.name} is not in a git repository, {cost}."
        return _warning("git", detail, f"Run git init in {container.parent}, and commit.")
    try:
        git.status(call.scope.within(30), repository)
    except DebuggerError as error:
        return _warning("git", f"{error.message.rstrip('.')}, {cost}.", error.hint)
    return HealthCheck(name="git", status="ok", detail=f"Changes are tracked in {repository}.")


def _cocoapods(call: Call, container: Path | None) -> HealthCheck:
    name = "cocoapods"
    if container is None or not (container.parent / "Podfile").is_file():
        return HealthCheck(name=name, status="ok", detail="Not needed: there is no Podfile.")
    due = pod_state(context_for(call, container)).reason
    argv = [*cocoapods.pod_command(container.parent), "--version"]
    try:
        done = run_program(call.scope, argv, timeout_s=30, cwd=container.parent, env=cocoapods.ENV)
        problem = f"pod does not run: {one_line(done.output_tail)}" if done.exit_code else None
    except DebuggerError as error:
        problem = error.message
    if problem:
        return HealthCheck(
            name=name,
            status="fail" if due and call.settings.install_pods else "warn",
            detail=problem + (f" An install is due: {due}." if due else ""),
            remediation="Run bundle install." if argv[0] == "bundle" else "brew install cocoapods",
        )
    version = one_line(done.stdout.strip().rpartition("\n")[2], 40)
    state = f"the next build installs, because {due}" if due else "the pods are in step"
    return HealthCheck(name=name, status="ok", detail=f"CocoaPods {version}; {state}.")
