"""The ways to a phone. Listing records them in `Target.facts["routes"]`."""

import re
from typing import Literal

from ...core.call import Call
from ...tools.devicectl.running import Devicectl
from ..target import Target

Route = Literal["devicectl", "usbmux"]


def has_route(target: Target, route: Route) -> bool:
    return route in target.facts["routes"]


def ios_version(target: Target) -> tuple[int, ...]:
    """Empty when the phone has not said."""
    return tuple(map(int, re.findall(r"\d+", target.facts.get("version") or "")))


def devicectl_for(call: Call, target: Target) -> Devicectl:
    return Devicectl(call.scope, call.tool_env, target.id, target.name)
