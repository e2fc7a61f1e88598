"""`device-debugger debug` and `lldbinit`: handing a stopped program to a coding agent."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ...core.call import Call
from ...core.documents import Json
from ...core.errors import DebuggerError, as_debugger_error
from ...core.files import read_user_file, write_atomically
from ...core.models import Request
from ...core.processes import ProcessId
from ...core.project import absolute
from ...debug.handoff.terms import OUR_COMMAND, Terms, Turn
from ...debug.handoff.transcript import AnswerPrinter, Records
from ...debug.session import find_session
from ...operations.dispatch import dispatch, open_call
from ...operations.replies import failure
from .. import lldb_plugin
from ..lldb_plugin.options import OPTIONS, resolve
from .commands import require_extra
from .terminal import finish, terminal_caller, wants_json

if TYPE_CHECKING:
    from ...debug.handoff.conversation import Conversation

Command = TypeVar("Command", bound=Callable[..., None])
_RECORDS = {"last": Records.last_answer, "show": Records.read_log, "clear": Records.clear_log}
_BEGIN, _END = "# >>> device-debugger >>>", "# <<< device-debugger <<<"
_MODULE = "device_debugger_lldb"
_RECORDED = ("PATH", "DEVELOPER_DIR", "DEVICE_DEBUGGER_HOME", "XDG_STATE_HOME")
_MAX_FILE_BYTES = 2**20


def _handoff_flags(for_plugin: bool) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name, option in reversed(OPTIONS.items()):
            if for_plugin or not option.is_for_plugin:
                flag = f"--{name}/--no-{name}" if option.is_switch else f"--{name}"
                usual = f" Default: {option.spell(option.default)}." if option.default else ""
                metavar = "|".join(option.choices) or None
                add = click.option(flag, default=None, metavar=metavar, help=option.help + usual)
                command = add(command)
        return command

    return decorate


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
@_handoff_flags(for_plugin=False)
@click.option("--question", default="", help="What to ask the agent. Default: why it stopped.")
@click.option("--dry-run", is_flag=True, help="Show what the agent would get; do not start it.")
@click.option("--last", "record", flag_value="last", help="Print the last answer again.")
@click.option("--show-log", "record", flag_value="show", help="Print the debug log.")
@click.option("--clear-log", "record", flag_value="clear", help="Delete the debug log.")
@click.option("--json", "as_json", is_flag=True, help="Print the reply itself.")
def debug_command(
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
    stated, settings = _read_settings(flags)
    as_json = wants_json(as_json)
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
            with _stopped_program(call, argv, breakpoints, wait_s, keep) as brief:
                if terms is None or brief.get("state") != "stopped":
                    finish(brief, as_json)
                if dry_run:
                    click.echo(terms.preview(question, brief), nl=False)
                else:
                    _hand_over(call.with_timeout(60), terms, settings, question, brief, as_json)
        except DebuggerError as error:
            finish(failure(error), as_json)


@click.command("lldbinit")
@click.option("--install", is_flag=True, help="Write it into ~/.lldbinit, keeping the rest.")
@click.option("--bridge", is_flag=True, hidden=True)
@_handoff_flags(for_plugin=True)
def lldbinit_command(install: bool, bridge: bool, **flags: Any) -> None:
    """Print the lines that load the LLDB plugin, with your PATH and these settings."""
    if bridge:
        from ..lldb_bridge import LldbBridge

        LldbBridge().run()
        return
    snippet = _snippet(_read_settings(flags)[1])
    try:
        click.echo(_install(snippet) if install else snippet, nl=install)
    except (DebuggerError, OSError) as error:
        finish(failure(as_debugger_error(error)), as_json=False)


def _read_settings(flags: Json) -> tuple[Json, Json]:
    """Return the settings that the flags state, and all settings."""
    try:
        stated = {
            name: value if isinstance(value, bool) else OPTIONS[name].parse(value, f"--{name}")
            for name, value in flags.items()
            if value is not None
        }
        return stated, resolve(stated, os.environ)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


@contextlib.contextmanager
def _stopped_program(
    call: Call, argv: Sequence[str], breakpoints: Sequence[str], wait_s: float, keep: bool
) -> Iterator[dict[str, Any]]:
    """Run a program and yield its first stop's brief. End it afterwards, unless kept."""
    caller = call.caller
    # With --project, a path is still relative to the current folder.
    program = str(absolute(argv[0], caller.working_dir)) if "/" in argv[0] else argv[0]
    common = {"project": str(call.project.start)}
    if not keep:
        caller = replace(caller, lease_holder=ProcessId.current())
    start = {
        "program": program,
        "args": list(argv[1:]),
        "breakpoints": list(breakpoints),
        "control": bool(breakpoints),
        "duration_s": wait_s,
        "timeout_s": wait_s + 1800,
    }
    reply = dispatch({"operation": "debug_start", **start, **common}, caller)
    job = reply.get("job")
    if reply.get("state") == "running":
        warnings = [f"It did not stop within {wait_s:g} s, so it was paused."]
        warnings += reply.get("warnings", [])
        pause = {"operation": "debug_step", "action": "pause", "control": True, "job": job}
        reply = dispatch(pause | common, caller)
        reply["warnings"] = warnings + reply.get("warnings", [])
    try:
        yield reply
    finally:
        if job and not keep:
            ending = {"operation": "debug_stop", "job": job, "keep_app": False}
            dispatch(ending, replace(caller, is_cancelled=lambda: False))


def _hand_over(
    call: Call, terms: Terms, settings: Json, question: str, brief: Json, as_json: bool
) -> None:
    from ...debug.handoff.conversation import Conversation
    from .output import render

    # From here on lldb refuses anything unsafe, and allows control only if it was granted.
    find_session(call, brief["job"]).ask(call.scope, "restrict", control=settings["control"])
    if not as_json:
        render(brief)
    printer = AnswerPrinter(
        lambda text: None if as_json else click.echo(text, nl=False),
        lambda text: click.echo(text, nl=False, err=True),
        _confirm,
    )
    turn = Turn.of(settings, call.caller.is_cancelled)
    with closing(Conversation(terms, printer, Records(call.store), turn)) as conversation:
        try:
            answer = conversation.ask(question, brief, turn, is_last=True)
        except DebuggerError as error:
            evidence = _with_noticed(brief, conversation) if as_json else {}
            raise error.with_evidence(**evidence) from None
    if as_json:
        finish(_with_noticed(brief | {"answer": answer}, conversation), as_json)


def _with_noticed(reply: Json, conversation: "Conversation") -> Json:
    warnings = [*reply.get("warnings", []), *conversation.warnings]
    noticed = {"warnings": warnings, "changed_files": conversation.changed_files}
    return reply | {key: value for key, value in noticed.items() if value}


def _confirm(question: str) -> bool:
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _snippet(settings: dict[str, Any]) -> str:
    if settings["project"]:
        settings["project"] = str(Path(settings["project"]).expanduser().resolve())
    variables = {name: os.environ[name] for name in _RECORDED if os.environ.get(name)}
    variables |= {
        option.variable: option.spell(settings[name])
        for name, option in OPTIONS.items()
        if settings[name] != option.default
    }
    record = json.dumps({"command": OUR_COMMAND, "variables": variables})
    script = Path(lldb_plugin.__file__).with_name("load") / f"{_MODULE}.py"
    quoted = re.sub(r'([\\"`])', r"\\\1", str(script))
    return (
        f'{_BEGIN}\ncommand script import "{quoted}"\n'
        f"script {_MODULE}.commands.configure(lldb.debugger, {record!a})\n{_END}\n"
    )


def _install(snippet: str) -> str:
    """Put the snippet in ~/.lldbinit, leaving every other byte as it is."""
    file = (Path.home() / ".lldbinit").resolve()  # often a link into a repository of dotfiles
    old = read_user_file(file, _MAX_FILE_BYTES) if file.exists() else b""
    marks = list(re.finditer(rf"(?:{_BEGIN}|{_END})[ \t]*(?:\r\n?|\n|\Z)".encode(), old))
    found = [mark[0].strip().decode() for mark in marks]
    if b"\0" in old or found not in ([], [_BEGIN, _END]):
        flaw = "is not UTF-8, so lldb cannot read it" if b"\0" in old else "has unpaired markers"
        hint = f"Save it as UTF-8, with one {_BEGIN} before one {_END}, or neither."
        raise DebuggerError("invalid_input", f"{file} {flaw}. It was left as it is.", hint)
    if marks:
        new = old[: marks[0].start()] + os.fsencode(snippet) + old[marks[1].end() :]
    else:
        new = old + b"\n" * (old[-1:] not in (b"", b"\n")) + os.fsencode(snippet)
    if new == old:
        return f"{file} is up to date."
    mode = file.stat().st_mode if file.exists() else 0o600
    write_atomically(file, new)
    file.chmod(mode)
    shadows = sorted(path.name for path in Path.home().glob(".lldbinit-*"))
    warning = f" Where {' or '.join(shadows)} applies, lldb reads that instead." if shadows else ""
    return f"{file} now loads the plugin, from lldb's next start.{warning}"
