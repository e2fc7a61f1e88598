"""Making a simulator from a model and a runtime, as people name them."""

import re

from ..core.call import Call
from ..core.errors import DebuggerError, nearest
from ..core.text import one_line
from ..targets.choice import fold
from ..targets.simulator.management import make_simulator
from ..tools.simctl.inventory import DeviceType, Runtime, list_device_types, list_runtimes
from ..tools.simctl.runner import Simctl
from .contract import CreateSim, SimulatorReply
from .lifecycle import reply_about


def create(call: Call, request: CreateSim) -> SimulatorReply:
    simctl = Simctl.of(call)
    model = _model(list_device_types(simctl), request.device_type)
    words = ["create", request.name, model.identifier]
    if request.runtime:
        words.append(_runtime(list_runtimes(simctl), request.runtime, model).identifier)
    made = make_simulator(call, request.name, "create", lambda _: simctl.without_device(*words))
    return reply_about(made, f"Created {made.label}: {model.name}, {made.os}. boot starts it.")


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
    """`iOS 26` means the newest 26.x that runs the model."""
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
