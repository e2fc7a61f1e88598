"""Which apps are running in a simulator. Their pids are this machine's."""

import re

from .runner import Simctl

_ROW = re.compile(r"^(\d{1,10})\s+\S+\s+UIKitApplication:([^\[\s]+)\[", re.MULTILINE)


def parse_running_apps(text: str) -> dict[str, int]:
    """Pids by bundle id, from `launchctl list`. An app that has ended has `-` for a pid."""
    return {bundle_id: int(pid) for pid, bundle_id in _ROW.findall(text)}


def running_apps(simctl: Simctl, udid: str) -> dict[str, int]:
    return parse_running_apps(simctl.on("spawn", udid, "launchctl", "list", timeout_s=20).stdout)


def pid_of(simctl: Simctl, udid: str, bundle_id: str) -> int | None:
    return running_apps(simctl, udid).get(bundle_id)
