"""The host tier has one target."""

import platform

from ...core.call import Call
from ..target import HOST_ID, Target


def list_targets(call: Call) -> list[Target]:
    mac_version = platform.mac_ver()[0]
    system = f"macOS {mac_version}" if mac_version else platform.system()
    return [Target(HOST_ID, "This machine", "host", system, "running")]
