"""`device-debugger debug`."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from typing import Any

import click

from ....core.call import Call
from ....core.contract import Request
from ....core.documents import Json
from ....core.errors import DebuggerError
from ....debug.sharing import restrict
from ....handoff.audience import AnswerPrinter
from ....handoff.records import Records
from ....handoff.terms import Terms
from ....operations.dispatch import open_call
from ....operations.replies import failure
from ..extras import require_extra
from ..handoff_flags import all_settings, handoff_flags, stated_settings
from ..running import finish, terminal_caller, wants_json
from ..stopped_program import stopped_program

_RECORDS = {"last": Records.last_answer, "show": Records.read_log, "clear": Records.clear_log}


@click.command("debug", context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="-- PROGRAM [ARGS]...", nargs=-1)
@click.option("--break", "breakpoints", multiple=True, help="Stop at file:line, or a function.")
@click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0, 86400, min_open=True),
    default=60,
    help="Seconds after which it is paused anyway. Default: 60.",
)
@click.option("--keep", is_flag=True, help="Leave it stopped, for debug_inspect and the rest.")
@handoff_flags(for_plugin=False)
@click.option("--question", default="", help="What to ask the agent. Default: why it stopped.")
@click.option("--dry-run", is_flag=True, help="Show what the agent would get; do not start it.")
@click.option("--last", "record", flag_value="last", help="Print the last answer again.")
@click.option("--show-log", "record", flag_value="show", help="Print the debug log.")
@click.option("--clear-log", "record", flag_value="clear", help="Delete the debug log.")
@click.option("--json", "as_json", is_flag=True, help="Print the reply itself.")
def command(
    argv: tuple[str, ...],
    breakpoints: tuple[str, ...],
    wait_s: float,
    keep: bool,
    question: str,
    dry_run: bool,
    record: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run a program under lldb and print why it stops, or have a coding agent explain."""
    stated = stated_settings(flags)
    settings, as_json = all_settings(stated), wants_json(as_json)
    if bool(record) == bool(argv):
        raise click.UsageError("Give a program, or else --last, --show-log or --clear-log.")
    if not settings["agent"] and (stated.keys() - {"agent", "project"} or question or dry_run):
        raise click.UsageError("Those flags are about a coding agent: name one with --agent.")
    with terminal_caller(show_progress=False) as caller:
        if settings["agent"]:  # so that its tools find this debugger and no other
            caller = replace(caller, owner=f"debug-{os.getpid()}")
        try:
            call = open_call(caller, Request(project=settings["project"] or None), 60, not record)
            if record:
                click.echo(_RECORDS[record](Records(call.store)), nl=False)
                return
            terms = Terms.of(call, settings) if settings["agent"] else None
            if terms and not dry_run:  # before the program is run for nothing
                require_extra("acp", "acp")
                terms.argv()
            with stopped_program(call, argv, breakpoints, wait_s, keep) as brief:
                if terms is None or brief.get("state") != "stopped":
                    finish(brief, as_json)
                if dry_run:
                    click.echo(terms.preview(question, brief), nl=False)
                else:
                    _hand_over(call.with_timeout(60), terms, settings, question, brief, as_json)
        except DebuggerError as error:
            finish(failure(error), as_json)


def _hand_over(
    call: Call, terms: Terms, settings: Json, question: str, brief: Json, as_json: bool
) -> None:
    from ....handoff.conversation import Conversation, Turn
    from ..rendering import render

    restrict(call, brief["job"], settings["control"])
    if not as_json:
        render(brief)
    audience = AnswerPrinter(
        lambda text: None if as_json else click.echo(text, nl=False),
        lambda text: click.echo(text, nl=False, err=True),
        _confirm,
    )
    turn = Turn.of(settings, call.caller.is_cancelled)
    try:
        with closing(Conversation(terms, audience, Records(call.store), turn)) as conversation:
            answer = conversation.ask(question, brief, turn)
    except DebuggerError as error:
        raise error.with_evidence(**(brief if as_json else {})) from None
    if as_json:
        finish({**brief, "answer": answer}, as_json)


def _confirm(question: str) -> bool:
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
