"""Which parts of a call or a reply are paths, and rewriting them."""

import re
import shlex
from collections.abc import Callable
from typing import Any

from ..core.quoting import open_quote

# Besides `path` and names that end in it: files that are the caller's, wherever they lie.
_CALL_FILE_KEYS = ("paths", "symbols", "baseline", "tree", "image")
_REPLY_FILE_KEYS = ("screenshot", "result_bundle", "root")
_SHELL_KEYS = ("command", "build_command", "pre_build")
# Text that is the Mac's, except where it mentions the project's own folder.
_MENTIONING_KEYS = {"program", "args", "env", "build_args", "derived_data", "workspace"}
_MENTIONING_KEYS |= {"wda_project", "location", "breakpoints", *_SHELL_KEYS}
# The names inside these are the app's or the user's, so a `path` there is none of ours.
_DATA_KEYS = ("env", "variables", "payload", "schema", "defaults", "entitlements", "files")


def is_file_key(key: str) -> bool:
    return key.endswith("path") or key in _CALL_FILE_KEYS


def is_reply_file_key(key: str) -> bool:
    return key.endswith("path") or key in _REPLY_FILE_KEYS


def may_mention_project(key: str) -> bool:
    return key in _MENTIONING_KEYS or is_file_key(key)


def rewritten(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """A JSON value with each string passed through `change(its key, the string)`."""
    if isinstance(value, str):
        return change(key, value)
    if isinstance(value, list):
        return [rewritten(item, change, key) for item in value]
    if isinstance(value, dict) and key in _DATA_KEYS:
        return {name: rewritten(item, change, key) for name, item in value.items()}
    if isinstance(value, dict):
        # The path of `container` lies in the app's container, on neither machine.
        kept = "path" if value.get("operation") == "container" else None
        return {
            name: item if name == kept else rewritten(item, change, name)
            for name, item in value.items()
        }
    return value


def with_prefix(key: str, text: str, folder: str, prefix: str) -> str:
    """Put `prefix` before each mention of a folder, but not of one whose name only starts so."""
    quoted = shlex.quote(prefix)

    def prefixed(found: re.Match[str]) -> str:
        if key not in _SHELL_KEYS or quoted == prefix:
            return prefix + found[0]
        # A space in the Mac's home must not turn `rm -r PROJECT/x` into two paths.
        quote = open_quote(text[: found.start()])
        return f"{quote}{quoted}{quote}{found[0]}"

    return re.sub(rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])", prefixed, text)
