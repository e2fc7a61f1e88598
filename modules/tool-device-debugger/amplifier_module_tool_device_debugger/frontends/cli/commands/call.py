"""`device-debugger call`."""

import json
import sys

import click

from ....core.errors import DebuggerError
from ....core.text import decode_saved
from ....operations.replies import failure
from ..running import finish, run_call


@click.command("call")
@click.argument("text", metavar="JSON")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def command(text: str) -> None:
    """Run a raw call (- reads it from stdin) and print the reply as JSON."""
    try:
        raw = json.loads(decode_saved(sys.stdin.buffer.read()) if text == "-" else text)
    except (ValueError, RecursionError) as error:
        hint = """Quote it for the shell: call '{"operation": "status"}'."""
        refusal = DebuggerError("invalid_input", f"The call is not JSON: {error}.", hint)
        finish(failure(refusal), as_json=True, is_bad_usage=True)
    run_call(raw, as_json=True)
