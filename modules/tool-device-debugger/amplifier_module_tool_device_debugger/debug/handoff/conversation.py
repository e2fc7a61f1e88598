"""A coding agent's process, and one session with it. This needs the `acp` extra."""

import asyncio
import contextlib
import json
import logging
import os
import tempfile
import time
from collections.abc import Awaitable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
import psutil
from acp import schema
from acp.connection import StreamEvent
from pydantic import ValidationError

from ...core.errors import DebuggerError
from ...core.processes import StopPolicy, end_group
from ...core.project import DISTRIBUTION
from ...core.text import one_line, tail
from .changes import Snapshot
from .client import AcpClient
from .terms import ASKING_MODES, SERVER_NAME, SESSION_META, Terms, Turn
from .transcript import AnswerPrinter, Records

T = TypeVar("T")
_HEARTBEAT_S = 5.0
_START_S = 120.0
_SERVER_SPAWN_S = 1.0
_SERVER_START_S = 20.0
_MAX_REMINDERS = 5
_REMINDER = "That request was refused, and would be again. Answer without it."
_SHOWN_FILES = 20
_TOO_LARGE = "The project is too large to watch its deepest folders for changes."
_MAX_LINE_BYTES = 32 * 2**20
_MAX_STRAY_LINES = 20  # a banner is no reason to give up
_SIGN_IN = acp.RequestError.auth_required().code
_CUT_SHORT = {
    "max_tokens": "reached its token limit",
    "max_turn_requests": "reached its limit of steps",
    "refusal": "declined to answer",
    "cancelled": "gave up",
}

# The SDK would print tracebacks for what we report in a sentence.
logging.getLogger("acp").addHandler(logging.NullHandler())
logging.getLogger("asyncio").addHandler(logging.NullHandler())


class Conversation:
    """A session with an agent. Any error closes it, as the agent's state is then unknown."""

    def __init__(self, terms: Terms, printer: AnswerPrinter, records: Records, turn: Turn) -> None:
        self.terms = terms
        self.questions = 0
        self.is_closed = False
        self.warnings: list[str] = []
        self.changed_files: list[str] = []  # during the latest question, against the terms
        self._printer, self._records, self._turn = printer, records, turn
        self._client = AcpClient(terms, printer)
        self._seen_place: object = None
        self._stray: list[str] = []
        self._child: asyncio.subprocess.Process | None = None
        self._has_missed_tools = False
        self._folder = tempfile.TemporaryDirectory(prefix="handoff-", ignore_cleanup_errors=True)
        self._listed = Path(self._folder.name, "listed")
        self._argv = terms.argv(self._listed)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `close`)
        self._loop = asyncio.new_event_loop()

    def start(self) -> None:
        """Start the agent ahead of the first question."""
        if self._child is None:
            with self._reporting_changes():
                self._launch()

    def ask(self, question: str, brief: dict[str, Any], turn: Turn, is_last: bool) -> str:
        place = [brief.get(key) for key in ("pid", "stop", "thread", "frame")]
        is_new = place != self._seen_place
        text = self.terms.prompt(question, brief if is_new else None, not self.questions)
        self._turn, self._client.asks_first, self._client.answer = turn, turn.asks_first, ""
        with self._reporting_changes():
            if self._child is None:
                self._launch()
            response = self._run(self._prompt(text), "answering", turn.timeout_s)
            has_tools = self._listed.exists()
            if is_last:  # before the files are compared, since its hooks may write as it ends
                self.close()
        self._report_missing_tools(has_tools)
        self._seen_place = place
        self.questions += 1
        if self._client.answer.strip():
            self._records.keep_answer(self._client.answer)
        ending = _CUT_SHORT.get(response.stop_reason)
        if self._client.has_stopped_at_refusal:
            message = f"{self.terms.name} stopped at each refusal, and gave no answer."
            raise DebuggerError("tool_failed", message, "--permissions prompt lets you decide.")
        if ending or not self._client.answer.strip():
            message = f"{self.terms.name} {ending or 'ended its turn without an answer'}."
            raise DebuggerError("tool_failed", message, "Ask again, or ask something narrower.")
        return self._client.answer

    def close(self) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        if self._child:
            end_group(self._child.pid, StopPolicy(grace_s=1.0))
        self._loop.run_until_complete(self._wind_down())
        self._loop.close()
        self._log("stderr", self._stderr_tail())
        self._errors.close()
        self._folder.cleanup()

    async def _prompt(self, text: str) -> schema.PromptResponse:
        """Send the prompt, and urge on Codex or Copilot, which end their turn at a refusal."""
        for words in (text, *[_REMINDER] * _MAX_REMINDERS):
            self._printer.end_line()
            self._client.since_refusal = None
            response = await self._connection.prompt(
                session_id=self._session, prompt=[schema.TextContentBlock(type="text", text=words)]
            )
            if not self._client.has_stopped_at_refusal:
                break
            self._client.answer = self._client.answer.removesuffix(self._client.since_refusal or "")
        return response

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.terms.root, self._records.store.root)

    def _launch(self) -> None:
        self._printer.note(f"Starting {self.terms.name}")
        self._run(self._start(self._argv), "starting", min(self._turn.timeout_s, _START_S))

    @contextlib.contextmanager
    def _reporting_changes(self) -> Iterator[None]:
        """Watch the files while the agent works. Between questions they are the person's affair."""
        before = self._snapshot()
        try:
            yield
        finally:
            self._printer.end_line()
            self._report_changes(before, self._snapshot())

    def _report_changes(self, before: Snapshot, after: Snapshot) -> None:
        if (before.unread or after.unread) and _TOO_LARGE not in self.warnings:
            self._warn(_TOO_LARGE)
        names = before.differences(after, only_git=self.terms.may_write)
        self.changed_files = [one_line(name, 200) for name in names[:_SHOWN_FILES]]
        if names:
            rule = "must keep out of .git" if self.terms.may_write else "had no --write"
            files = "1 file" if len(names) == 1 else f"{len(names)} files"
            self._warn(
                f"{self.terms.name} {rule}, yet it or something else changed {files}: "
                + ", ".join(self.changed_files)
            )

    def _report_missing_tools(self, has_tools: bool) -> None:
        if self.terms.tools and not (self._has_missed_tools or has_tools):
            self._has_missed_tools = True
            self._warn(
                f"{self.terms.name} never loaded the debugger's tools, so it could not look into "
                "the process. It may have to be told to trust this folder, or to allow MCP servers."
            )

    def _warn(self, text: str) -> None:
        self.warnings.append(text)
        self._printer.note(f"Warning: {text}", limit=5000)

    async def _start(self, argv: list[str]) -> None:
        terms = self.terms
        self._child = child = await asyncio.create_subprocess_exec(
            *argv,
            cwd=terms.root,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=self._errors,
            start_new_session=True,
            limit=_MAX_LINE_BYTES,
        )
        assert child.stdout
        messages = asyncio.StreamReader(_MAX_LINE_BYTES)
        self._filter_task = asyncio.create_task(self._filter_messages(child.stdout, messages))
        self._connection = acp.connect_to_agent(
            cast(acp.Client, self._client), child.stdin, messages, observers=[self._observe]
        )
        files = schema.FileSystemCapabilities(
            read_text_file=terms.uses_our_files,
            write_text_file=terms.uses_our_files and terms.may_write,
        )
        greeting = await self._connection.initialize(
            protocol_version=acp.PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities(fs=files, terminal=False),
            client_info=schema.Implementation(name=SERVER_NAME, version=version(DISTRIBUTION)),
        )
        if greeting.protocol_version != acp.PROTOCOL_VERSION:
            raise DebuggerError(
                "unsupported",
                f"{terms.name} speaks version {greeting.protocol_version} of ACP, and we speak "
                f"{acp.PROTOCOL_VERSION}.",
                "Upgrade the older of the two.",
            )
        command, *args = terms.server_argv
        variables = terms.server_env(self._listed)
        env = [schema.EnvVariable(name=name, value=text) for name, text in variables.items()]
        server = schema.McpServerStdio(name=SERVER_NAME, command=command, args=args, env=env)
        is_passed = terms.tools and not terms.takes_server_by_flag
        session = await self._connection.new_session(
            cwd=str(terms.root), mcp_servers=[server] if is_passed else [], **SESSION_META
        )
        self._session = session.session_id
        await self._set_asking_mode(session)
        if terms.tools:
            await self._wait_for_tools(child.pid)

    async def _set_asking_mode(self, session: schema.NewSessionResponse) -> None:
        """Make the agent ask before it changes anything. Claude and Codex start out not asking."""
        offered = [mode.id for mode in session.modes.available_modes] if session.modes else []
        if mode := next((mode for mode in ASKING_MODES if mode in offered), None):
            await self._connection.set_session_mode(session_id=self._session, mode_id=mode)
        else:
            self._warn(
                f"{self.terms.name} offers no mode that is known to ask before a change, so only "
                "its own settings hold it back."
            )

    async def _wait_for_tools(self, pid: int) -> None:
        """Wait while our server starts, since an agent may answer without waiting for it."""
        began = time.monotonic()
        while not self._listed.exists():
            is_starting = _has_descendant(pid, self.terms.server_argv[1:])
            if time.monotonic() - began > (_SERVER_START_S if is_starting else _SERVER_SPAWN_S):
                return
            await asyncio.sleep(0.1)

    async def _filter_messages(
        self, output: asyncio.StreamReader, messages: asyncio.StreamReader
    ) -> None:
        """Pass on protocol lines, and note others, which the SDK would silently skip."""
        with contextlib.suppress(ValueError):  # a line beyond the limit
            while len(self._stray) < _MAX_STRAY_LINES and (line := await output.readline()):
                if _is_message(line):
                    self._stray.clear()
                    messages.feed_data(line)
                elif line.strip():
                    self._stray.append(one_line(line[:400], 120))
                    self._log("stray", self._stray[-1])
        messages.feed_eof()
        while await output.read(2**16):  # asyncio closes a pipe only once it is read to its end
            pass

    async def _wind_down(self) -> None:
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._connection.close(), 1.0)
        if self._child:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._child.wait(), 1.0)
            # A helper that outlives the agent holds its pipes, and asyncio would then close them
            # after the loop, with a traceback. It has no public way to close them now.
            cast(Any, self._child)._transport.close()
            await asyncio.sleep(0)
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _run(self, work: Awaitable[T], doing: str, limit_s: float) -> T:
        try:
            return self._loop.run_until_complete(self._watched(work, doing, limit_s))
        except (DebuggerError, acp.RequestError, ValidationError, OSError) as error:
            failure = self._explained(error, doing).with_evidence(output=self._stderr_tail())
            self.close()
            raise failure from None

    async def _watched(self, work: Awaitable[T], doing: str, limit_s: float) -> T:
        task, client, name = asyncio.ensure_future(work), self._client, self.terms.name
        client.heard_at = began = time.monotonic()
        client.waited_s = 0.0
        while not (await asyncio.wait([task], timeout=0.1))[0]:
            elapsed_s = time.monotonic() - began - client.waited_s
            if self._turn.is_cancelled():
                raise DebuggerError("cancelled", f"{name} was interrupted.", "Ask again.")
            if elapsed_s > limit_s:
                message = f"{name} was still {doing} after {limit_s:g} s, so it was ended."
                raise DebuggerError("timeout", message, "Raise --timeout; --log records its work.")
            if time.monotonic() - client.heard_at > _HEARTBEAT_S:
                client.heard_at = time.monotonic()
                self._printer.note(f"{name} is still {doing}, {elapsed_s:.0f} s")
        if isinstance(task.exception(), ConnectionError) and self._child:
            with contextlib.suppress(TimeoutError):  # for its exit code
                await asyncio.wait_for(self._child.wait(), 1.0)
        return task.result()

    def _explained(self, error: Exception, doing: str) -> DebuggerError:
        name = self.terms.name
        is_cancelled = isinstance(error, DebuggerError) and error.code == "cancelled"
        if (self._stray and not is_cancelled) or isinstance(error, ValidationError):
            first = f": {self._stray[0]}" if self._stray else ""
            fate = error.message if isinstance(error, DebuggerError) else f"{name} failed."
            message = f"{fate} What it sent is not the Agent Client Protocol{first}"
            hint = "Check that the command starts the agent in its ACP mode."
            return DebuggerError("tool_failed", message.rstrip(".") + ".", hint)
        if isinstance(error, DebuggerError):
            return error
        if isinstance(error, acp.RequestError):
            detail = f" {json.dumps(error.data)}" if error.data else ""
            message = f"{name} failed while {doing}: {one_line(f'{error}{detail}', 400)}."
            if error.code == _SIGN_IN:
                return DebuggerError("denied", message, "Run that agent by itself, and sign in.")
            return DebuggerError("tool_failed", message, "--log records the whole exchange.")
        if self._child is None:
            message = f"{name} could not be started: {error}."
        elif self._child.returncode is None:
            message = f"{name} broke off while {doing}."
        else:
            message = f"{name} ended with code {self._child.returncode} while {doing}."
        return DebuggerError("tool_failed", message, "Check that it runs, and is up to date.")

    def _stderr_tail(self) -> str:
        size = os.fstat(self._errors.fileno()).st_size
        return tail(os.pread(self._errors.fileno(), 8000, max(0, size - 8000)), 8)

    def _observe(self, event: StreamEvent) -> None:
        if self._turn.is_logged:
            self._log(event.direction.value, json.dumps(event.message))

    def _log(self, source: str, text: str) -> None:
        if self._turn.is_logged and text:
            self._records.log(source, text)


def _has_descendant(pid: int, args: list[str]) -> bool:
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[1:] == args:
                    return True
    return False


def _is_message(line: bytes) -> bool:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(message, dict) and message.get("jsonrpc") == "2.0"
