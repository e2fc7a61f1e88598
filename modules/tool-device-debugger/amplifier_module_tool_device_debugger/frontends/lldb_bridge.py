"""The LLDB plugin's helper process. It reads JSON lines from stdin until lldb closes it."""

import contextlib
import io
import json
import os
import shlex
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..core.call import Call, Caller
from ..core.documents import Json
from ..core.errors import DebuggerError, as_debugger_error
from ..core.jobs.job import Job
from ..core.models import Request
from ..core.processes import ProcessId
from ..core.text import counted
from ..debug import session
from ..debug.handoff.terms import OUR_COMMAND, SERVER_NAME, Terms, Turn
from ..debug.handoff.transcript import AnswerPrinter, Records
from ..operations.dispatch import open_call
from .cli.commands import require_extra
from .cli.output import render

if TYPE_CHECKING:
    from ..debug.handoff.conversation import Conversation


class LldbBridge:
    """Each `do_` method is one order of the plugin. It returns what to print."""

    def __init__(self) -> None:
        self._lldb = os.getppid()
        self._channel = sys.stdout
        self._interrupted = threading.Event()
        self._printer = AnswerPrinter(self._say, self._say, self._confirm)
        store = self._call(None).store
        self._records = Records(store)
        self._socket = str(store.socket_path(f"lldb-{os.getpid()}"))
        self._conversation: Conversation | None = None
        self._served: Job | None = None

    def run(self) -> None:
        signal.signal(signal.SIGINT, lambda *_: self._interrupted.set())
        try:
            while line := sys.stdin.readline():
                order = json.loads(line)
                self._interrupted.clear()
                try:
                    self._say(getattr(self, f"do_{order.pop('do')}")(**order))
                    self._send(socket=self._socket)
                except Exception as error:
                    self._send(error=_error_text(error))
        finally:
            Path(self._socket).unlink(missing_ok=True)
            self.do_stop()

    def do_hello(self) -> str:
        Path(self._socket).unlink(missing_ok=True)
        return ""

    def do_ask(self, question: str, settings: Json) -> str:
        call = self._call_at_stop(settings)
        job = session.share(call, self._socket, is_served=False)
        try:
            brief = session.stopped_brief(call, job)
            if not settings["agent"]:
                with contextlib.redirect_stdout(io.StringIO()) as shown:
                    render({key: value for key, value in brief.items() if key != "job"})
                return f"{shown.getvalue()}[No agent is set. Choose one: agent config agent NAME]\n"
            if settings.get("dry_run"):
                return Terms.of(call, settings).preview(question, brief)
            conversation = self._conversation_for(call, settings)
            is_last = conversation is not self._conversation
            try:
                conversation.ask(question, brief, Turn.of(settings, self._is_cancelled), is_last)
            finally:
                if is_last:
                    conversation.close()
            return ""
        finally:
            job.stop()

    def do_start(self, settings: Json) -> str:
        if not settings["agent"]:
            raise DebuggerError("invalid_input", "No agent is set.", "Say: agent config agent NAME")
        self._conversation_for(self._call_at_stop(settings), settings).start()
        return self.do_status()

    def do_reset(self, settings: Json) -> str:
        self.do_stop()
        return self.do_start(settings)

    def do_stop(self) -> str:
        if self._conversation:
            self._conversation.close()
        self._conversation = None
        return "No conversation is open.\n"

    def do_status(self) -> str:
        talk, text = self._conversation, "No conversation is open."
        if talk and not talk.is_closed:
            asked = counted(talk.questions, "question")
            text = f"A conversation with {talk.terms.name} about {talk.terms.root} has had {asked}."
        if self._served and self._served.meta().state != "ended":
            text += f" The process is served as job {self._served.id}."
        return f"{text}\n"

    def do_serve(self, settings: Json) -> str:
        self.do_stop_serving()
        call = self._call_at_stop(settings, "served")
        self._served = session.share(call, self._socket, is_served=True)
        home = os.environ.get("DEVICE_DEBUGGER_HOME")
        command = ["env", f"DEVICE_DEBUGGER_HOME={call.store.root}"] if home else []
        line = shlex.join([*command, *OUR_COMMAND, "mcp", "--only", "debugger"])
        rights = "read and step" if settings["control"] else "read"
        return (
            f"The debug operations can now {rights} this process, as job {self._served.id}, "
            "until `serve stop`. To give them to a coding agent, run once:\n"
            f"  claude mcp add {SERVER_NAME} -- {line}\n"
            "For Codex, say codex in place of claude.\n"
        )

    def do_stop_serving(self) -> str:
        if self._served:
            self._served.stop()
        self._served = None
        return "The process is not served.\n"

    def do_last(self) -> str:
        return self._records.last_answer()

    def do_log(self) -> str:
        return self._records.read_log()

    def do_clear_log(self) -> str:
        return self._records.clear_log()

    def _conversation_for(self, call: Call, settings: Json) -> "Conversation":
        require_extra("acp", "acp")
        from ..debug.handoff.conversation import Conversation

        terms, kept = Terms.of(call, settings), self._conversation
        if settings["persist"] and kept and not kept.is_closed:
            if kept.terms == terms:
                return kept
            self._printer.note("The agent, its rights or its project changed: a new conversation")
            kept.close()
        turn = Turn.of(settings, self._is_cancelled)
        conversation = Conversation(terms, self._printer, self._records, turn)
        if settings["persist"]:
            self._conversation = conversation
        return conversation

    def _is_cancelled(self) -> bool:
        return self._interrupted.is_set() or os.getppid() != self._lldb

    def _call_at_stop(self, settings: Json, purpose: str = "asked") -> Call:
        if settings["project"]:
            return self._call(settings["project"], purpose)
        usual = self._conversation.terms.root if self._conversation else None
        folder = session.source_folder(self._call(None, folder=usual), self._socket)
        return self._call(None, purpose, folder or usual)

    def _call(
        self, project: str | None, purpose: str = "asked", folder: Path | None = None
    ) -> Call:
        owner = f"lldb-{os.getpid()}-{purpose}"
        caller = Caller(folder or Path.cwd(), owner, ProcessId.current(), {}, self._is_cancelled)
        return open_call(caller, Request(project=project), 120, needs_settings=False)

    def _confirm(self, question: str) -> bool:
        self._send(ask=question)
        return bool(json.loads(sys.stdin.readline() or "{}").get("allow"))

    def _say(self, text: str) -> None:
        if text:
            self._send(say=text)

    def _send(self, **message: Any) -> None:
        with contextlib.suppress(BrokenPipeError):  # lldb has gone, which stdin will show
            print(json.dumps(message), file=self._channel, flush=True)


def _error_text(error: Exception) -> str:
    if isinstance(error, click.ClickException):
        return error.message
    failure = as_debugger_error(error)
    return f"{failure.message} {failure.hint}\n{failure.evidence.get('output', '')}".strip()
