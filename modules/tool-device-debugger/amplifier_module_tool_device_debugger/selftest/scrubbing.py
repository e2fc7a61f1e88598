"""Taking personal details out of what goes into a bug report."""

import contextlib
import os
import pwd
import re
import socket
from pathlib import Path
from typing import Any

from ..core.redaction import Redactor, is_secret_name

_PATTERNS = [
    (re.compile(r"(\\?/(?:Users|home)\\?/)[^/\\\s\"']+"), r"\1USER"),
    (re.compile(r"(/var\\?/folders\\?/)[\w+-]+\\?/[\w+-]+"), r"\1TEMP"),
    (re.compile(r"(?<![\w.+-])[\w.+-]+@(?!\dx\.)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"), "<email>"),
    (re.compile(r"(?<=://)[^/\s:@]+:[^/\s@]+@"), "<credentials>@"),
    (re.compile(r"((?:Apple|iPhone) (?:Develop|Distribut)\w+: )[^\"\n]+"), r"\1<identity>"),
    (re.compile(r"(DEVELOPMENT_TEAM\W{1,6})[A-Z0-9]{10}\b"), r"\1<team>"),
    (re.compile(r"\b[0-9A-F]{8}-[0-9A-F]{16}\b"), "<device>"),
]
_MIN_NAME_CHARS = 3
_MIN_SECRET_CHARS = 8


class Scrubber:
    def __init__(self, folders: dict[Path, str]) -> None:
        named = {Path.home(): "~", **folders}
        self._folders = {
            spelling: label
            for folder, label in named.items()
            for path in (str(folder), os.path.realpath(folder))
            for spelling in (path, path.replace("/", "\\/"))  # the unified log escapes slashes
            if path != "/"
        }
        self._secrets = Redactor({k: v for k, v in os.environ.items() if _is_secret(k, v)})
        self._names = [
            (re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"), label)
            for name, label in _names().items()
            if len(name) >= _MIN_NAME_CHARS
        ]

    def __call__(self, value: Any) -> Any:
        """Text, or any JSON value, with every string in it scrubbed."""
        if isinstance(value, dict):
            return {key: self(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self(inner) for inner in value]
        return self._text(value) if isinstance(value, str) else value

    def _text(self, text: str) -> str:
        for path in sorted(self._folders, key=len, reverse=True):
            text = text.replace(path, self._folders[path])
        text = self._secrets(text)
        for pattern, replacement in (*reversed(_PATTERNS), *self._names):
            text = pattern.sub(replacement, text)
        return text


def _names() -> dict[str, str]:
    host = socket.gethostname()
    names = {host: "<host>", host.partition(".")[0]: "<host>"}
    with contextlib.suppress(KeyError):
        account = pwd.getpwuid(os.getuid())
        names |= {account.pw_gecos.partition(",")[0]: "<user>", account.pw_name: "<user>"}
    return names | {os.environ.get("USER", ""): "<user>"}


def _is_secret(name: str, value: str) -> bool:
    return is_secret_name(name) and len(value) >= _MIN_SECRET_CHARS
