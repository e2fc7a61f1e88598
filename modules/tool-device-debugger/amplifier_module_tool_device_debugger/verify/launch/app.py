"""Choosing the target of a launch, and finding or building its app or program.

The builders are imported when they are needed, which for a host program is never.
"""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...build.shell import ShellBuilder
from ...build.sources import is_binary
from ...capture.lookup import target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.redaction import Redactor
from ...core.text import one_line
from ...crash.symbols import keep_symbols
from ...targets.abilities.apps import App, Launcher
from ...targets.choice import find_target
from ...targets.target import HOST_ID, Target
from .host_build import built_host_app, is_built_for_host
from .models import BUILD_PARAMETERS, IOS_PARAMETERS, Launch


def launch_target(
    call: Call, request: Launch, replaces: Sequence[str], notes: list[str] | None = None
) -> Target:
    """Choose where to launch. The reasons that a user may not expect are added to `notes`."""
    for_ios = [name for name in IOS_PARAMETERS if name in request.model_fields_set]
    if request.program and for_ios:
        raise DebuggerError(
            "invalid_input",
            f"program names a host program, and {for_ios[0]} is for an iOS app, a Mac app or a "
            "Swift package.",
            "Pass one or the other.",
        )
    settings = call.settings
    named = request.target or (HOST_ID if request.program else settings.target)
    # The call outranks the settings.
    is_overruled = bool(for_ios) and not request.target
    is_for_host = (named in (None, HOST_ID) or is_overruled) and is_built_for_host(
        call, request, is_host_chosen=named == HOST_ID
    )
    if is_overruled and named == HOST_ID:
        named = None
    if is_for_host:
        target = find_target(call, HOST_ID)
        for_ios = [name for name in for_ios if name not in (*BUILD_PARAMETERS, "app_path")]
    elif named:
        target = target_for(call, Launcher, named)
    elif for_ios or (not settings.program and _names_an_ios_app(call, request)):
        from .ios import ios_target

        target = ios_target(call, request, replaces, [] if notes is None else notes)
    else:
        target = find_target(call, HOST_ID)
    stray = for_ios if target.traits.runs_programs else ["program"] if request.program else []
    if stray:
        raise DebuggerError(
            "invalid_input",
            f"{stray[0]} does not apply to the {target.tier} tier.",
            "program is for target=host; scheme and app_path there must be for macOS, and "
            "bundle_id is for iOS targets.",
        )
    return target


def ios_app(
    call: Call, request: Launch, launcher: Launcher, redact: Redactor
) -> tuple[App, list[str]]:
    """Find the app to launch, building it if needed. Returns it with notes for the reply."""
    from ...build.builder import launch_builder
    from ...build.products import app_at

    settings = call.settings
    for_build = [name for name in BUILD_PARAMETERS if name in request.model_fields_set]
    if request.app_path and for_build:
        raise DebuggerError(
            "invalid_input",
            f"{for_build[0]} does not apply, since app_path is built already.",
            "Pass one or the other.",
        )
    if request.bundle_id and not (for_build or request.app_path or request.build_command):
        is_buildable = launch_builder(call, request).applies()
        notes = ["This is the installed app: nothing was built. Leave out bundle_id to build."]
        notes = notes if is_buildable else _unused_force_note(request, "bundle_id")
        return _installed(launcher, request.bundle_id), notes
    app_path = request.app_path or (None if for_build else settings.app_path)
    product = call.project.path(app_path) if app_path else None
    shell = ShellBuilder(call, build_command_of(call, request, launcher.target), redact, product)
    shell.build_app(request, launcher.target, request.force)
    notes = shell.notes
    if request.bundle_id and not (for_build or request.app_path):  # the command installed it
        return _installed(launcher, request.bundle_id), notes
    if app_path:
        app = app_at(call.project.path(app_path), launcher.target)
        notes += [] if shell.applies() else _unused_force_note(request, "app_path")
    elif for_build or launch_builder(call, request).applies():
        chosen = settings.model_copy(update={"bundle_id": request.bundle_id or settings.bundle_id})
        builder = launch_builder(replace(call, settings=chosen), request)
        app = builder.build_app(request, launcher.target, request.force)
    elif settings.bundle_id:
        notes += [] if shell.applies() else _unused_force_note(request, "bundle_id")
        return _installed(launcher, settings.bundle_id), notes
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


def build_command_of(call: Call, request: Launch, target: Target) -> str | None:
    """Return the call's build_command, or else the setting if that is for this kind of app."""
    if request.build_command is not None:
        return request.build_command
    if target.traits.runs_programs and request.model_fields_set.isdisjoint(IOS_PARAMETERS):
        return call.settings.build_command
    is_installed = request.bundle_id and request.model_fields_set.isdisjoint(
        (*BUILD_PARAMETERS, "app_path")
    )
    # With a host program in the settings, the build command is that program's.
    return None if is_installed or call.settings.program else call.settings.build_command


def host_app(
    call: Call, request: Launch, target: Target, args: list[str], env: dict[str, str]
) -> tuple[App, list[str]]:
    """Run the build command, then find the program. Returns it with notes for the reply."""
    program = request.program or call.settings.program
    if is_built_for_host(call, request, is_host_chosen=True):
        shell = ShellBuilder(call, build_command_of(call, request, target), Redactor(env))
        shell.build_app(request, target, request.force)
        return built_host_app(call, request, target, args)
    if not program:
        raise DebuggerError(
            "invalid_input",
            "There is no program to launch.",
            "Pass program (and args), or set them in .device-debugger.json. For an iOS app, "
            "pass the project that holds its .xcodeproj, or app_path or bundle_id. "
            "To judge a command alone, call run.",
        )
    command = build_command_of(call, request, target)
    builder = ShellBuilder(call, command, Redactor(env), call.project.path(program))
    builder.build_app(request, target, request.force)
    path = _find_executable(call, program, env)
    if path.is_relative_to(call.project.root):  # no build replaces the system's programs
        keep_symbols(call, str(path))
        if request.force and not command and not path.is_symlink() and is_binary(path):
            builder.notes.append("Nothing was built, since there is no build_command.")
    # Arguments count: `python api.py` and `python worker.py` are two apps.
    key = call.app_key(str(path), args)
    return App(name=one_line(path.name, 60), key=key, path=str(path)), builder.notes


def _names_an_ios_app(call: Call, request: Launch) -> bool:
    from ...build.builder import launch_builder

    settings = call.settings
    return bool(settings.app_path or settings.bundle_id) or launch_builder(call, request).applies()


def _unused_force_note(request: Launch, source: str) -> list[str]:
    note = f"Nothing was built, since {source} names an app that is already built."
    return [note] if request.force else []  # restart sets it too


def _installed(launcher: Launcher, bundle_id: str) -> App:
    launcher.bring_up()
    return launcher.installed_app(bundle_id)


def _find_executable(call: Call, program: str, env: dict[str, str]) -> Path:
    if "/" not in program and (found := shutil.which(program, path=env.get("PATH"))):
        return Path(found).absolute()
    path = call.project.path(program)
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return _inside_bundle(path)
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        raise DebuggerError(
            "not_found",
            f"There is no program {one_line(program)} on PATH or in {call.project.start}.",
            "program is one executable, not a shell line: put its arguments in args."
            if " " in program
            else "Check the name, or set build_command to build it first.",
        )
    if not os.access(path, os.X_OK):
        raise DebuggerError(
            "invalid_input",
            f"{path} is not executable.",
            "chmod +x it, or pass its interpreter as program and the file in args.",
        )
    _check_interpreter(path)
    return path


def _check_interpreter(script: Path) -> None:
    """Name a missing `#!` interpreter, since the system would call the script itself missing."""
    try:
        with script.open("rb") as file:
            first = file.readline(256)
    except OSError:  # a program may be executable and not readable
        return
    named = re.match(rb"#![ \t]*(/[^ \t\n\0]+)", first)
    if named and not os.path.exists(named[1]):  # noqa: PTH110 (never raises)
        raise DebuggerError(
            "missing_tool",
            f"The first line of {script} names {one_line(named[1])}, which cannot be run.",
            "The file has CRLF line ends: save it with LF."
            if named[1].endswith(b"\r")
            else "Correct that line, or pass the interpreter as program and the file in args.",
        )


def _inside_bundle(folder: Path) -> Path:
    """Return the executable that a Mac app's Info.plist names."""
    from ...tools.xcode.project_files import read_plist

    try:
        info = read_plist(folder / "Contents/Info.plist")
        return folder / "Contents/MacOS" / str(info["CFBundleExecutable"])
    except (DebuggerError, KeyError):
        raise DebuggerError(
            "invalid_input",
            f"{folder} is a folder, and not a Mac app.",
            "Pass program as an executable file.",
        ) from None
