"""Running a call from a terminal: progress, Ctrl-C, the printed reply and the exit code."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

# The engine is imported only to run a call: help and completion need none of it.
if TYPE_CHECKING:
    from ...core.call import Caller

JSON_KEY = "device_debugger.json"
# A person's terminal can take far more than a model's context.
PERSON_REPLY_BYTES = 64_000
_BISECT_SKIP, _BISECT_ABORT = 125, 128


def wants_json(flag: bool) -> bool:
    context = click.get_current_context(silent=True)
    return flag or bool(context and context.meta.get(JSON_KEY))


@contextlib.contextmanager
def terminal_caller(show_progress: bool) -> Iterator["Caller"]:
    """Yield a caller that the first Ctrl-C cancels cleanly. A second one exits at once."""
    from ...core.call import OWNER_VARIABLE, Caller

    cancelled = threading.Event()

    def cancel(number: int, _: object) -> None:
        cancelled.set()
        if number != signal.SIGHUP:  # a closing terminal and its shell each send one
            signal.signal(number, signal.SIG_DFL)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, cancel) for number in numbers}
    try:
        with _progress(show_progress and sys.stderr.isatty()) as progress:
            yield Caller(
                working_dir=_working_dir(),
                owner=os.environ.get(OWNER_VARIABLE) or None,
                is_cancelled=cancelled.is_set,
                progress=progress,
            )
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def run_call(raw: Any, as_json: bool, for_bisect: bool = False) -> NoReturn:
    from ...operations.dispatch import Admission

    as_json = wants_json(as_json)
    if not as_json:
        raw = {"max_bytes": PERSON_REPLY_BYTES, **raw}
    with terminal_caller(show_progress=True) as caller:
        admission = Admission(raw, caller)
        reply = admission.run()
    if for_bisect:
        _print(reply, as_json)
        sys.exit(_bisect_code(reply, admission.is_bad_usage or caller.is_cancelled()))
    finish(reply, as_json, admission.is_bad_usage)


def finish(reply: dict[str, Any], as_json: bool, is_bad_usage: bool = False) -> NoReturn:
    _print(reply, as_json)
    sys.exit(0 if reply["ok"] else 2 if is_bad_usage else 1)


def _bisect_code(reply: dict[str, Any], must_stop: bool) -> int:
    """Return what `git bisect run` reads as good (0), bad (1), skip (125) or abort."""
    if reply["ok"] or must_stop:
        return 0 if reply["ok"] else _BISECT_ABORT
    # A flow also fails when its app does not build, which says nothing about the bug.
    is_about_app = reply["error"]["code"] == "verification_failed" or "crash" in reply
    return 1 if reply.get("verdict") == "failed" and is_about_app else _BISECT_SKIP


def _print(reply: dict[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(reply))
    else:
        from .output import render

        render(reply)


def _working_dir() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise click.UsageError(
            "The current folder no longer exists; cd to one that does."
        ) from None


@contextlib.contextmanager
def _progress(is_shown: bool) -> Iterator[Callable[[str], None]]:
    if not is_shown:
        yield lambda text: None
        return
    status = None

    def show(text: str) -> None:
        nonlocal status
        from rich.console import Console  # only now: a quick call shows no progress
        from rich.text import Text

        status = status or Console(stderr=True).status("")
        status.update(Text(text))
        status.start()

    try:
        yield show
    finally:
        if status:
            status.stop()
