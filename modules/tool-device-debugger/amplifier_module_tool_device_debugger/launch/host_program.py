"""Which program a host launch means."""

import json
import os
import re
import shutil
from pathlib import Path

from ..build.builder import ShellBuilder
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.redaction import Redactor
from ..core.store import short_hash
from ..core.text import one_line
from ..crash.kept_symbols import keep_symbols
from ..targets.abilities.launching import App
from ..targets.target import Target
from .contract import Launch


def host_app(
    call: Call, request: Launch, target: Target, args: list[str], env: dict[str, str]
) -> App:
    """Run the project's build command, then find the program, which that may have made."""
    program = request.program or call.settings.program
    if not program:
        raise DebuggerError(
            "invalid_input",
            "There is no program to launch.",
            "Pass program (and args), or set them in .device-debugger.json. For an iOS app, "
            "pass the project that holds its .xcodeproj, or app_path or bundle_id.",
        )
    builder = ShellBuilder(call, call.settings.build_command, Redactor(env))
    builder.build_app(request, target, request.force)
    path = find_executable(call, program, env)
    if path.is_relative_to(call.project.root):  # no build replaces the system's programs
        keep_symbols(call, str(path))
    # Arguments count: `python api.py` and `python worker.py` are two apps.
    key = short_hash(json.dumps([str(call.project.root), str(path), args, call.settings.instance]))
    return App(name=one_line(path.name, 60), key=key, path=str(path))


def find_executable(call: Call, program: str, env: dict[str, str]) -> Path:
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
    """The system would report the script itself as missing."""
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
    """A Mac app is a folder; its executable is named in its Info.plist."""
    from ..tools.xcode_files import read_plist

    try:
        info = read_plist(folder / "Contents/Info.plist")
        return folder / "Contents/MacOS" / str(info["CFBundleExecutable"])
    except (DebuggerError, KeyError):
        raise DebuggerError(
            "invalid_input",
            f"{folder} is a folder, and not a Mac app.",
            "Pass program as an executable file.",
        ) from None
