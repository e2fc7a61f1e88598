"""`device-debugger mcp` and `selftest`."""

import gc
import importlib.util
import math
import os
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

from ...core.errors import DebuggerError, as_debugger_error, did_you_mean
from ...core.models import Request
from ...core.processes import ProcessId
from ...core.project import DISTRIBUTION
from ...core.settings.layers import VARIABLE_PREFIX
from ...manage.selftest.groups import GROUPS
from ...operations.dispatch import open_call
from ...operations.registry import Operation, operations
from ...operations.replies import failure
from .terminal import finish, terminal_caller, wants_json

# MCP tools that are always offered, because the replies of all others point to them.
_ALWAYS_OFFERED = ("help", "details")
# More names for `mcp --only`, and the groups and operations that each stands for.
_ALIASES = {
    "build": {"building"},
    "capture": {"logs", "wait", "status", "stop", "terminate", "details", "prune"},
    "crash": {"crashes"},
    "debug": {"debugger"},
    "launch": {"attach"},
    "targets": {"list_targets"},
    "ui": {"screen", "screenshot", "record_video", "visual_diff"},
    "verify": {"run", "restart"},
}
# `--only core`: what closes the loop. With those always offered, at most 20 tools.
_CORE = (
    *("doctor", "list_targets", "launch", "verify", "run", "restart", "prove", "gate", "logs"),
    *("wait", "stop", "build", "crashes", "ui_dump", "tap", "type_text", "scroll_to", "screenshot"),
)
_FOR_JOBS = {"wait", "stop"}  # always offered with --max-call-s
# These would turn the self-test's launches into those of the user's own app.
_IGNORED_SETTINGS = ("PROGRAM", "APP_PATH", "ARGS", "ENV", "READY", "BUILD_COMMAND")


@click.command("mcp")
@click.option("--only", metavar="NAME,...", help="Offer only core, or these groups or operations.")
@click.option("--single", is_flag=True, help="Offer one tool with an operation parameter.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The folder that calls start from.",
)
@click.option(
    "--max-call-s",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help="Answer within this time. A longer call carries on, as a job for wait.",
)
def mcp_command(only: str | None, single: bool, project: Path, max_call_s: float | None) -> None:
    """Serve the operations to an MCP client over stdio."""
    if max_call_s and math.isnan(max_call_s):  # Click's range lets it through
        raise click.BadParameter("it must be a number.", param_hint="--max-call-s")
    parent = os.getppid()  # before the slow import, in case it goes meanwhile
    require_extra("mcp", "mcp")
    # Start-up makes many objects and no garbage, so collecting would only delay the first answer.
    gc.disable()
    wanted = None if only is None else {word.strip() for word in only.split(",")} - {""}
    offered = _offered(wanted if wanted is None or not max_call_s else wanted | _FOR_JOBS)
    shortened = [op.name for op in offered if _is_only_in_core(op, wanted or set())]
    from ..mcp.server import Service, serve

    gc.freeze()
    gc.set_threshold(700)  # the default again: a server lives long
    gc.enable()
    serve(Service(offered, single, project, shortened, max_call_s), version(DISTRIBUTION), parent)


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
def selftest_command(output: Path | None, as_json: bool, **chosen: Any) -> None:
    """Check what we assume of Apple's tools, on a simulator made for it and then deleted."""
    from ...manage.selftest import run
    from ...manage.selftest.rig import Options

    project = chosen["project"]
    if not project and (chosen["scheme"] or "build" in chosen["groups"]):
        raise click.UsageError("--scheme and --only build need --project.")
    if math.isnan(chosen["wait_s"]):
        raise click.UsageError("--wait must be a number of seconds.")
    for name in _IGNORED_SETTINGS:
        os.environ.pop(VARIABLE_PREFIX + name, None)
    os.environ[f"{VARIABLE_PREFIX}SSH_HOST"] = "none"  # outranks a project's file
    with terminal_caller(show_progress=True) as caller:
        output = output or caller.working_dir / time.strftime("selftest-%Y%m%d-%H%M%S")
        try:
            request = Request(project=str(project) if project else None)
            call = open_call(replace(caller, lease_holder=ProcessId.current()), request, math.inf)
            reply = run.run(call, Options(output, **chosen))
        except (DebuggerError, OSError) as error:
            reply = failure(as_debugger_error(error))
    finish(reply, wants_json(as_json))


def require_extra(extra: str, module: str) -> None:
    if importlib.util.find_spec(module) is None:
        source = "git+URL@main#subdirectory=modules/tool-device-debugger"
        raise click.ClickException(
            f"This needs the {extra} extra. With URL as this project's git address, run:\n"
            f'  uv tool install --force "{DISTRIBUTION}[{extra}] @ {source}"\n'
            f'or, in a checkout: pip install "./modules/tool-device-debugger[{extra}]"'
        )


def _names_of(operation: Operation) -> set[str]:
    own = {operation.name, operation.group}
    names = own | {name for name, members in _ALIASES.items() if members & own}
    return names | {"core"} if operation.name in _CORE else names


def _is_only_in_core(operation: Operation, wanted: set[str]) -> bool:
    """Say whether a tool gets `core`'s short schema: not if it was asked for by another name."""
    return "core" in wanted and _names_of(operation) & wanted <= {"core"}


def _offered(wanted: set[str] | None) -> list[Operation]:
    every = list(operations().values())
    if wanted is None:
        return every
    known = set().union(*map(_names_of, every))
    if unknown := sorted(wanted - known):
        groups = ", ".join(dict.fromkeys(op.group for op in every))
        raise click.BadParameter(
            f"{unknown[0]} is no group or operation. {did_you_mean(unknown[0], known)}"
            f"The groups are core, {groups}.",
            param_hint="--only",
        )
    return [op for op in every if op.name in _ALWAYS_OFFERED or wanted & _names_of(op)]
