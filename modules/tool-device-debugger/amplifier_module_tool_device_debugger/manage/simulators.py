"""Creating, booting, shutting down, copying and removing simulators."""

import re

from ..capture.lookup import all_captures, target_for
from ..capture.stop import ending_apps
from ..core.call import Call
from ..core.errors import DebuggerError, nearest
from ..core.text import one_line
from ..targets.abilities.system import Management
from ..targets.choice import fold, last_used, remember_use
from ..targets.models import TargetRow
from ..targets.simulator.system import make_simulator
from ..targets.target import Target
from ..targets.tiers import ability_of, list_tier
from ..tools.simctl.inventory import (
    DeviceType,
    Runtime,
    list_device_types,
    list_runtimes,
    split_runtime,
)
from ..tools.simctl.runner import Simctl
from .models import Boot, CreateSim, NameSim, SimulatorReply

_NO_WINDOW = "Its window could not be opened. Nothing here needs one."


def create(call: Call, request: CreateSim) -> SimulatorReply:
    simctl = Simctl.of(call)
    model = _model(list_device_types(simctl), request.device_type)
    words = ["create", request.name, model.identifier]
    if request.runtime:
        words.append(_runtime(list_runtimes(simctl), request.runtime, model).identifier)
    made = make_simulator(call, request.name, "create", lambda _: simctl.without_device(*words))
    return _reply_about(made, f"Created {made.label}: {model.name}, {made.os}. boot starts it.")


def boot(call: Call, request: Boot) -> SimulatorReply:
    simulator = ability_of(call, _to_boot(call, request), Management)
    with call.turn(simulator.target.id):
        now = simulator.boot()
    remember_use(call, now)
    verb = "was already booted" if simulator.target.is_running else "is booted"
    reply = _reply_about(now, f"{now.label} {verb}.")
    if request.show and not simulator.show():
        reply.warnings = [_NO_WINDOW]
    return reply


def shutdown(call: Call, simulator: Management) -> SimulatorReply:
    was = simulator.current()
    now = _shut_down(call, simulator, "its simulator was shut down")
    verb = "was already" if was.state == "Shutdown" else "is"
    return _reply_about(now, f"{now.label} {verb} shut down.")


def clone(request: NameSim, simulator: Management) -> SimulatorReply:
    copy = simulator.clone(request.name)
    return _reply_about(copy, f"Cloned {simulator.target.label} as {copy.label}.")


def rename(request: NameSim, simulator: Management) -> SimulatorReply:
    was = simulator.current()
    now = simulator.rename(request.name)
    return _reply_about(now, f"Renamed {was.name} to {now.label}.")


def erase(call: Call, simulator: Management) -> SimulatorReply:
    if simulator.current().state != "Shutdown":
        _shut_down(call, simulator, "its simulator was erased")
    now = simulator.erase()
    return _reply_about(now, f"Erased {now.label}, which is now shut down.")


def delete(call: Call, simulator: Management) -> SimulatorReply:
    was = simulator.current()
    if was.state != "Shutdown":
        _shut_down(call, simulator, "its simulator was deleted")
    simulator.delete()
    return SimulatorReply(summary=f"Deleted {was.label}.")


def ios_runtimes(simctl: Simctl) -> list[Runtime]:
    """List the usable iOS runtimes, newest first. Raise if there are none."""
    usable = [runtime for runtime in list_runtimes(simctl) if not runtime.problem]
    if ios := [runtime for runtime in usable if split_runtime(runtime.identifier)[0] == "iOS"]:
        return sorted(ios, key=lambda runtime: split_runtime(runtime.identifier), reverse=True)
    hint = "Run: xcodebuild -downloadPlatform iOS"
    raise DebuggerError("not_ready", "No iOS runtime is installed.", hint)


def _reply_about(target: Target, summary: str) -> SimulatorReply:
    row = TargetRow(
        id=target.id,
        name=target.name,
        tier=target.tier,
        os=target.os,
        state=target.state,
        problem=target.problem,
    )
    return SimulatorReply(summary=summary, simulator=row)


def _to_boot(call: Call, request: Boot) -> Target:
    """Choose the simulator. If none is named or running, take the one that was used last."""
    try:
        return target_for(call, Management, request.target)
    except DebuggerError as error:
        if error.code == "ambiguous" and not (request.target or call.settings.target):
            listed = list_tier(call, "simulator")
            last = [t for t in listed if t.id == last_used(call) and not t.problem]
            if last and not any(target.is_running for target in listed):
                return last[0]
        raise


def _shut_down(call: Call, simulator: Management, reason: str) -> Target:
    with ending_apps(call, simulator.target.id, reason):
        now = simulator.shut_down()
    for capture in all_captures(call):  # a log-only capture does not end with an app
        if capture.target.id == now.id and capture.meta.state != "ended":
            capture.job.stop()
    return now


def _model(known: list[DeviceType], wanted: str) -> DeviceType:
    for model in known:
        spellings = (model.name, model.identifier, model.identifier.rpartition(".")[2])
        if fold(wanted) in map(fold, spellings):
            return model
    names = {fold(model.name): model.name for model in known}
    close = nearest(wanted, names)
    words = fold(wanted).split()[:1]
    alike = [name for folded, name in names.items() if folded.split()[:1] == words]
    raise DebuggerError(
        "not_found",
        f"There is no device type {one_line(wanted, 60)}.",
        (f"Did you mean {names[close]}? " if close else "") + "Pass one of the candidates.",
        candidates=alike or list(names.values()),
    )


def _runtime(known: list[Runtime], wanted: str, model: DeviceType) -> Runtime:
    """Find the runtime that `wanted` names. `iOS 26` means the newest 26.x that runs the model."""
    usable = [runtime for runtime in known if not runtime.problem]
    able = [r for r in usable if not r.device_types or model.identifier in r.device_types]
    if named := [runtime for runtime in able if _is_named(runtime, fold(wanted))]:
        return max(named, key=lambda r: [int(n) for n in re.findall(r"\d+", r.version)])
    is_installed = any(_is_named(runtime, fold(wanted)) for runtime in usable)
    problem = f"does not run {model.name}" if is_installed else "is not installed"
    raise DebuggerError(
        "invalid_input" if is_installed else "not_found",
        f"The runtime {one_line(wanted, 60)} {problem}.",
        "Pass one of the candidates, or get one with: xcodebuild -downloadPlatform iOS",
        candidates=list(dict.fromkeys(runtime.name for runtime in able)),
    )


def _is_named(runtime: Runtime, wanted: str) -> bool:
    platform = runtime.name.partition(" ")[0]
    spellings = (runtime.identifier, runtime.name, runtime.version, f"{platform} {runtime.version}")
    return any(f"{fold(spelling)}.".startswith(f"{wanted}.") for spelling in spellings)
