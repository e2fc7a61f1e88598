"""The `device-debugger` command: one subcommand per operation, and those in `commands/`."""

import importlib
import pkgutil

import click

from ...operations.helping import groups
from ...operations.registry import operations
from . import commands
from .flags import operation_command
from .running import JSON_KEY, run_call


def _extra_commands() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(commands.__path__)]


def _extra_command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"{commands.__name__}.{name}").command
    return command


class Operations(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*operations(), *_extra_commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        if name in _extra_commands():
            return _extra_command(name)
        if name in operations():
            return operation_command(operations()[name])
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None

        @click.command(cmd_name, context_settings={"ignore_unknown_options": True})
        @click.argument("rest", nargs=-1)
        def unknown(rest: tuple[str, ...]) -> None:
            # Dispatch knows the nearest name, and answers in JSON when that was asked for.
            run_call({"operation": cmd_name}, as_json="--json" in rest)

        return unknown

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for group, members in groups().items():
            with formatter.section(group.capitalize()):
                formatter.write_dl([(op.name, op.summary) for op in members])
        with formatter.section("Other commands"):
            formatter.write_dl(
                [(name, _extra_command(name).get_short_help_str(90)) for name in _extra_commands()]
            )


@click.group(cls=Operations, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="amplifier-module-tool-device-debugger", message="%(version)s")
@click.option("--json", "as_json", is_flag=True, help="Print the reply itself.")
@click.pass_context
def cli(ctx: click.Context, as_json: bool) -> None:
    """Prove that a change works in the running app: goal + command + capture.

    Exits with 0 for ok, 1 for a failed operation and 2 for bad usage.
    """
    ctx.meta[JSON_KEY] = as_json


def main() -> None:
    cli(prog_name="device-debugger")
