"""`device-debugger completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script, to be sourced from its start-up file."""
    completion = get_completion_class(shell)
    assert completion
    root = ctx.find_root().command
    click.echo(completion(root, {}, "device-debugger", "_DEVICE_DEBUGGER_COMPLETE").source())
