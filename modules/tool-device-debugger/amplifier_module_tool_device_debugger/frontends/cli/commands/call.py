"""`device-debugger call`."""

import json
import sys

import click

from ....core.errors import DebuggerError
from ....core.text import decode_saved
from ....operations.parsing import MAX_CALL_BYTES
from ....operations.replies import failure
from ..running import finish, run_call


@click.command("call")
@click.argument("text", metavar="JSON")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def command(text: str) -> None:
    """Run a raw call (- reads it from stdin) and print the reply as JSON."""
    try:
        raw = json.loads(_from_stdin() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        hint = """Quote it for the shell: call '{"operation": "status"}'."""
        refusal = DebuggerError("invalid_input", f"The call is not JSON: {error}.", hint)
        finish(failure(refusal), as_json=True, is_bad_usage=True)
    run_call(raw, as_json=True)


def _from_stdin() -> str:
    limit = 16 * MAX_CALL_BYTES  # escapes and UTF-16 make a call's text larger than the call
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        message = f"The call is too large: a call is limited to {MAX_CALL_BYTES // 2**20} MB."
        refusal = DebuggerError("too_large", message, "Put long input in a file and pass its path.")
        finish(failure(refusal), as_json=True, is_bad_usage=True)
    return decode_saved(data)
