"""Checks of a React Native or Expo project: its packages, its native folder and its Metro."""

from collections.abc import Iterator

from ...build.react_native import ScriptProject
from ...core.call import Call
from ...core.programs import find_program
from ...tools.metro import listener_on
from ...verify.launch.metro import metro_port, scripts_of, why_not_ours
from ..models import HealthCheck
from .basics import failure, ok, warning


def check_react_native(call: Call) -> Iterator[HealthCheck]:
    if not (project := scripts_of(call)):
        return
    if project.is_installed:
        yield ok("node_modules", "React Native is installed.")
    else:
        yield failure(
            "node_modules",
            "package.json needs React Native, which is not in node_modules.",
            f"Run `{project.install_command}` in {project.root}.",
        )
    if project.is_expo and not any(project.root.glob("ios/*.xcodeproj")):
        yield failure(
            "expo",
            "This Expo project has no Xcode project in an ios folder, so it cannot be built.",
            f"Run `npx expo prebuild --platform ios` in {project.root}.",
        )
    yield _metro(call, project)


def _metro(call: Call, project: ScriptProject) -> HealthCheck:
    port = metro_port(call)
    if listener := listener_on(call.scope, port):
        if refusal := why_not_ours(call, project, port, listener):
            return warning("metro", refusal.message, refusal.hint)
        return ok("metro", f"Metro serves this checkout on port {port}.")
    down = f"Metro is not running on port {port}"
    if not call.settings.allow_shell:
        return warning("metro", f"{down}, and allow_shell is off.", "Ask the user to start it.")
    if not find_program("node"):
        return warning("metro", f"{down}, and node is not on PATH.", "Install Node.")
    return ok("metro", f"{down}; a Debug launch starts it.")
