"""Booting, shutting down, copying and removing a simulator."""

from ..capture.ending import ending_apps
from ..capture.finding import all_captures, target_for
from ..core.call import Call
from ..core.errors import DebuggerError
from ..targets.abilities.management import Management
from ..targets.contract import TargetRow
from ..targets.recent import last_used, remember_use
from ..targets.target import Target
from ..targets.tiers import ability_of, list_tier
from .contract import Boot, NameSim, SimulatorReply

_NO_WINDOW = "Its window could not be opened. Nothing here needs one."


def reply_about(target: Target, summary: str) -> SimulatorReply:
    row = TargetRow(
        id=target.id,
        name=target.name,
        tier=target.tier,
        os=target.os,
        state=target.state,
        problem=target.problem,
    )
    return SimulatorReply(summary=summary, simulator=row)


def boot(call: Call, request: Boot) -> SimulatorReply:
    simulator = ability_of(call, _to_boot(call, request), Management)
    with call.turn(simulator.target.id):
        now = simulator.boot()
    remember_use(call, now)
    verb = "was already booted" if simulator.target.is_running else "is booted"
    reply = reply_about(now, f"{now.label} {verb}.")
    if request.show and not simulator.show():
        reply.warnings = [_NO_WINDOW]
    return reply


def _to_boot(call: Call, request: Boot) -> Target:
    try:
        return target_for(call, Management, request.target)
    except DebuggerError as error:
        if error.code == "ambiguous" and not (request.target or call.settings.target):
            listed = list_tier(call, "simulator")
            last = [t for t in listed if t.id == last_used(call) and not t.problem]
            if last and not any(target.is_running for target in listed):
                return last[0]
        raise


def shutdown(call: Call, simulator: Management) -> SimulatorReply:
    was = simulator.current()
    now = _shut_down(call, simulator, "its simulator was shut down")
    verb = "was already" if was.state == "Shutdown" else "is"
    return reply_about(now, f"{now.label} {verb} shut down.")


def _shut_down(call: Call, simulator: Management, reason: str) -> Target:
    with ending_apps(call, simulator.target.id, reason):
        now = simulator.shut_down()
    for capture in all_captures(call):  # those of a log alone have no app to end them
        if capture.target.id == now.id and capture.meta.state != "ended":
            capture.job.stop()
    return now


def clone(request: NameSim, simulator: Management) -> SimulatorReply:
    copy = simulator.clone(request.name)
    return reply_about(copy, f"Cloned {simulator.target.label} as {copy.label}.")


def rename(request: NameSim, simulator: Management) -> SimulatorReply:
    was = simulator.current()
    now = simulator.rename(request.name)
    return reply_about(now, f"Renamed {was.name} to {now.label}.")


def erase(call: Call, simulator: Management) -> SimulatorReply:
    if simulator.current().state != "Shutdown":
        _shut_down(call, simulator, "its simulator was erased")
    now = simulator.erase()
    return reply_about(now, f"Erased {now.label}, which is now shut down.")


def delete(call: Call, simulator: Management) -> SimulatorReply:
    was = simulator.current()
    if was.state != "Shutdown":
        _shut_down(call, simulator, "its simulator was deleted")
    simulator.delete()
    return SimulatorReply(summary=f"Deleted {was.label}.")
