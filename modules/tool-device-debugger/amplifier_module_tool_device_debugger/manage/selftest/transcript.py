"""The raw exchanges of a run, with personal details removed before they reach the disk."""

import contextlib
import json
import os
import pwd
import re
import socket
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ...core.programs import Argv, Completed
from ...core.redaction import Redactor, is_secret_name
from ...tools.xcode.xcodebuild import json_documents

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

VERSION = 1
_MAX_CHARS = 200_000
_WITHHELD = "<withheld>"
# Any other program's output is about the user's phones, repository or account.
_SHOWN = {"simctl", "swiftc", "codesign", "axe", "idb", "xcodebuild", "xcresulttool", "atos"}
_SETTINGS = ("BUILT_PRODUCTS_DIR", "FULL_PRODUCT_NAME", "WRAPPER_EXTENSION", "CONFIGURATION")


class Scrubber:
    """Removes personal details from what goes into a bug report."""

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
        """Scrub a text, or every string in a JSON value."""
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


class Transcript:
    """Writes one JSON object a line and flushes it, so that a killed run keeps its evidence."""

    def __init__(self, file: IO[str], scrub: Scrubber, simulator_name: str) -> None:
        self.check = "setup"
        self._file, self._scrub, self._simulator_name = file, scrub, simulator_name
        self._began = time.monotonic()
        self._is_withholding = False

    @contextlib.contextmanager
    def withholding(self) -> Iterator[None]:
        """Record what is asked, but not the answers, which may hold the Mac's clipboard."""
        self._is_withholding = True
        try:
            yield
        finally:
            self._is_withholding = False

    def program(self, argv: Argv, done: Completed | None) -> None:
        """Record a program's run. `done` is None if we had to end it."""
        words = [Path(argv[0]).name, *map(str, argv[1:])]
        if _SHOWN.isdisjoint(words[:4]):
            self._write(argv=[*words[:2], _WITHHELD], exit_code=done and done.exit_code)
        elif done is None or self._is_withholding or "pbpaste" in words:
            self._write(argv=words, exit_code=done and done.exit_code)
        else:
            stdout = self._relevant(words, done.stdout)
            self._write(argv=words, exit_code=done.exit_code, stdout=stdout, stderr=done.stderr)

    def operation(self, raw: dict[str, Any], reply: dict[str, Any]) -> None:
        # `build` names the user's branch and commit, and `candidates` their other targets.
        shown = {key: value for key, value in reply.items() if key not in ("build", "candidates")}
        self._write(call=raw, reply={"ok": reply["ok"]} if self._is_withholding else shown)

    def observed(self, what: str, text: str) -> None:
        self._write(observed=what, text=text)

    def _relevant(self, words: list[str], stdout: str) -> str:
        """Leave out the user's own simulators and phones, and most of their build settings."""
        try:
            if words[1:4] == ["simctl", "list", "devices"]:
                listed = next(json_documents(stdout))["devices"].items()
                ours = {r: [d] for r, ds in listed for d in ds if d["name"] == self._simulator_name}
                return json.dumps({"devices": ours})
            if "-showBuildSettings" in words:
                rows = [row["buildSettings"] for row in next(json_documents(stdout))]
                return json.dumps([{key: row.get(key) for key in _SETTINGS} for row in rows])
        except (AttributeError, LookupError, StopIteration, TypeError):
            return _WITHHELD
        if "-showdestinations" in words:
            return "\n".join(row for row in stdout.splitlines() if self._simulator_name in row)
        return stdout

    def _write(self, **fields: Any) -> None:
        at_s = round(time.monotonic() - self._began, 2)
        record = {"version": VERSION, "check": self.check, "at_s": at_s}
        record |= {key: _shortened(value) for key, value in self._scrub(fields).items()}
        # A full disk must not keep the run from deleting its simulator.
        with contextlib.suppress(OSError):
            self._file.write(json.dumps(record) + "\n")
            self._file.flush()


def _names() -> dict[str, str]:
    host = socket.gethostname()
    names = {host: "<host>", host.partition(".")[0]: "<host>"}
    with contextlib.suppress(KeyError):
        account = pwd.getpwuid(os.getuid())
        names |= {account.pw_gecos.partition(",")[0]: "<user>", account.pw_name: "<user>"}
    return names | {os.environ.get("USER", ""): "<user>"}


def _is_secret(name: str, value: str) -> bool:
    return is_secret_name(name) and len(value) >= _MIN_SECRET_CHARS


def _shortened(value: Any) -> Any:
    if not isinstance(value, str) or len(value) <= _MAX_CHARS:
        return value
    half = _MAX_CHARS // 2
    return f"{value[:half]}\n[{len(value) - _MAX_CHARS} characters left out]\n{value[-half:]}"
