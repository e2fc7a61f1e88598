"""Which app an iOS launch means, on any iOS tier."""

from dataclasses import replace

from ..build.builder import ShellBuilder, project_builder
from ..build.products import app_at
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.redaction import Redactor
from ..crash.kept_symbols import keep_symbols
from ..targets.abilities.launching import App, Launcher
from .contract import BUILD_PARAMETERS, Launch


def names_an_ios_app(call: Call) -> bool:
    """Whether the project or its settings say which app to launch."""
    settings = call.settings
    return bool(settings.app_path or settings.bundle_id) or project_builder(call).applies()


def ios_app(
    call: Call, request: Launch, launcher: Launcher, redact: Redactor
) -> tuple[App, list[str]]:
    """Find the app to launch, building it if needed. Returns it with notes for the reply."""
    settings = call.settings
    for_build = [name for name in BUILD_PARAMETERS if name in request.model_fields_set]
    if request.app_path and for_build:
        raise DebuggerError(
            "invalid_input",
            f"{for_build[0]} does not apply, since app_path is built already.",
            "Pass one or the other.",
        )
    if request.bundle_id and not for_build and not request.app_path:
        is_buildable = project_builder(call).applies()
        notes = ["This is the installed app: nothing was built. Leave out bundle_id to build."]
        notes = notes if is_buildable else []
        return _installed(launcher, request.bundle_id), _idle_force(request, "bundle_id") + notes
    # With a host program in the settings, the build command is that program's.
    shell = ShellBuilder(call, None if settings.program else settings.build_command, redact)
    shell.build_app(request, launcher.target, request.force)
    notes = []
    if app_path := request.app_path or (None if for_build else settings.app_path):
        app = app_at(call.project.path(app_path), launcher.target)
        notes = [] if shell.applies() else _idle_force(request, "app_path")
    elif for_build or project_builder(call).applies():
        chosen = settings.model_copy(update={"bundle_id": request.bundle_id or settings.bundle_id})
        builder = project_builder(replace(call, settings=chosen))
        app = builder.build_app(request, launcher.target, request.force)
    elif settings.bundle_id:
        return _installed(launcher, settings.bundle_id), _idle_force(request, "bundle_id")
    else:
        raise DebuggerError(
            "not_found",
            f"There is no Xcode project in {call.project.start} or above it, so no app to launch.",
            "Pass project, a built app_path, or the bundle_id of an installed app.",
        )
    if request.bundle_id not in (None, app.bundle_id):
        raise DebuggerError(
            "mismatch",
            f"{app.name} has the bundle id {app.bundle_id}, not {request.bundle_id}.",
            "Leave out bundle_id, or name the scheme or app that has it.",
        )
    keep_symbols(call, app.path)
    build = dict(app.build)
    notes += build.pop("notes", [])
    return replace(app, build=build), notes


def _idle_force(request: Launch, source: str) -> list[str]:
    note = f"force had no effect: it forces a build, and {source} names an app that is built."
    return [note] if request.force else []


def _installed(launcher: Launcher, bundle_id: str) -> App:
    launcher.bring_up()
    return launcher.installed_app(bundle_id)
