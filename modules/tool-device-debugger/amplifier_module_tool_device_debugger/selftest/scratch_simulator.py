"""The simulator of one run: made under a name of its own, and deleted whatever happens."""

import contextlib
import secrets
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..simulators import creating
from ..simulators.contract import CreateSim
from ..targets.simulator.lookup import no_effect, relisted
from ..targets.target import Target
from ..tools.simctl import power
from ..tools.simctl.inventory import (
    list_device_types,
    list_runtimes,
    list_simulators,
    split_runtime,
)
from ..tools.simctl.runner import Simctl

_FORMAT = 1
_STEP_S = 600.0


def new_name() -> str:
    return f"device-debugger-selftest-{secrets.token_hex(4)}"


def create(call: Call, name: str, device_type: str | None, runtime: str | None) -> Target:
    request = CreateSim(name=name, device_type=device_type or _iphone(call), runtime=runtime)
    call.scope.check_cancelled()
    write_record(_note(call), _FORMAT, {"name": name})
    # Shielded: the service would finish an interrupted `create` after we had looked for it.
    made = creating.create(call.with_scope(call.scope.shielded(_STEP_S)), request).simulator
    target = made and relisted(call, made.id)
    if not target:
        raise no_effect("create", f"{name} is not listed")
    return target


def delete(call: Call) -> None:
    """Delete the simulator that is noted in the store, by this run or by one that was killed."""
    noted = read_record(_note(call), _FORMAT)
    if not noted:
        return
    call = call.with_scope(call.scope.shielded(_STEP_S))
    simctl, name = Simctl.of(call), noted["name"]
    try:
        for udid in [each.udid for each in list_simulators(simctl) if each.name == name]:
            with contextlib.suppress(DebuggerError):
                power.shut_down(simctl, udid)
            simctl.on("delete", udid, timeout_s=_STEP_S)
            if relisted(call, udid):
                raise no_effect("delete", "it is still listed")
    except DebuggerError as error:
        raise DebuggerError(
            "tool_failed",
            f"The simulator {name} could not be deleted. {error.message}",
            f"Run: xcrun simctl delete {name}",
        ) from None
    _note(call).unlink()


def _note(call: Call) -> Path:
    return call.store.area("selftest") / "simulator.json"


def _iphone(call: Call) -> str:
    """The plainest recent iPhone that the newest iOS runs."""
    simctl = Simctl.of(call)
    usable = [runtime for runtime in list_runtimes(simctl) if not runtime.problem]
    ios = [runtime for runtime in usable if split_runtime(runtime.identifier)[0] == "iOS"]
    if not ios:
        raise DebuggerError(
            "not_ready", "No iOS runtime is installed.", "Run: xcodebuild -downloadPlatform iOS"
        )
    runs = max(ios, key=lambda runtime: split_runtime(runtime.identifier)).device_types
    numbered = {
        int(number): model.identifier
        for model in list_device_types(simctl)
        if (number := model.name.removeprefix("iPhone ")).isdigit()
        and (not runs or model.identifier in runs)
    }
    if not numbered:
        raise DebuggerError(
            "not_found", "No iPhone model is known to run the newest iOS.", "Pass --device-type."
        )
    return numbered[max(numbered)]
