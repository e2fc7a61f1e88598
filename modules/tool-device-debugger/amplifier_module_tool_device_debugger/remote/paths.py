"""Which parts of a call or a reply are paths, and rewriting them."""

import re
from collections.abc import Callable
from typing import Any

# Besides `path` and names that end in it: files that are the caller's, wherever they lie.
_FILE_KEYS = ("paths", "symbols", "baseline", "result_bundle")
# Text that is the Mac's, except where it mentions the project's own folder.
_MENTIONING_KEYS = (
    "program",
    "args",
    "build_args",
    "command",
    "build_command",
    "derived_data",
    "workspace",
)


def is_file_key(key: str) -> bool:
    return key.endswith("path") or key in _FILE_KEYS


def may_mention_project(key: str) -> bool:
    return key in _MENTIONING_KEYS or is_file_key(key)


def rewritten(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """A JSON value with each string passed through `change(its key, the string)`."""
    if isinstance(value, str):
        return change(key, value)
    if isinstance(value, list):
        return [rewritten(item, change, key) for item in value]
    if isinstance(value, dict):
        # The path of `container` lies in the app's container, on neither machine.
        kept = "path" if value.get("operation") == "container" else None
        return {
            name: item if name == kept else rewritten(item, change, name)
            for name, item in value.items()
        }
    return value


def with_prefix(text: str, folder: str, prefix: str) -> str:
    """Put `prefix` before each mention of a folder, but not of one whose name only starts so."""
    mention = rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])"
    return re.sub(mention, lambda found: prefix + found[0], text)
