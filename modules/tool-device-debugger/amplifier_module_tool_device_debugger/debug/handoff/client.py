"""Our answers to a coding agent's requests: files, permissions, and the stream of its answer."""

import os
import re
import time
from pathlib import Path
from typing import Any

from acp import RequestError, schema

from ...core.documents import dig
from ...core.errors import DebuggerError, as_debugger_error
from ...core.files import read_user_file
from ...core.text import clean, decode_saved
from .git_folders import belongs_to_git, holds_git
from .terms import SERVER_NAME, Terms
from .transcript import AnswerPrinter

_MAX_FILE_BYTES = 8 * 2**20
_MAX_ANSWER_CHARS = 2**20
_READS = ("read", "search", "think")
_WRITES = ("edit", "delete", "move")
_PATH_KEYS = (
    *("path", "file_path", "absolute_path", "dir_path", "fileName", "notebook_path"),
    *("source", "destination", "old_path", "new_path"),
)
# What an agent says, in place of an answer, when a refusal makes it end its turn. It must not
# match a short answer, which may well say that the program aborted.
_CANCELLATION = re.compile(
    r"\W*(?:info: )?(?:operation|conversation|request|turn) (?:was )?"
    r"(?:cancell?ed|aborted|interrupted)(?: by (?:the )?user)?\W*",
    re.IGNORECASE,
)


class AcpClient:
    def __init__(self, terms: Terms, printer: AnswerPrinter) -> None:
        self._terms = terms
        self._printer = printer
        self._calls: dict[str, dict[str, Any]] = {}
        self.asks_first = False
        self.answer = ""
        self.since_refusal: str | None = None  # the part of the answer after the latest refusal
        self.heard_at = time.monotonic()
        self.waited_s = 0.0  # time spent waiting for the user, which the timeout leaves out

    @property
    def has_stopped_at_refusal(self) -> bool:
        said = self.since_refusal
        return said is not None and (
            not said.strip() or bool(_CANCELLATION.fullmatch(said.strip()))
        )

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.AgentMessageChunk):
            if isinstance(update.content, schema.TextContentBlock):
                self.answer = (self.answer + clean(update.content.text))[-_MAX_ANSWER_CHARS:]
                if self.since_refusal is not None:
                    self.since_refusal = (self.since_refusal + update.content.text)[:1000]
                self._printer.say(update.content.text)
                self.heard_at = time.monotonic()
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            if isinstance(update, schema.ToolCallStart):  # an id can be used again
                self._calls[update.tool_call_id] = {"first_title": update.title}
                self._printer.note(update.title)
                self.heard_at = time.monotonic()
            self._merge_update(update)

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
            if self._is_in_git_folder(path):
                raise DebuggerError("denied", "It belongs to git, which could run it.", "")
            if file.exists() and not file.is_file():
                raise DebuggerError("invalid_input", "It is not a regular file.", "")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        except (DebuggerError, OSError) as error:
            raise self._refusal("write", path, error) from None
        self._printer.note(f"Wrote {file.relative_to(self._terms.root)}")
        return schema.WriteTextFileResponse()

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        # Never "always": the agent would store that, and it would outlive this conversation.
        wanted = "allow_once" if self._permits(self._merge_update(tool_call)) else "reject_once"
        if wanted == "reject_once":
            self.since_refusal = ""
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _merge_update(self, update: Any) -> dict[str, Any]:
        """Add an update, which holds only new fields, to its tool call and return the call."""
        call = self._calls.setdefault(update.tool_call_id, {})
        new = update.model_dump(exclude_none=True, exclude={"raw_output"})
        call.update(new, field_meta=call.get("field_meta", {}) | new.get("field_meta", {}))
        return call

    def _permits(self, call: dict[str, Any]) -> bool:
        title, kind, paths = call.get("title", "a tool"), call.get("kind"), _paths_of(call)
        objection = None
        if outside := [path for path in paths if not self._is_inside(path)]:
            objection = f"{outside[0]} is outside the project"
        elif kind in _WRITES and not self._terms.may_write:
            objection = "changing files needs --write"
        elif kind in _WRITES and (in_git := list(filter(self._is_in_git_folder, paths))):
            objection = f"{in_git[0]} belongs to git"
        elif kind in ("delete", "move") and any(holds_git(self._real(path)) for path in paths):
            objection = "that folder holds git's own"
        elif kind == "switch_mode":
            objection = "in another mode it might stop asking"
        elif self.asks_first:
            began = time.monotonic()
            is_allowed = self._printer.allows(f"Allow {self._terms.name}: {title}?")
            self.waited_s += time.monotonic() - began
            return is_allowed
        elif not (kind in _READS or (kind in _WRITES and paths) or self._is_our_tool(call)):
            objection = "it may reach beyond the project; --permissions prompt lets you decide"
        if objection:
            self._printer.note(f"Refused {title}: {objection}")
        return objection is None

    def _is_our_tool(self, call: dict[str, Any]) -> bool:
        """Whether the call is to one of our tools, however the agent prefixes its name."""
        ours = (*self._terms.tools, "details", "help") if self._terms.tools else ()
        if stated := _stated_mcp_tool(call):
            return stated[0] == SERVER_NAME and stated[1] in ours
        if not ours or call.get("kind") not in (None, "other"):
            return False
        server, tool = "device[-_]debugger", f"({'|'.join(ours)})"
        in_full = re.compile(rf"(mcp\W?_*)?{server}[\W_]+{tool}|{tool} \({server}( .*)?\).*")
        title = call.get("title", "")
        if title in ours:  # Copilot names the server only when it announces the call
            title = call.get("first_title", "")
        return any(map(in_full.fullmatch, (title, call.get("name", ""))))

    def _is_inside(self, path: str) -> bool:
        return "\0" not in path and self._real(path).is_relative_to(self._terms.root)

    def _is_in_git_folder(self, path: str) -> bool:
        return belongs_to_git(self._terms.root, self._absolute(path))

    def _absolute(self, path: str) -> Path:
        return self._terms.root / os.path.expanduser(path)  # noqa: PTH111

    def _real(self, path: str) -> Path:
        return Path(os.path.realpath(self._absolute(path)))

    def _inside(self, path: str) -> Path:
        if not self._is_inside(path):
            raise DebuggerError("denied", "It is outside the project, or links out of it.", "")
        return self._real(path)

    def _refusal(self, verb: str, path: str, error: Exception) -> RequestError:
        failure = as_debugger_error(error)
        if failure.code == "not_found":
            return RequestError.resource_not_found(path)
        self._printer.note(f"Refused to {verb} {path}. {failure.message}")
        return RequestError(RequestError.invalid_params().code, failure.message)


def _stated_mcp_tool(call: dict[str, Any]) -> tuple[object, object] | None:
    """Return the server and tool of an MCP call, from an agent that states them."""
    if gemini := dig(call, "field_meta", "gemini-cli", "mcp"):
        return dig(gemini, "server_name"), dig(gemini, "tool_name")
    if dig(call, "field_meta", "is_mcp_tool_call"):  # Codex
        return dig(call, "raw_input", "server"), dig(call, "raw_input", "tool")
    return None


def _paths_of(call: dict[str, Any]) -> list[str]:
    given = call.get("raw_input")
    stated = [given.get(key) for key in _PATH_KEYS] if isinstance(given, dict) else []
    stated += [part.get("path") for part in (*call.get("locations", []), *call.get("content", []))]
    return [path for path in stated if isinstance(path, str)]
