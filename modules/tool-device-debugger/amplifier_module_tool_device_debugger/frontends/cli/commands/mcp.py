"""`device-debugger mcp`."""

import gc
import os
from importlib.metadata import version
from pathlib import Path

import click

from ....core.distribution import DISTRIBUTION
from ....core.errors import did_you_mean
from ....operations.registry import Operation, operations
from ..extras import require_extra

# Replies and errors of every other tool point to these.
_ALWAYS = ("help", "details")
# The groups and operations that each further name stands for.
_BUNDLES = {
    "build": {"building"},
    "capture": {"logs", "wait", "status", "stop", "terminate", "details", "prune"},
    "crash": {"crashes"},
    "debug": {"debugger"},
    "launch": {"attach"},
    "targets": {"list_targets"},
    "ui": {"screen", "screenshot", "record_video", "visual_diff"},
    "verify": {"run", "restart"},
}


def _names_of(operation: Operation) -> set[str]:
    own = {operation.name, operation.group}
    return own | {name for name, members in _BUNDLES.items() if members & own}


def _offered(only: str | None) -> list[Operation]:
    every = list(operations().values())
    if only is None:
        return every
    wanted = {word.strip() for word in only.split(",")} - {""}
    known = set().union(*map(_names_of, every))
    if unknown := sorted(wanted - known):
        groups = ", ".join(dict.fromkeys(op.group for op in every))
        raise click.BadParameter(
            f"{unknown[0]} is no group or operation. {did_you_mean(unknown[0], known)}"
            f"The groups are {groups}.",
            param_hint="--only",
        )
    return [op for op in every if op.name in _ALWAYS or wanted & _names_of(op)]


@click.command("mcp")
@click.option("--only", metavar="NAME,...", help="Offer only these groups or operations.")
@click.option("--single", is_flag=True, help="Offer one tool with an operation parameter.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The folder that calls start from.",
)
def command(only: str | None, single: bool, project: Path) -> None:
    """Serve the operations to an MCP client over stdio."""
    parent = os.getppid()  # before the slow import, in case it goes meanwhile
    require_extra("mcp", "mcp")
    # Start-up makes many objects and no garbage, so collecting would only delay the first answer.
    gc.disable()
    offered = _offered(only)
    from ...mcp.server import Service, serve

    gc.freeze()
    gc.enable()
    serve(Service(offered, single, project), version(DISTRIBUTION), parent)
