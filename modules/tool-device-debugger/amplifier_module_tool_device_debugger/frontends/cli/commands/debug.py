"""`device-debugger debug`."""

import click

from ..running import finish, terminal_caller
from ..stopped_program import stopped_program


@click.command("debug", context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="-- PROGRAM [ARGS]...", nargs=-1, required=True)
@click.option("--break", "breakpoints", multiple=True, help="Stop at file:line, or a function.")
@click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0, 86400, min_open=True),
    default=60,
    help="Seconds after which it is paused anyway. Default 60.",
)
@click.option("--keep", is_flag=True, help="Leave it stopped, for debug_inspect and the rest.")
@click.option("--json", "as_json", is_flag=True, help="Print the reply itself.")
def command(
    argv: tuple[str, ...], breakpoints: tuple[str, ...], wait_s: float, keep: bool, as_json: bool
) -> None:
    """Run a program under lldb, and print where and why it stops."""
    with (
        terminal_caller(show_progress=False) as caller,
        stopped_program(caller, argv, breakpoints, wait_s, keep) as reply,
    ):
        finish(reply, as_json)
