"""`device-debugger selftest`."""

import math
import os
import signal
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ....core.contract import Request
from ....core.errors import DebuggerError, as_debugger_error
from ....core.processes import ProcessId
from ....core.settings.layers import VARIABLE_PREFIX
from ....operations.dispatch import open_call
from ....operations.replies import failure
from ....selftest.groups import GROUPS
from ..running import finish, terminal_caller, wants_json

# These would turn its launches into those of the user's own app.
_IGNORED_SETTINGS = ("PROGRAM", "APP_PATH", "ARGS", "ENV", "READY", "BUILD_COMMAND")


@click.command("selftest")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="An Xcode project or its folder, to check building too.",
)
@click.option("--scheme", help="With --project. Default: the project's name, or its one app.")
@click.option(
    "--only",
    "groups",
    multiple=True,
    type=click.Choice(GROUPS),
    help="Check this group and what it needs. May be repeated.",
)
@click.option("--device-type", help="The simulator's model. Default: the newest plain iPhone.")
@click.option("--runtime", help="Such as iOS 26.5. Default: the newest.")
@click.option(
    "--output",
    type=click.Path(resolve_path=True, path_type=Path),
    help="A new or empty folder for the evidence. Default: selftest-<time>, here.",
)
@click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0, 3600, min_open=True),
    default=30,
    help="Seconds that each expected effect gets to appear. Default 30.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the reply itself.")
def command(output: Path | None, as_json: bool, **chosen: Any) -> None:
    """Check what we assume of Apple's tools, on a simulator made for it and then deleted."""
    from ....selftest import running
    from ....selftest.rig import Options

    project = chosen["project"]
    if not project and (chosen["scheme"] or "build" in chosen["groups"]):
        raise click.UsageError("--scheme and --only build need --project.")
    if math.isnan(chosen["wait_s"]):
        raise click.UsageError("--wait must be a number of seconds.")
    for name in _IGNORED_SETTINGS:
        os.environ.pop(VARIABLE_PREFIX + name, None)
    os.environ[f"{VARIABLE_PREFIX}SSH_HOST"] = "none"  # outranks a project's file
    with terminal_caller(show_progress=True) as caller:
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))  # a closed window, too
        output = output or caller.working_dir / time.strftime("selftest-%Y%m%d-%H%M%S")
        try:
            request = Request(project=str(project) if project else None)
            call = open_call(replace(caller, lease_holder=ProcessId.current()), request, math.inf)
            reply = running.run(call, Options(output, **chosen))
        except (DebuggerError, OSError) as error:
            reply = failure(as_debugger_error(error))
    finish(reply, wants_json(as_json))
