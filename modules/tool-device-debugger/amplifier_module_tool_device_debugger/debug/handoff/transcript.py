"""Printing a coding agent's answer, and keeping it and the debug log. This needs no extra."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.files import read_record, write_record
from ...core.store import Store
from ...core.text import clean, cut, one_line

_VERSION = 1
_LOG_BYTES = 4 * 2**20
_ENTRY_CHARS = 20_000


@dataclass
class AnswerPrinter:
    """Keeps our notes on lines of their own, between the pieces of a streamed answer."""

    write_answer: Callable[[str], None]
    write_note: Callable[[str], None]
    confirm: Callable[[str], bool]
    _is_line_open: bool = False

    def say(self, text: str) -> None:
        if text:
            self.write_answer(clean(text))
            self._is_line_open = not text.endswith("\n")

    def note(self, text: str, limit: int = 300) -> None:
        self.end_line()
        self.write_note(f"[{one_line(text, limit)}]\n")

    def allows(self, question: str) -> bool:
        self.end_line()
        return self.confirm(one_line(question, 1000))

    def end_line(self) -> None:
        if self._is_line_open:
            self.say("\n")


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    def log(self, source: str, text: str) -> None:
        file = self._file("debug.log")
        if file.exists() and file.stat().st_size > _LOG_BYTES:
            file.write_bytes(file.read_bytes()[-_LOG_BYTES // 2 :].partition(b"\n")[2])
        entry = f"{time.strftime('%F %T')} {source} {clean(cut(text, _ENTRY_CHARS)).rstrip()}\n"
        descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "ab") as log:
            log.write(entry.encode())

    def read_log(self) -> str:
        file = self._file("debug.log")
        text = clean(file.read_bytes()) if file.exists() else ""
        return text or "The debug log is empty. --log turns it on.\n"

    def clear_log(self) -> str:
        self._file("debug.log").unlink(missing_ok=True)
        return "The debug log was cleared.\n"

    def keep_answer(self, answer: str) -> None:
        write_record(self._file("last_answer.json"), _VERSION, {"answer": answer})

    def last_answer(self) -> str:
        if record := read_record(self._file("last_answer.json"), _VERSION):
            return f"{record['answer'].rstrip()}\n"
        raise DebuggerError("not_found", "No agent has answered yet.", "Ask one first.")

    def _file(self, name: str) -> Path:
        return self.store.area("agents") / name
