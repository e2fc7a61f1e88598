"""A phone's apps and processes, as devicectl lists them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..simctl.apps import Bundle
from .running import Devicectl


@dataclass(frozen=True)
class Process:
    pid: int
    executable: Path


def path_of(url: object) -> Path:
    """One folder is spelled both with and without /private."""
    return Path(unquote(str(url or "")).removeprefix("file://").removeprefix("/private"))


def records(devicectl: Devicectl, result: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """A list that is missing is an error: taken as empty, it would say that an app has ended."""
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
    """The list has no bundle ids. An app's extensions lie deeper in its folder."""
    own = (p for p in running if app_folder.name and p.executable.parent == app_folder)
    return next(own, None)
