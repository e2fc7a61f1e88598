"""A phone's apps and processes through devicectl, and the console of `process launch`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...core.documents import dig
from ..simctl.apps import Bundle
from .runner import Devicectl, Envelope

# devicectl's own lines in the output of `process launch --console`.
_PREAMBLE = re.compile(
    rb"^(?:\d\d:\d\d:\d\d +)?(?:Acquired (?:tunnel connection to device|usage assertion)"
    rb"|Enabling developer disk image services)\.\n",
    re.MULTILINE,
)
_WAITING = re.compile(rb"Waiting for the application to terminate(?:\xe2\x80\xa6|\.\.\.)\n")
_LAST_LINE = re.compile(
    rb"(?:App terminated due to signal (\d{1,3})"
    rb"|The app terminated with the exit code (-?\d{1,10}))\.?\n\Z"
)


@dataclass(frozen=True)
class Process:
    pid: int
    executable: Path


@dataclass(frozen=True)
class Termination:
    exit_code: int | None
    signal: int | None


def path_of(url: object) -> Path:
    """Turn a file URL into a path without /private, which devicectl includes only at times."""
    return Path(unquote(str(url or "")).removeprefix("file://").removeprefix("/private"))


def records(devicectl: Devicectl, result: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Return a result's list. A missing one raises: read as empty, it would mean the app ended."""
    if not isinstance(found := result.get(key), list):
        raise devicectl.unreadable(f"it has no list of {key}")
    return [record for record in found if isinstance(record, dict)]


def list_apps(devicectl: Devicectl, bundle_id: str | None = None) -> list[Bundle]:
    only = ("--bundle-id", bundle_id) if bundle_id else ()
    result = devicectl.run("device info apps", "--include-all-apps", *only)
    apps = [read_app(r) for r in records(devicectl, result, "apps") if r.get("bundleIdentifier")]
    return [app for app in apps if bundle_id in (None, app.bundle_id)]


def read_app(record: dict[str, Any]) -> Bundle:
    def text(key: str) -> str | None:
        return str(record[key]) if record.get(key) else None

    path = path_of(record.get("url"))
    is_system = record.get("defaultApp") or record.get("removable") is False
    return Bundle(
        bundle_id=str(record["bundleIdentifier"]),
        name=text("name") or path.stem,
        executable=path.stem,  # devicectl does not say, and the two seldom differ
        version=text("version"),
        build=text("bundleVersion"),
        kind="System" if is_system else "User",
        path=path,
        groups={},
    )


def list_processes(devicectl: Devicectl) -> list[Process]:
    listed = records(devicectl, devicectl.run("device info processes"), "runningProcesses")
    return [process for record in listed if (process := read_process(record))]


def read_process(record: Any) -> Process | None:
    pid = record.get("processIdentifier") if isinstance(record, dict) else None
    return Process(pid, path_of(record.get("executable"))) if isinstance(pid, int) else None


def process_of(app_folder: Path, running: list[Process]) -> Process | None:
    """Find an app's process by its folder, as the list has no bundle ids. Skips its extensions."""
    own = (p for p in running if app_folder.name and p.executable.parent == app_folder)
    return next(own, None)


def console_argv(
    devicectl: Devicectl, bundle_id: str, args: Sequence[str], *options: str
) -> list[str]:
    """Return the launch command. --quiet would hide its markers, and --timeout would end it."""
    operands = [bundle_id, *(["--", *args] if args else [])]
    options = ("--terminate-existing", "--console", *options)
    return devicectl.argv("device process launch", *options, operands=operands)


def for_app(env: Mapping[str, str]) -> dict[str, str]:
    """Pass the app's environment in devicectl's variables, since an option would show in `ps`."""
    return {f"DEVICECTL_CHILD_{name}": value for name, value in env.items()}


def termination_in(envelope: Envelope | None) -> Termination | None:
    said = dig(envelope.result, "terminationResult") if envelope else None
    code, signal = (dig(said, key) for key in ("exitCode", "terminatingSignal"))
    if isinstance(signal, int) and signal > 0:
        return Termination(None, signal)
    return Termination(code, None) if isinstance(code, int) else None


class ConsoleText:
    """Removes devicectl's lines from the console, each only once: an app may print the same."""

    def __init__(self, bundle_id: str) -> None:
        self._launched = f"Launched application with {bundle_id} bundle identifier.\n".encode()
        self.has_launched = False
        self._is_waiting = False
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        """Return the app's output. What may be devicectl's last line is held until more comes."""
        text = (self._held + data).replace(b"\r\n", b"\n")
        if not self.has_launched:
            before, marker, after = text.partition(self._launched)
            text, self.has_launched = _PREAMBLE.sub(b"", before) + after, bool(marker)
        if not self._is_waiting:
            text, count = _WAITING.subn(b"", text, count=1)
            self._is_waiting = bool(count)
        last = _LAST_LINE.search(text, max(0, len(text) - 100))
        end = last.start() if last else len(text.removesuffix(b"\r"))
        self._held = text[end:]
        return text[:end]

    @property
    def termination(self) -> Termination | None:
        """The exit that the last line reports. Trust it only if the app has really ended."""
        if not (found := _LAST_LINE.match(self._held)):
            return None
        return Termination(None, int(found[1])) if found[1] else Termination(int(found[2]), None)

    def release(self) -> bytes:
        """Return the held text, once it is known to be the app's."""
        held, self._held = self._held, b""
        return held
