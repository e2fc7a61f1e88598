"""`logs --follow`."""

import json
import sys
import time
from typing import Any, NoReturn

import click

from ...operations.dispatch import Admission
from .running import PERSON_REPLY_BYTES, finish, terminal_caller, wants_json

_POLL_S = 0.1
_FIRST_LINES = 20


def follow_logs(raw: dict[str, Any], as_json: bool) -> NoReturn:
    """Print lines until the capture ends or Ctrl-C. With --json, one reply a line."""
    as_json = wants_json(as_json)
    raw = {"max_bytes": 16 * PERSON_REPLY_BYTES, "limit": 10_000, **raw}
    if not raw.keys() & {"since", "tail"}:
        raw["tail"] = _FIRST_LINES
    with terminal_caller(show_progress=False) as caller:
        while True:
            admission = Admission(raw, caller)
            reply = admission.run()
            if caller.is_cancelled():
                sys.exit(0)
            if not reply["ok"]:
                finish(reply, as_json, admission.is_bad_usage)
            _print(reply, as_json)
            reached_until = "until" in raw and reply["cursor"] >= float(raw["until"])
            if not reply["more"] and (reply["state"] != "running" or reached_until):
                click.echo(reply["summary"].partition("; ")[2], err=True)
                sys.exit(0)
            raw.pop("tail", None)
            raw |= {"capture": reply["capture"], "since": reply["cursor"]}
            time.sleep(0 if reply["more"] else _POLL_S)


def _print(reply: dict[str, Any], as_json: bool) -> None:
    from .rendering import print_lines

    if "lines" in reply and as_json:
        click.echo(json.dumps(reply))
    elif "lines" in reply:
        print_lines(reply["lines"])
