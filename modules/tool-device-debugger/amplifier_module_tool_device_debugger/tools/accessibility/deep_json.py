"""JSON of any depth. The standard parser recurses, and gives up on a very deep tree."""

import json
import re
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_SEPARATORS = re.compile(r"[\s,:]*")


def first_document(text: str) -> Any:
    """The JSON value that `text` starts with. Raises JSONDecodeError."""
    try:
        return _DECODER.raw_decode(text)[0]
    except RecursionError:
        return _without_recursion(text)


def _without_recursion(text: str) -> Any:
    # Each open container collects a flat list; an object's holds keys and values in turn.
    open_items: list[list[Any]] = [[]]
    at = 0
    while len(open_items) > 1 or not open_items[0]:
        separators = _SEPARATORS.match(text, at)
        assert separators
        at = separators.end()
        mark = text[at : at + 1]
        if mark in ("[", "{"):
            open_items.append([])
            at += 1
        elif mark in ("]", "}"):
            items = open_items.pop()
            open_items[-1].append(items if mark == "]" else _as_object(items, text, at))
            at += 1
        else:
            scalar, at = _DECODER.raw_decode(text, at)
            open_items[-1].append(scalar)
    return open_items[0][0]


def _as_object(items: list[Any], text: str, at: int) -> dict[str, Any]:
    keys = items[::2]
    if len(items) % 2 or not all(isinstance(key, str) for key in keys):
        raise json.JSONDecodeError("Expecting names and values", text, at)
    return dict(zip(keys, items[1::2], strict=True))
