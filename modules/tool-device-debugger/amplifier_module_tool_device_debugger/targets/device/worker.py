"""The routes to a phone, and its worker, which starts as a job when it is first needed."""

import re
from pathlib import Path
from typing import Literal

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.jobs.start import start_job
from ...core.store import Store, short_hash
from ...tools import usb
from ...tools.devicectl.runner import Devicectl
from ...tools.pymobiledevice.client import Worker
from ...tools.pymobiledevice.supervisor import LIBRARY, WorkerFacts, WorkerPlan, run_worker
from ..target import Target

Route = Literal["devicectl", "usbmux"]  # listing records them in `Target.facts["routes"]`
# Part of the socket's name, so that no call reaches a worker that another release started.
_PROTOCOL = 1


def has_route(target: Target, route: Route) -> bool:
    return route in target.facts["routes"]


def ios_version(target: Target) -> tuple[int, ...]:
    """Return the phone's iOS version as numbers, or () if it has not reported one."""
    return tuple(map(int, re.findall(r"\d+", target.facts.get("version") or "")))


def devicectl_for(call: Call, target: Target) -> Devicectl:
    return Devicectl(call.scope, call.tool_env, target.id, target.name)


def socket_of(store: Store, udid: str) -> Path:
    return store.socket_path("w" + short_hash(f"{_PROTOCOL} {usb.address()} {udid}"))


def worker_for(call: Call, target: Target) -> Worker:
    # A capture's target may have been listed before the cable went in.
    if not (has_route(target, "usbmux") or usb.is_attached(call.scope, target.id)):
        raise DebuggerError(
            "not_ready",
            f"{target.name} is reachable only through Xcode, and this needs usbmux.",
            "Connect it by cable.",
        )
    socket = socket_of(call.store, target.id)
    plan = WorkerPlan(target.id, target.name, str(socket), usb.address(), LIBRARY.runner(call))

    def start() -> None:
        title = f"the worker of {target.name}"
        start_job(call, "phone", title, run_worker, plan, facts=WorkerFacts(target.id))

    return Worker(plan, call.store, call.scope, start)
