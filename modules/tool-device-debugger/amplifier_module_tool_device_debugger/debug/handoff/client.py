"""Our answers to a coding agent's requests: files, permissions, and the stream of its answer."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from acp import RequestError, schema

from ...core.errors import DebuggerError, as_debugger_error
from ...core.files import read_user_file
from ...core.text import clean, decode_saved, one_line
from .terms import Terms

# The person who reads an agent's answer.


class AnswerPrinter:
    """Keeps our notes on lines of their own, between the pieces of a streamed answer."""

    def __init__(
        self,
        write_answer: Callable[[str], None],
        write_note: Callable[[str], None],
        confirm: Callable[[str], bool],
    ) -> None:
        self._write_answer = write_answer
        self._write_note = write_note
        self._confirm = confirm
        self._is_line_open = False

    def say(self, text: str) -> None:
        if text:
            self._write_answer(clean(text))
            self._is_line_open = not text.endswith("\n")

    def note(self, text: str) -> None:
        self.end_line()
        self._write_note(f"[{one_line(text, 300)}]\n")

    def allows(self, question: str) -> bool:
        self.end_line()
        return self._confirm(one_line(question, 1000))

    def end_line(self) -> None:
        if self._is_line_open:
            self.say("\n")


# Our answers to an agent's requests: files, permissions, and the stream of its reply.

_MAX_FILE_BYTES = 8 * 2**20
_MAX_ANSWER_CHARS = 2**20
_READS = ("read", "search", "think")
_WRITES = ("edit", "delete", "move")
_PATH_KEYS = ("path", "file_path", "absolute_path", "dir_path", "fileName")


class AcpClient:
    def __init__(self, terms: Terms, audience: AnswerPrinter) -> None:
        self._terms = terms
        self._audience = audience
        self._calls: dict[str, dict[str, Any]] = {}
        self.asks_first = False
        self.answer = ""
        self.heard_at = time.monotonic()
        self.waited_s = 0.0  # for the person, which is not the agent's time

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.AgentMessageChunk):
            if isinstance(update.content, schema.TextContentBlock):
                self.answer = (self.answer + clean(update.content.text))[-_MAX_ANSWER_CHARS:]
                self._audience.say(update.content.text)
                self.heard_at = time.monotonic()
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            self._known(update)
            if isinstance(update, schema.ToolCallStart):
                self._audience.note(update.title)
                self.heard_at = time.monotonic()

    async def read_text_file(
        self,
        session_id: str,
        path: str,
        line: int | None = None,
        limit: int | None = None,
        **_: Any,
    ) -> schema.ReadTextFileResponse:
        try:
            text = decode_saved(read_user_file(self._inside(path), _MAX_FILE_BYTES))
        except (DebuggerError, OSError) as error:
            raise self._refusal("read", path, error) from None
        rows = re.findall(r"[^\n]*\n|[^\n]+", text)[max(0, (line or 1) - 1) :]
        return schema.ReadTextFileResponse(content="".join(rows[:limit]))

    async def write_text_file(
        self, session_id: str, path: str, content: str, **_: Any
    ) -> schema.WriteTextFileResponse:
        try:
            file, data = self._inside(path), content.encode(errors="replace")
            if not self._terms.may_write:
                raise DebuggerError("denied", "Writing needs --write.", "")
            if self._is_gits(path):
                raise DebuggerError("denied", "It belongs to git, which could run it.", "")
            if file.exists() and not file.is_file():
                raise DebuggerError("invalid_input", "It is not a regular file.", "")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        except (DebuggerError, OSError) as error:
            raise self._refusal("write", path, error) from None
        self._audience.note(f"Wrote {file.relative_to(self._terms.root)}")
        return schema.WriteTextFileResponse()

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        # Never "always": the agent would store that, and it would outlive this conversation.
        wanted = "allow_once" if self._permits(self._known(tool_call)) else "reject_once"
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _known(self, update: Any) -> dict[str, Any]:
        """All that has been said of a tool call: each update holds only what is new."""
        call = self._calls.setdefault(update.tool_call_id, {})
        call.update(update.model_dump(exclude_none=True, exclude={"raw_output"}))
        return call

    def _permits(self, call: dict[str, Any]) -> bool:
        title, kind, paths = call.get("title", "a tool"), call.get("kind"), _paths_of(call)
        objection = None
        if outside := [path for path in paths if not self._is_inside(path)]:
            objection = f"{outside[0]} is outside the project"
        elif kind in _WRITES and not self._terms.may_write:
            objection = "changing files needs --write"
        elif kind in _WRITES and (gits := list(filter(self._is_gits, paths))):
            objection = f"{gits[0]} belongs to git"
        elif self.asks_first:
            began = time.monotonic()
            is_allowed = self._audience.allows(f"Allow {self._terms.name}: {title}?")
            self.waited_s += time.monotonic() - began
            return is_allowed
        elif not (kind in _READS or (kind in _WRITES and paths) or self._is_our_tool(call)):
            objection = "it may reach beyond the project; --permissions prompt lets you decide"
        if objection:
            self._audience.note(f"Refused {title}: {objection}")
        return objection is None

    def _is_our_tool(self, call: dict[str, Any]) -> bool:
        """Each agent has its own way to join a server's name to a tool's."""
        names = "|".join((*self._terms.tools, "details", "help"))
        pattern = rf"(mcp\W?_*)?(device.debugger[\W_]+)?({names})( \(device.debugger\b.*)?"
        is_named = any(re.fullmatch(pattern, call.get(key, "")) for key in ("name", "title"))
        return is_named and bool(self._terms.tools) and call.get("kind") in (None, "other")

    def _is_inside(self, path: str) -> bool:
        return "\0" not in path and self._real(path).is_relative_to(self._terms.root)

    def _is_gits(self, path: str) -> bool:
        """A hook there runs unseen, and no diff shows it. A Mac's disk ignores case."""
        return ".git" in map(str.casefold, self._real(path).relative_to(self._terms.root).parts)

    def _real(self, path: str) -> Path:
        return Path(os.path.realpath(self._terms.root / os.path.expanduser(path)))  # noqa: PTH111

    def _inside(self, path: str) -> Path:
        if not self._is_inside(path):
            raise DebuggerError("denied", "It is outside the project, or links out of it.", "")
        return self._real(path)

    def _refusal(self, verb: str, path: str, error: Exception) -> RequestError:
        failure = as_debugger_error(error)
        if failure.code == "not_found":
            return RequestError.resource_not_found(path)
        self._audience.note(f"Refused to {verb} {path}. {failure.message}")
        return RequestError(RequestError.invalid_params().code, failure.message)


def _paths_of(call: dict[str, Any]) -> list[str]:
    given = call.get("raw_input")
    stated = [given.get(key) for key in _PATH_KEYS] if isinstance(given, dict) else []
    stated += [part.get("path") for part in (*call.get("locations", []), *call.get("content", []))]
    return [path for path in stated if isinstance(path, str)]
