"""Collecting a log's errors and warnings, each error with the source and notes printed under it."""

import os
import re
from collections import Counter

from .build_report import COMPILER_CRASHED, Diagnostic
from .excerpts import fitted

MAX_MESSAGE_CHARS = 1000
_MAX_LISTED = 10_000
_MAX_NOTES = 8
_NOTE_CHARS = 300
_LEVEL = re.compile(r"(?:^|: )(?:fatal )?(error|warning|note|remark): ")
_POSITION = re.compile(r"(?P<file>.+?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?")
_TOOL = re.compile(r"[\w.+-]+(?:\[[\d:]+\])?")
_IN_TARGET = re.compile(r" \(in target '(.{1,255}?)'(?: from project '.{0,255}')?\)$")
_PART_OF_FILE = re.compile(r"(/[^:]+\.\w+):(\S.*)")  # an object of a storyboard, or an asset
_ECHO = re.compile(r" *+(?:(\d*+) *+\|(.*)|:|\+-.*)")
_NOTE_IN_ECHO = re.compile(r"[ |]*[`|]- note: (.*)")
_EXPANSION = re.compile(r"macro expansion [#@]|.*@__swiftmacro_")
_IDLE_NOTE = re.compile(r"(?:add|do you want to add protocol) stubs|in expansion of macro")
_CYCLE_STEP = ("→", "○", "Cycle path:")
_NOT_THE_PROJECT = re.compile(r"/(?:DerivedData|SourcePackages)/")
_PROJECT_DEPTH = 3  # a folder as shallow as /Users/name cannot be a project's root

_DUMP_ENTRY = re.compile(r"\d+\.\s+(.*)|(for .*)")
_DUMP_PLACE = re.compile(
    r"(?: \(?at \[?|^(?=/))(?P<file>(?:(?! at )[^:]){1,1000})"
    r":(?P<line>\d{1,9}):(?P<column>\d{1,9})(?:: |.*)"
)
_DUMP_DETAIL = re.compile(r" #\d+| on SILFunction \S+| \"@\S+|(?<=Request)\(.*")

Key = tuple[object, ...]


def parse_diagnostic(text: str) -> tuple[str, str, Diagnostic] | None:
    """Parse a line into its level, the text before that, and what it says."""
    found = _LEVEL.search(text)
    if not found:
        return None
    place, message = text[: found.start()].removeprefix("`- "), text[found.end() :]
    if not (diagnostic := _located(place)):
        return None
    if target := _IN_TARGET.search(message):
        message, diagnostic.target = message[: target.start()], target[1]
    diagnostic.message = (
        fitted(message, MAX_MESSAGE_CHARS) if message[MAX_MESSAGE_CHARS:] else message
    )
    return found[1], place, diagnostic


class Diagnostics:
    """The distinct errors and warnings of a log. The latest error stays open for what follows."""

    def __init__(self) -> None:
        self.errors: dict[Key, Diagnostic] = {}
        self.warnings: dict[Key, Diagnostic] = {}
        self.unlisted: Counter[str] = Counter()
        self.folder = ""  # where the latest step ran
        self.open: Diagnostic | None = None
        self._folders: set[str] = set()  # each holds a diagnostic's file and its step's folder
        self._is_unplaced = False  # the open error awaits its place in the user's source
        self._is_dump = False
        self._echoed: Diagnostic | None = None  # the error or note whose source is being quoted
        self._echoed_line = 0
        self._bare_rows: list[str] | None = None  # what may be the open error's source

    @property
    def root(self) -> str | None:
        return min(sorted(self._folders), key=len, default=None)

    def add(self, level: str, found: Diagnostic) -> bool:
        """Add an error or a warning, or attach a note. Returns whether it is new."""
        if level == "note":
            self._add_note(found)
            return False
        self.close()
        if level == "remark":
            return False
        # Two uses of one macro fail at the same place in their expansions.
        self._is_unplaced = level == "error" and bool(_EXPANSION.match(found.file or ""))
        is_new = self._is_unplaced or self._keep(level, found)
        if is_new and level == "error":
            self.open = self._echoed = found
            self._bare_rows = [] if found.column else None
        return is_new

    def add_compiler_crash(self, said_before: str) -> None:
        """Open an error for the "Stack dump:" that follows."""
        self.close()
        self.open, self._is_unplaced, self._is_dump = Diagnostic(COMPILER_CRASHED), True, True
        if said_before:
            self.open.notes.append(fitted(said_before, _NOTE_CHARS))

    def close(self) -> None:
        if self.open and self._is_unplaced:
            self._keep("error", self.open)
        self.open = self._echoed = self._bare_rows = None
        self._is_unplaced = self._is_dump = False

    def demote_errors(self) -> None:
        """Turn errors into warnings: a script can print "error:" in a build that succeeds."""
        self.close()
        for error in self.errors.values():
            error.notes = []
            self._keep("warning", error)
        self.errors.clear()

    def discard(self, errors: list[Diagnostic]) -> None:
        for error in errors:
            self.errors.pop(_key(error), None)

    def continues(self, text: str, line: str) -> bool:
        """Read a line under the open error, and return whether it was a part of that error."""
        assert self.open
        if self._is_dump:
            return self._read_dump(self.open, text)
        if self.open.message.startswith("Cycle ") and text.startswith(_CYCLE_STEP):
            self._note(text.lstrip("→○ "))
            return True
        if self._echoed and self._echoed.line and (row := _ECHO.fullmatch(line)):
            self._read_echo(self.open, self._echoed, row[1], row[2] or "")
            return True
        if self._bare_rows is not None:
            self._read_bare_source(self.open, self._bare_rows, text)
        return False

    def _read_echo(self, error: Diagnostic, of: Diagnostic, number: str | None, text: str) -> None:
        """Read a row of quoted source. Swift 6 draws the notes about that file among the rows."""
        self._bare_rows = None
        if number:
            self._echoed_line = int(number[:9])
            if (of.file, self._echoed_line) == (error.file, error.line) and not error.source:
                error.source = text.strip()[:200]
        elif note := _NOTE_IN_ECHO.match(text):
            self._note(note[1], of.file, self._echoed_line)

    def _read_bare_source(self, error: Diagnostic, rows: list[str], text: str) -> None:
        if not rows and not text.startswith(("/", "`- /")):
            rows.append(text[:200])
            return
        # A bare line is known to be source by the caret under it, which Swift omits after an emoji.
        has_caret = "^" in text and not text.strip(" \t~^")
        if rows and (has_caret or text.startswith(f"{error.file}:")):
            error.source = rows[0]
        self._bare_rows = None

    def _read_dump(self, error: Diagnostic, text: str) -> bool:
        """Read what a compiler was doing when it crashed. The last entry is the innermost."""
        if not (entry := _DUMP_ENTRY.match(text[:2000])):
            if re.match(r"Stack dump without|#?\d+ +\S", text):
                self.close()
            return False
        doing = entry[1] or entry[2]
        if doing.startswith("While running user code"):  # the script crashed, not its interpreter
            self._is_unplaced = False
            self.close()
        elif (place := _DUMP_PLACE.search(doing)) or (doing.startswith("While") and not error.file):
            if place:
                error.file, error.line = place["file"], int(place["line"])
                error.column, doing = int(place["column"]), doing.replace(place[0], "")
            doing = _DUMP_DETAIL.sub("", re.sub(r"evaluating request \w+\(", "working on ", doing))
            lead = error.message if entry[2] else COMPILER_CRASHED
            error.message = fitted(f"{lead} {doing[:1].lower()}{doing[1:]}", _NOTE_CHARS)
        return True

    def _add_note(self, note: Diagnostic) -> None:
        if not self.open or not note.file:  # a note with no place is the build system's own
            return
        self._echoed, self._bare_rows = note, None
        if self._is_unplaced and not self._is_dump and not _EXPANSION.match(note.file):
            error = self.open
            error.file, error.line, error.column = note.file, note.line, note.column
            error.source, self._bare_rows, self._is_unplaced = None, [], False
            error.notes.append("The error is in the code that the macro here expands to.")
            self._keep("error", error)
        elif self.open.line:
            self._note(note.message, note.file, note.line)

    def _note(self, message: str, file: str | None = None, line: int | None = None) -> None:
        assert self.open
        if _IDLE_NOTE.match(message) or _EXPANSION.match(file or ""):
            return
        place = f"{file}:{line}: " if file and line else f"{file}: " if file else ""
        note = place + fitted(message, _NOTE_CHARS)
        if len(self.open.notes) < _MAX_NOTES and note not in self.open.notes:
            self.open.notes.append(note)

    def _keep(self, level: str, found: Diagnostic) -> bool:
        kept = self.errors if level == "error" else self.warnings
        if (key := _key(found)) in kept:
            return False
        if len(kept) >= _MAX_LISTED:
            self.unlisted[f"{level}s"] += 1
            return False
        kept[key] = found
        file = found.file or ""
        if self.folder and file.startswith("/") and not _NOT_THE_PROJECT.search(file):
            folder = self.folder.removesuffix("/Pods")
            shared = os.path.commonpath([folder, file])
            if shared == folder or shared.count("/") >= _PROJECT_DEPTH:
                self._folders.add(shared)
        return True


def _key(found: Diagnostic) -> Key:
    return found.file, found.line, found.column, found.message


def _located(place: str) -> Diagnostic | None:
    """Parse the text before "error:": nothing, a tool or a path. None for echoed source code."""
    place = place.partition(":PACKAGE-TARGET:")[0].removesuffix(":")
    position = _POSITION.fullmatch(place)
    file = position["file"] if position else place
    if file.startswith("/") and not file.startswith(("//", "/*")):
        file = file.partition(": ")[0]
        if part := _PART_OF_FILE.fullmatch(file):
            return Diagnostic("", part[1], notes=[f"It is about {part[2][:200]} in that file."])
    elif not place or place == "<unknown>:0" or (_TOOL.fullmatch(place) and not position):
        return Diagnostic("")
    elif not position or not re.fullmatch(r"[\w@.][^\"()=]*\.\w+|macro expansion [#@]\w+", file):
        return None
    if not position:
        return Diagnostic("", file)
    column = int(position["column"] or 0) or None
    return Diagnostic("", file, int(position["line"]) or None, column)
