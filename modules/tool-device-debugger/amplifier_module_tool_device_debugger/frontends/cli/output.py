"""Printing a reply for people. Each field's type decides its layout, for any operation."""

import json
import sys
from typing import Any

import click
from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

_COLOURS = {
    "green": ("ok", "passed", "proved", "running", "held"),
    "yellow": ("warn", "inconclusive", "stopped", "not checked"),
    "red": ("fail", "failed", "lost", "did not hold"),
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}
_SHOWN_SEPARATELY = ("ok", "summary", "error", "lines", "verdict", "proof")
_UNWRAPPED_COLUMNS = 400


def render(reply: dict[str, Any]) -> None:
    is_only_error = reply.keys() <= {"ok", "summary", "error"} and not reply["ok"]
    stream = sys.stderr if is_only_error else sys.stdout
    console = Console(file=stream, width=None if stream.isatty() else _UNWRAPPED_COLUMNS)
    colour = _STYLES.get(
        reply.get("verdict") or reply.get("proof", ""), "green" if reply["ok"] else "red"
    )
    _show(console, Text(reply["summary"], f"bold {colour}"))
    print_lines(reply.get("lines", []))
    _show(console, _fields({k: v for k, v in reply.items() if k not in _SHOWN_SEPARATELY}))
    if error := reply.get("error"):
        _show(console, Text.assemble((f"{error['code']}: ", "red"), error.get("hint", "")))


def print_lines(lines: list[list[Any]]) -> None:
    if lines:
        click.echo("\n".join(f"{click.style(f'{n:>6}', dim=True)}  {text}" for n, text in lines))


def _show(console: Console, renderable: RenderableType) -> None:
    with console.capture() as captured:
        console.print(renderable)
    for line in captured.get().splitlines():
        console.file.write(line.rstrip() + "\n")
    console.file.flush()


def _fields(fields: dict[str, Any]) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    blocks: list[RenderableType] = []
    for name, value in fields.items():
        is_rows = isinstance(value, list) and all(isinstance(item, dict) for item in value)
        if is_rows or isinstance(value, dict) or "\n" in _text(value):
            is_nested = isinstance(value, dict) and name != "example"
            body = _table(value) if is_rows else _fields(value) if is_nested else _cell(value)
            blocks += [Text(name, "bold"), Padding(body, (0, 0, 0, 2), expand=False)]
        else:
            grid.add_row(Text(name), _cell(value))
    return Group(*([grid] if grid.row_count else []), *blocks)


def _table(rows: list[dict[str, Any]]) -> Table:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(_cell(row.get(name, "")) for name in columns))
    return table


def _cell(value: Any) -> Text:
    # Text, never a string: Rich would read an app's brackets as markup.
    text = _text(value)
    return Text(text, _STYLES.get(text, ""))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    if len(value) == 2 and isinstance(value[0], int) and isinstance(value[1], str):
        return f"{value[0]}  {value[1]}"
    are_words = all(isinstance(item, str) and " " not in item for item in value)
    return (", " if are_words else "\n").join(map(_text, value))
