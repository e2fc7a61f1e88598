"""Launching what the project itself builds for this machine: a package's program, or a Mac app."""

from dataclasses import replace

from ...core.call import Call
from ...core.errors import DebuggerError
from ...crash.symbols import keep_symbols
from ...targets.abilities.apps import App
from ...targets.host.mac_app import is_mac_app
from ...targets.target import Target
from .models import BUILD_PARAMETERS, Launch


def is_built_for_host(call: Call, request: Launch, is_host_chosen: bool) -> bool:
    """Say whether a launch means something that is built for this machine.

    A scheme for both iOS and macOS counts only if `is_host_chosen`.
    """
    names_a_build = _names_a_build(request)
    if request.program or (call.settings.program and not (names_a_build or request.app_path)):
        return False
    if app_path := _app_path(call, request):
        return (call.project.path(app_path) / "Contents/Info.plist").is_file()
    if request.bundle_id and not names_a_build:
        return False
    from ...build.builder import launch_builder

    builder = launch_builder(call, request)
    if builder.applies():
        return builder.runs_on_host(request, is_host_chosen)
    if request.product:
        raise DebuggerError(
            "not_found",
            f"product names a product of a Swift package, and {call.project.start} is in none.",
            "Pass project as the folder that holds Package.swift.",
        )
    return False


def built_host_app(
    call: Call, request: Launch, target: Target, args: list[str]
) -> tuple[App, list[str]]:
    """Build the app if it needs it. Returns it with notes for the reply."""
    from ...build.builder import launch_builder
    from ...build.products import app_at

    if request.app_path and _names_a_build(request):
        raise DebuggerError(
            "invalid_input",
            "app_path is built already, so the options of a build do not apply.",
            "Pass one or the other.",
        )
    if app_path := _app_path(call, request):
        app = app_at(call.project.path(app_path), target)
    else:
        app = launch_builder(call, request).build_app(request, target, request.force)
    keep_symbols(call, app.path)
    # One program may serve and be its own client, so its arguments count. A Mac app runs once.
    key, build = call.app_key(app.key, [] if is_mac_app(app) else args), dict(app.build)
    notes = build.pop("notes", [])
    return replace(app, key=key, build=build), notes


def _names_a_build(request: Launch) -> bool:
    return not request.model_fields_set.isdisjoint(BUILD_PARAMETERS)


def _app_path(call: Call, request: Launch) -> str | None:
    return request.app_path or (None if _names_a_build(request) else call.settings.app_path)
