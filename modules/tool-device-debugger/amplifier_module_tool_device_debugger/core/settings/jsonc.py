"""JSON as people save it: any BOM or line end, comments, trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from ..errors import DebuggerError

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
# Pasted from a page or a chat, and invisible in the editor.
_ODD_SPACE = re.compile(rf"({_STRING})|[\xa0\u200b\u2060\ufeff\x1a]")


def _blank(found: re.Match[str]) -> str:
    """Keep a string; turn anything else into spaces, so that line numbers still hold."""
    return found[1] or re.sub(r"[^\n]", " ", found[0])


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if key in merged and merged[key] != value:
            raise KeyError(key)
        merged[key] = value
    return merged


def line_of_key(text: str, key: str) -> int:
    """The last line that sets `key`."""
    places = [found.start() for found in re.finditer(rf'"{re.escape(key)}"\s*:', text)]
    return text.count("\n", 0, places[-1] if places else 0) + 1


def without_comments(text: str) -> str:
    for pattern in (_COMMENT, _ODD_SPACE, _TRAILING_COMMA):
        text = pattern.sub(_blank, text)
    return text


def parse_object(text: str, path: Path) -> dict[str, Any]:
    """Parse the output of `without_comments`. An empty file is an empty object."""
    hint = "Fix that line. Comments and trailing commas are fine."
    try:
        data = json.loads(text, object_pairs_hook=_refuse_repeats) if text.strip() else {}
    except json.JSONDecodeError as error:
        line, reason = error.lineno, error.msg
        if text[error.pos : error.pos + 1] in tuple("'‘’“”"):
            hint = 'Use straight double quotes: "like this".'
    except KeyError as error:
        line, reason = line_of_key(text, error.args[0]), f"{error.args[0]} is set twice"
    except (ValueError, RecursionError):
        line, reason = 1, "a value is too long or too deeply nested"
    else:
        if isinstance(data, dict):
            return data
        line, reason = 1, "the file must hold one JSON object"
    raise DebuggerError("invalid_input", f"{path}, line {line}: {reason}.", hint)
