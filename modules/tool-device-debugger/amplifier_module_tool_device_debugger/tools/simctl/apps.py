"""Installing, finding, launching and ending a simulator's apps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ...core.documents import MISSHAPEN, parse_plist, typed
from ...core.errors import DebuggerError
from ..openstep import parse_openstep
from ..xcode.project_files import read_plist
from .runner import Simctl, unreadable

# Otherwise `print` to a file waits in a buffer that a crash throws away. Foundation reads the
# first and the C library the second (see setbuf(3)); either is enough.
_UNBUFFERED = {"NSUnbufferedIO": "YES", "STDBUF1": "U"}
_INSTALL_S = 300.0
_LAUNCH_S = 120.0
_NOT_INSTALLED = ("No such file or directory", "NSPOSIXErrorDomain, code=2)")


_RUNNING_APP = re.compile(r"^(\d{1,10})\s+\S+\s+UIKitApplication:([^\[\s]+)\[", re.MULTILINE)


@dataclass(frozen=True)
class Bundle:
    bundle_id: str
    name: str
    executable: str | None
    version: str | None
    build: str | None
    kind: str | None  # User, System or Hidden; an Info.plist does not say
    path: Path
    groups: dict[str, Path]


def parse_apps(text: str) -> list[Bundle]:
    """Parse `listapps`, or `appinfo`, which answers even for an app that is not installed."""
    try:
        listed = _property_list(text)
        entries = [listed] if "CFBundleIdentifier" in listed else listed.values()
        return [bundle_from(entry, Path(entry["Path"])) for entry in entries if "Path" in entry]
    except MISSHAPEN:
        raise unreadable("listapps", text) from None


def read_bundle(path: Path) -> Bundle | None:
    try:
        return bundle_from(read_plist(path / "Info.plist"), path)
    except (DebuggerError, OSError, *MISSHAPEN):
        return None


def bundle_from(info: dict[str, Any], path: Path) -> Bundle:
    def text(key: str) -> str | None:
        return str(info[key]) if info.get(key) else None

    return Bundle(
        bundle_id=typed(info["CFBundleIdentifier"], str),
        name=text("CFBundleDisplayName") or text("CFBundleName") or path.stem,
        executable=text("CFBundleExecutable"),
        version=text("CFBundleShortVersionString"),
        build=text("CFBundleVersion"),
        kind=text("ApplicationType"),
        path=path,
        groups={
            group: Path(unquote(urlsplit(url).path))
            for group, url in info.get("GroupContainers", {}).items()
        },
    )


def list_apps(simctl: Simctl, udid: str) -> list[Bundle]:
    return parse_apps(simctl.on("listapps", udid).stdout)


def container_of(simctl: Simctl, udid: str, bundle_id: str, which: str) -> Path | None:
    """Find the container `which`: app, data or a group's id. Not cached: a reinstall moves it."""
    try:
        done = simctl.on("get_app_container", udid, bundle_id, which, tolerate=_NOT_INSTALLED)
    except DebuggerError as error:
        # simctl's message for a missing app is not documented, so check the list of apps.
        if error.code != "tool_failed":
            raise
        if any(app.bundle_id == bundle_id for app in list_apps(simctl, udid)):
            raise
        return None
    path = done.stdout.removesuffix("\n")
    return Path(path) if path.startswith("/") else None  # a system app's data is "(null)"


def installed_bundle(simctl: Simctl, udid: str, bundle_id: str) -> Bundle | None:
    path = container_of(simctl, udid, bundle_id, "app")
    return read_bundle(path) if path else None


def install(simctl: Simctl, udid: str, app: Path) -> None:
    simctl.on("install", udid, app.absolute(), timeout_s=_INSTALL_S)


def launch(
    simctl: Simctl,
    udid: str,
    bundle_id: str,
    args: Sequence[str],
    env: Mapping[str, str],
    options: Sequence[str],
) -> int | None:
    """Start a new process of the app, and return the pid if simctl gave one."""
    variables = {**_UNBUFFERED, **env}
    done = simctl.on(
        "launch",
        udid,
        bundle_id,
        *args,
        options=[*options, "--terminate-running-process"],
        env={f"SIMCTL_CHILD_{name}": value for name, value in variables.items()},
        timeout_s=_LAUNCH_S,
    )
    found = re.search(rf"^{re.escape(bundle_id)}: (\d+)\s*$", done.stdout, re.MULTILINE)
    return int(found[1]) if found else None


def terminate(simctl: Simctl, udid: str, bundle_id: str) -> None:
    simctl.on("terminate", udid, bundle_id, tolerate=["found nothing to terminate"])


def parse_running_apps(text: str) -> dict[str, int]:
    """Read this machine's pids by bundle id from `launchctl list`. Ended apps have `-`."""
    return {bundle_id: int(pid) for pid, bundle_id in _RUNNING_APP.findall(text)}


def running_apps(simctl: Simctl, udid: str) -> dict[str, int]:
    return parse_running_apps(simctl.on("spawn", udid, "launchctl", "list", timeout_s=20).stdout)


def pid_of(simctl: Simctl, udid: str, bundle_id: str) -> int | None:
    return running_apps(simctl, udid).get(bundle_id)


def _property_list(text: str) -> Any:
    if text.lstrip().startswith("<"):
        return parse_plist(text.strip().encode())
    return parse_openstep(text[text.index("{") : text.rindex("}") + 1])
