"""Parsing a settings file. Hooks import this module, so it must not import pydantic."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..documents import Json
from ..errors import DebuggerError
from ..files import read_user_file
from ..text import decode_saved, snake_case

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
# Pasted from a page or a chat, and invisible in the editor.
_ODD_SPACE = re.compile(rf"({_STRING})|[\xa0\u200b\u2060\ufeff\x1a]")

VARIABLE_PREFIX = "DEVICE_DEBUGGER_"
MAX_FILE_BYTES = 2**20
_OTHER_NAMES = {
    "derived_data_path": "derived_data",
    "xcodebuild_args": "build_args",
    "environment": "env",
    "device": "target",
}
_YES, _NO = "true yes on 1 t y", "false no off 0 f n"  # as pydantic reads them


def read_settings_file(file: Path) -> tuple[Json, str]:
    """Return what a file states, and its text with the comments blanked."""
    text = _without_comments(decode_saved(read_user_file(file, MAX_FILE_BYTES)))
    return _parse_object(text, file), text


def stated_settings(
    config: Mapping[str, Any], file: Path | None, variables: Mapping[str, str]
) -> Json:
    """Merge the layers without validating them, for a hook that needs only a few settings."""
    own = {
        name.removeprefix(VARIABLE_PREFIX): value
        for name, value in variables.items()
        if name.startswith(VARIABLE_PREFIX)
    }
    bundle, project, own = (
        {setting_name(str(key)): value for key, value in layer.items() if value not in ("", None)}
        for layer in (config, read_settings_file(file)[0] if file else {}, own)
    )
    project.pop("home", None)  # a project cannot move the store
    return bundle | project | own


def switch(settings: Json, name: str) -> bool | None:
    """Read one of `stated_settings` as true or false. Returns None if it is not set."""
    if name not in settings:
        return None
    word = str(settings[name]).lower()
    if word not in f"{_YES} {_NO}".split():
        raise DebuggerError("invalid_input", f"{name} is neither true nor false.", "Set it to one.")
    return word in _YES.split()


def setting_name(key: str) -> str:
    name = snake_case(key)
    return _OTHER_NAMES.get(name, name)


def _parse_object(text: str, path: Path) -> dict[str, Any]:
    """Parse the output of `_without_comments`. An empty file is an empty object."""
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


def _without_comments(text: str) -> str:
    for pattern in (_COMMENT, _ODD_SPACE, _TRAILING_COMMA):
        text = pattern.sub(_blank, text)
    return text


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
