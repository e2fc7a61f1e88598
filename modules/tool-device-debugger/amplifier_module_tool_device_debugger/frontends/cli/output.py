"""Printing a reply for people: the summary, then what decided it, then the rest.

Each field's type decides its layout, for any operation. Only a terminal's lines are wrapped, so
that a pipe gets each value whole. This runs at the end of every call, where importing a layout
library would take longer than `status` does.
"""

import itertools
import json
import os
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import click

from ...core.documents import Json
from ...core.text import kept_length

_COLOURS = {
    "green": ("ok", "passed", "proved", "running", "held"),
    "yellow": ("warn", "inconclusive", "stopped", "not checked"),
    "red": ("fail", "failed", "lost", "did not hold"),
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words}
_SHOWN_SEPARATELY = ("ok", "summary", "error", "lines", "verdict", "proof")
# What decided a verdict or a proof, in the order in which it is shown.
_FINDINGS = ("checks", "before", "after", "steps", "crash", "issues", "changed_code", "requests")
_LOG_FIELDS = ("lines", "nearest", "last_lines")
_GAP = "  "
_MIN_TEXT_COLUMNS = 12
# A line is known by its number and this much of its text, since some fields shorten it.
_KEY_CHARS = 40
_MIN_WRAPPED_COLUMN = 24


class _Label(NamedTuple):
    """What starts a line. The text after it wraps to line up with itself."""

    text: str = ""
    colour: str | None = None  # with none, it is dim


def render(reply: Json) -> None:
    is_only_error = reply.keys() <= {"ok", "summary", "error"} and not reply["ok"]
    page = _Page(sys.stderr if is_only_error else sys.stdout)
    page.whole = {_key(line): line[1] for line in reply.get("lines", [])}
    outcome = reply.get("verdict") or reply.get("proof", "")
    colour = _COLOUR_OF.get(outcome, "green" if reply["ok"] else "red")
    page.write(reply["summary"], fg=colour, bold=True)
    rest = {name: value for name, value in reply.items() if name not in _SHOWN_SEPARATELY}
    if outcome and "requests" in rest:
        told = {row for check in rest.get("checks", []) for row in check.get("requests", [])}
        rest["requests"] = [row for row in rest["requests"] if row not in told]
    for name in (*_FINDINGS, "warnings") if outcome else ():
        if finding := rest.pop(name, None):
            page.fields({name: finding})
    if outcome and page.unseen(reply.get("lines", [])):
        page.write("other lines" if page.seen else "lines", bold=True)
    page.log(reply.get("lines", []))
    page.fields(rest)
    if error := reply.get("error"):
        page.write(error.get("hint", ""), label=_Label(f"{error['code']}: ", "red"))


def print_lines(lines: list[list[Any]]) -> None:
    _Page(sys.stdout).log(lines)


class _Page:
    """A stream, its width, and the lines of the log that it has shown."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._width = _columns_of(stream)
        is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._has_colour = not is_plain and (stream.isatty() or bool(os.environ.get("FORCE_COLOR")))
        self.seen: set[tuple[int, str]] = set()
        self.whole: dict[tuple[int, str], str] = {}  # to show in place of a shortened copy

    def write(self, text: str, indent: int = 0, label: _Label | None = None, **style: Any) -> None:
        self._print(list(self._laid_out(text, indent, label or _Label(), style)))

    def unseen(self, lines: list[list[Any]]) -> list[list[Any]]:
        return [line for line in lines if _key(line) not in self.seen]

    def log(self, lines: list[list[Any]], indent: int = 0) -> None:
        """Print those of a log's lines that have not been shown yet."""
        rows: list[str] = []
        for line in self.unseen(lines):
            self.seen.add(_key(line))
            text = max(line[1], self.whole.get(_key(line), ""), key=kept_length)
            rows += self._laid_out(text, indent, _Label(f"{line[0]:>6}{_GAP}"), {})
        self._print(rows)

    def other_lines(self, lines: list[list[Any]], indent: int) -> None:
        """Print numbered lines of a file or of a command's output, which are not the log's."""
        for number, text in lines:
            self.write(text, indent, _Label(f"{number:>6}{_GAP}"))

    def fields(self, fields: Json, indent: int = 0) -> None:
        """Print the short values beside their names, and then the others under theirs."""
        short = {name: value for name, value in fields.items() if _is_short(name, value)}
        widest = max(map(_cells, short), default=0)
        for name, value in short.items():
            label = _Label(_padded(name, widest) + _GAP)
            self.write(_text(value), indent, label, fg=_COLOUR_OF.get(_text(value)))
        for name, value in fields.items():
            if name not in short:
                self._section(name, value, indent)

    def _section(self, name: str, value: Any, indent: int) -> None:
        inner = indent + len(_GAP)
        if name in _LOG_FIELDS and _is_log(value):
            if self.unseen(value):
                self.write(name, indent, bold=True)
                self.log(value, indent)
            return
        self.write(name, indent, bold=True)
        if name in ("before", "after") and isinstance(value, dict):
            self.seen.clear()  # each side of a proof has a log of its own
            self.fields(value, inner)
        elif name == "source" and isinstance(value, dict) and _is_log(value.get("lines")):
            self.fields({key: item for key, item in value.items() if key != "lines"}, inner)
            self.other_lines(value["lines"], indent)
        elif isinstance(value, dict):
            self.fields(value, inner)
        elif not _is_rows(value):
            self.write(_text(value), inner)
        elif all("expect" in row and "status" in row for row in value):
            for check in value:
                text = f"{_text(check['expect'])}{_GAP}{check.get('detail', '')}"
                self._outcome(check, inner, "status", text, ("expect", "detail"))
        elif all({"operation", "ok", "summary"} <= row.keys() for row in value):
            for step in value:
                text = f"{step['operation']}{_GAP}{step['summary']}"
                told = ("operation", "summary", "selector", "changed")
                self._outcome(
                    step | {"ok": "ok" if step["ok"] else "failed"}, inner, "ok", text, told
                )
        else:
            self._table(value, inner)

    def _outcome(self, row: Json, indent: int, key: str, text: str, told: tuple[str, ...]) -> None:
        """Print how a check or a step ended, with its evidence under it."""
        word = row[key]
        self.write(text, indent, _Label(word + _GAP, _COLOUR_OF.get(word)))
        inner = indent + len(_GAP)
        is_output = not row.get("expect", {}).keys().isdisjoint(("output", "no_output"))
        (self.other_lines if is_output else self.log)(row.get("lines", []), inner)
        self.fields({k: v for k, v in row.items() if k not in (key, "lines", *told)}, inner)

    def _table(self, rows: list[Json], indent: int) -> None:
        """Print rows in columns or, if those do not fit, one under another."""
        names = list(dict.fromkeys(name for row in rows for name in row))
        grid = [names, *([_text(row.get(name, "")) for name in names] for row in rows)]
        widths = [max(map(_cells, column)) for column in zip(*grid, strict=True)]
        if self._width:
            widths = _narrowed(widths, self._width - indent - len(_GAP) * (len(widths) - 1))
        is_flat = all(_is_short(name, value) for row in rows for name, value in row.items())
        if not (is_flat and widths):
            for position, row in enumerate(rows):
                self._print([""] * bool(position))
                self.fields(row, indent)
            return
        for cells in grid:
            columns = map(_wrapped, cells, widths) if self._width else ([cell] for cell in cells)
            for parts in itertools.zip_longest(*columns, fillvalue=""):
                styled = (
                    self._styled(part, fg=_COLOUR_OF.get(part), dim=cells is names or None)
                    + " " * (width - _cells(part))
                    for part, width in zip(parts, widths, strict=True)
                )
                self._print([" " * indent + _GAP.join(styled)])

    def _laid_out(self, text: str, indent: int, label: _Label, style: Json) -> Iterator[str]:
        start = self._styled(label.text, fg=label.colour, dim=label.colour is None or None)
        margin = indent + _cells(label.text)
        if self._width and label.text and self._width - margin < _MIN_TEXT_COLUMNS:
            yield from self._laid_out(label.text.strip(), indent, _Label(), {"fg": label.colour})
            yield from self._laid_out(text, indent + len(_GAP), _Label(), style)
            return
        room = max(self._width - margin, 2) if self._width else None
        parts = (part for line in text.split("\n") for part in _wrapped(line, room))
        for position, part in enumerate(parts):
            yield (" " * margin if position else " " * indent + start) + self._styled(part, **style)

    def _styled(self, text: str, fg: str | None = None, **weight: Any) -> str:
        if not (text and self._has_colour and (fg or any(weight.values()))):
            return text
        return click.style(click.style(text, fg, reset=False), **weight)

    def _print(self, rows: list[str]) -> None:
        if rows:
            text = "\n".join(row.rstrip(" ") for row in rows)
            click.echo(text, self._stream, color=self._has_colour)


def _key(line: list[Any]) -> tuple[int, str]:
    return line[0], line[1][:_KEY_CHARS]


def _columns_of(stream: TextIO) -> int | None:
    if not stream.isatty():
        return None
    stated = os.environ.get("COLUMNS", "")
    return (stated.isdecimal() and int(stated)) or os.get_terminal_size(stream.fileno())[0] or 80


def _narrowed(widths: list[int], room: int) -> list[int]:
    """Narrow the widest columns until all fit. Returns none if that would be hard to read."""
    for limit in range(max(room, _MIN_WRAPPED_COLUMN), _MIN_WRAPPED_COLUMN - 1, -1):
        if sum(narrowed := [min(width, limit) for width in widths]) <= room:
            return narrowed
    return []


def _wrapped(line: str, room: int | None) -> list[str]:
    if room is None:
        return [line]
    line = line.expandtabs()
    if _cells(line) <= room:
        return [line]
    # A line's own indent, as in an outline or a traceback, holds for its continuation too.
    indent = " " * min(len(line) - len(line.lstrip(" ")), room // 2)
    if line.isascii():
        return textwrap.wrap(line, room, subsequent_indent=indent, break_on_hyphens=False) or [""]
    from rich.cells import chop_cells

    # textwrap counts characters, and some take two columns.
    rows = [indent]
    for word in re.findall(r"[^ ]+ *", line):
        if rows[-1] != indent and _cells(rows[-1] + word.rstrip(" ")) > room:
            rows.append(indent)
        first, *rest = chop_cells(word.rstrip(" "), max(room - len(indent), 2))
        rows[-1] += first
        rows += [indent + piece for piece in rest]
        rows[-1] += word[len(word.rstrip(" ")) :]
    return [row.rstrip(" ") for row in rows]


def _cells(text: str) -> int:
    """Count the columns that text takes, which for some characters is two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _cells(text))


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(r, dict) for r in value)


def _is_numbered(value: Any) -> bool:
    return isinstance(value, list) and list(map(type, value)) == [int, str]


def _is_log(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_numbered, value))


def _is_short(name: str, value: Any) -> bool:
    """Say whether a value goes beside its name."""
    if isinstance(value, dict):
        return name in ("example", "expect", "selector")  # JSON that a person may copy
    is_list_of_findings = isinstance(value, list) and name in (*_FINDINGS, "warnings")
    return not (is_list_of_findings or _is_rows(value) or _is_log(value) or "\n" in _text(value))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    if _is_numbered(value):
        return f"{value[0]}{_GAP}{value[1]}"
    are_words = all(isinstance(item, str | int) and " " not in str(item) for item in value)
    return (", " if are_words else "\n").join(map(_text, value)) or "none"
