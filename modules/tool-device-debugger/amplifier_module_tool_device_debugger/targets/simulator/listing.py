"""The simulators on this Mac, as targets."""

from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import find_program
from ...tools.simctl.inventory import Simulator, list_simulators, split_runtime
from ...tools.simctl.runner import Simctl
from ..recent import last_used
from ..target import Target


def list_targets(call: Call) -> list[Target]:
    """Booted first, then the project's last, the recently used, and iPhones on the newest iOS."""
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
    """The simulator's own disk. Lists from before Xcode 11 do not give it."""
    usual = Path.home() / "Library/Developer/CoreSimulator/Devices" / target.id / "data"
    return Path(target.facts.get("data_path") or usual)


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
