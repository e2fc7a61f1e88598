"""The simulators on this Mac as targets, and the steps that their abilities share.

Each step checks its result, since simctl can exit with 0 having done nothing.
"""

import filecmp
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError, did_you_mean
from ...core.programs import find_program
from ...tools.simctl import apps, system
from ...tools.simctl.inventory import Simulator, list_simulators, split_runtime
from ...tools.simctl.runner import Simctl
from ..abilities.apps import App
from ..choice import last_used
from ..target import Target


def list_targets(call: Call) -> list[Target]:
    """List booted ones first, then the project's last, the recently used, the newest iPhones."""
    if not find_program("xcrun"):
        return []
    try:
        simulators = list_simulators(Simctl.of(call))
    except DebuggerError as error:
        if error.code == "missing_tool":  # a Mac without Xcode still has xcrun
            return []
        raise
    last = last_used(call)
    simulators.sort(key=lambda simulator: _preference(simulator, last), reverse=True)
    return [as_target(simulator) for simulator in simulators]


def as_target(simulator: Simulator) -> Target:
    return Target(
        id=simulator.udid,
        name=simulator.name,
        tier="simulator",
        os=simulator.os,
        state=simulator.state,
        is_running=simulator.state == "Booted",
        problem=simulator.problem,
        facts={"data_path": simulator.data_path, "device_type": simulator.device_type},
    )


def data_folder(target: Target) -> Path:
    """Return the simulator's own disk. Lists from before Xcode 11 do not give it."""
    usual = Path.home() / "Library/Developer/CoreSimulator/Devices" / target.id / "data"
    return Path(target.facts.get("data_path") or usual)


def no_effect(subcommand: str, found: str) -> DebuggerError:
    return DebuggerError(
        "tool_failed",
        f"simctl {subcommand} reported no error, but {found}.",
        "Try again; if the simulator seems stuck, call shutdown and then boot.",
    )


def relisted(call: Call, udid: str) -> Target | None:
    found = (sim for sim in list_simulators(Simctl.of(call)) if sim.udid == udid)
    return next(map(as_target, found), None)


def booted(call: Call, target: Target) -> Target:
    if target.problem:
        raise DebuggerError(
            "not_ready",
            f"{target.label} is unavailable: {target.problem}.",
            "Choose another from list_targets, or install its runtime in Xcode's settings.",
        )
    call.scope.progress(f"Booting {target.name}")
    system.boot(Simctl.of(call), target.id)
    now = relisted(call, target.id)
    if now is None or not now.is_running:
        raise no_effect("bootstatus", f"{target.label} is {now.state if now else 'gone'}")
    if not target.is_running:
        # A boot with no window leaves the keyboard off, and then Shift and Cmd are dropped.
        system.attach_keyboard(Simctl.of(call), target.id)
    return now


def require_bundle(call: Call, target: Target, bundle_id: str) -> apps.Bundle:
    simctl = Simctl.of(call)
    if bundle := apps.installed_bundle(simctl, target.id, bundle_id):
        return bundle
    known = [bundle.bundle_id for bundle in apps.list_apps(simctl, target.id)]
    raise DebuggerError(
        "not_found",
        f"{bundle_id} is not installed on {target.label}.",
        did_you_mean(bundle_id, known) + "apps lists what is; launch or install puts it there.",
    )


def install_checked(call: Call, target: Target, app: App) -> apps.Bundle:
    assert app.path and app.bundle_id
    simctl, source = Simctl.of(call), Path(app.path)
    before = apps.installed_bundle(simctl, target.id, app.bundle_id)
    if before and before.path == source:
        return before
    call.scope.progress(f"Installing {app.name}")
    offered = apps.read_bundle(source)
    apps.install(simctl, target.id, source)
    found = apps.installed_bundle(simctl, target.id, app.bundle_id)
    if found is None:
        raise no_effect("install", f"{app.bundle_id} is not on {target.label}")
    if offered and (found.version, found.build) != (offered.version, offered.build):
        raise no_effect("install", f"{target.label} still has {found.version} ({found.build})")
    # Two builds seldom differ in version. An install moves the app; if not, its files must tell.
    if before and before.path == found.path and (stale := _first_difference(source, found.path)):
        raise no_effect("install", f"{target.label} still has another build's {stale}")
    return found


def _preference(simulator: Simulator, last: str | None) -> tuple[object, ...]:
    platform, version = split_runtime(simulator.runtime)
    return (
        not simulator.problem,
        simulator.state == "Booted",
        simulator.udid == last,
        simulator.last_used,
        platform == "iOS",
        version,
        "iPhone" in (simulator.device_type or simulator.name),
    )


def _first_difference(offered: Path, installed: Path) -> str | None:
    names = [str(file.relative_to(offered)) for file in offered.rglob("*") if file.is_file()]
    _, different, missing = filecmp.cmpfiles(offered, installed, names, shallow=False)
    return min(different + missing, default=None)
