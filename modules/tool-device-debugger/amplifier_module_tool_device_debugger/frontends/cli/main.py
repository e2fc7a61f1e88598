"""The `device-debugger` command: one subcommand per operation, and a few others."""

import atexit
import contextlib
import gc
import itertools
import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

import click

from ...core.text import decode_saved, is_ascii_only
from .flags import operation_command, usages
from .terminal import JSON_KEY, finish, run_call

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_ASKED_JSON = "device_debugger.json_among_words"
_OBJECTS_PER_COLLECTION = 100_000
EXTRA_COMMANDS = ("call", "completion", "debug", "lldbinit", "mcp", "selftest")


@click.command("call")
@click.argument("text", metavar="JSON")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def call_command(text: str) -> None:
    """Run a raw call (- reads it from stdin) and print the reply as JSON."""
    from ...core.errors import DebuggerError
    from ...operations.replies import failure

    try:
        raw = json.loads(_from_stdin() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        hint = """Quote it for the shell: call '{"operation": "status"}'."""
        refusal = DebuggerError("invalid_input", f"The call is not JSON: {error}.", hint)
        finish(failure(refusal), as_json=True, is_bad_usage=True)
    run_call(raw, as_json=True)


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script, to be sourced from its start-up file."""
    from click.shell_completion import get_completion_class

    completion = get_completion_class(shell)
    assert completion
    root = ctx.find_root().command
    click.echo(completion(root, {}, "device-debugger", "_DEVICE_DEBUGGER_COMPLETE").source())


def _from_stdin() -> str:
    from ...core.errors import DebuggerError
    from ...operations.dispatch import MAX_CALL_BYTES
    from ...operations.replies import failure

    limit = 16 * MAX_CALL_BYTES  # escapes and UTF-16 make a call's text larger than the call
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        message = f"The call is too large: a call is limited to {MAX_CALL_BYTES // 2**20} MB."
        refusal = DebuggerError("too_large", message, "Put long input in a file and pass its path.")
        finish(failure(refusal), as_json=True, is_bad_usage=True)
    return decode_saved(data)


def extra_command(name: str) -> click.Command:
    """Import a command on first use, so that an operation does not pay for any of them."""
    if name in ("call", "completion"):
        return call_command if name == "call" else completion_command
    if name in ("debug", "lldbinit"):
        from . import debug

        return debug.debug_command if name == "debug" else debug.lldbinit_command
    from . import commands

    return cast(click.Command, getattr(commands, f"{name}_command"))


@contextlib.contextmanager
def _usage_as_reply(ctx: click.Context) -> Iterator[None]:
    """Turn a usage error into a JSON reply, if --json was given."""
    try:
        yield
    except click.UsageError as error:
        if not ctx.meta[_ASKED_JSON]:
            raise
        from ...core.errors import DebuggerError
        from ...operations.replies import failure

        hint = f"{(error.ctx or ctx).command_path} --help lists the flags."
        finish(failure(DebuggerError("invalid_input", error.format_message(), hint)), True, True)


class Operations(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(usages())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        if name in EXTRA_COMMANDS:
            return extra_command(name)
        if name in usages():
            return operation_command(usages()[name])
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None

        @click.command(cmd_name, context_settings={"ignore_unknown_options": True})
        @click.argument("rest", nargs=-1)
        def unknown(rest: tuple[str, ...]) -> None:
            # Dispatch knows the nearest name, and answers in JSON when that was asked for.
            run_call({"operation": cmd_name}, as_json="--json" in rest)

        return unknown

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # What follows -- belongs to a program.
        ctx.meta[_ASKED_JSON] = "--json" in itertools.takewhile("--".__ne__, args)
        with _usage_as_reply(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _usage_as_reply(ctx):
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for group, members in itertools.groupby(usages().values(), lambda usage: usage.group):
            with formatter.section(group.capitalize() if group else "Other commands"):
                formatter.write_dl([(usage.name, usage.summary) for usage in members])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        """Complete a command's name without loading each command, as Click would."""
        from click.shell_completion import CompletionItem

        names = [
            CompletionItem(name, help=click.Command(name, help=usage.summary).get_short_help_str())
            for name, usage in usages().items()
            if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)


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
    # Start again in UTF-8 mode, or else no argument or path could have an accent.
    if is_ascii_only() and "utf8" not in sys.orig_argv[1:3]:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Imports make many objects and no garbage. Collecting among them, and again at exit, would
    # take a third of a short call's time.
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    cli(prog_name="device-debugger")
