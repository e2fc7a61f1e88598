"""Booting, copying and removing simulators."""

from collections.abc import Callable

from ...core.call import Call
from ...core.errors import DebuggerError
from ...tools.simctl import power
from ...tools.simctl.inventory import list_simulators
from ...tools.simctl.runner import Simctl
from ..abilities.management import Management
from ..choice import fold
from ..target import Target
from .listing import as_target, data_folder
from .lookup import booted, no_effect, relisted

_COPY_S = 600.0
_SETTLE_S = 30.0
_INSTALLED_APPS = "Containers/Bundle/Application/*/*.app"


def require_free_name(call: Call, name: str, but_for: str | None = None) -> None:
    """simctl lets names repeat, after which no call could name either simulator."""
    for other in map(as_target, list_simulators(Simctl.of(call))):
        if fold(other.name) == fold(name) and other.id != but_for and not other.problem:
            raise DebuggerError(
                "invalid_input",
                f"There is a simulator of that name already: {other.label}, {other.os}. "
                "Nothing was changed.",
                "Use that one, or choose another name.",
            )


def make_simulator(
    call: Call, name: str, subcommand: str, make: Callable[[Simctl], object]
) -> Target:
    """Run `create` or `clone` under a free name, and find the result by listing."""
    simctl = Simctl.of(call)
    with call.store.lock("simulator names", call.scope, "making a simulator"):
        require_free_name(call, name)
        before = {simulator.udid for simulator in list_simulators(simctl)}
        make(simctl)
        for simulator in list_simulators(simctl):
            if simulator.udid not in before and fold(simulator.name) == fold(name):
                return as_target(simulator)
    raise no_effect(subcommand, "no new simulator of that name is listed")


class SimulatorManagement(Management):
    def current(self) -> Target:
        if now := relisted(self.call, self.target.id):
            return now
        raise DebuggerError(
            "not_found", f"{self.target.label} is gone.", "list_targets shows the others."
        )

    def boot(self) -> Target:
        return booted(self.call, self.target)

    def show(self) -> bool:
        return power.show(Simctl.of(self.call), self.target.id)

    def shut_down(self) -> Target:
        power.shut_down(Simctl.of(self.call), self.target.id)
        for _ in self.call.scope.within(_SETTLE_S).polls(0.5):
            if (now := self.current()).state != "Shutting Down":
                break
        if now.state != "Shutdown":
            raise no_effect("shutdown", f"{now.label} is {now.state}")
        return now

    def clone(self, name: str) -> Target:
        udid = self.target.id
        return make_simulator(
            self.call,
            name,
            "clone",
            lambda simctl: simctl.on("clone", udid, name, timeout_s=_COPY_S),
        )

    def rename(self, name: str) -> Target:
        require_free_name(self.call, name, but_for=self.target.id)
        Simctl.of(self.call).on("rename", self.target.id, name)
        if fold((now := self.current()).name) != fold(name):
            raise no_effect("rename", f"it is still {now.label}")
        return now

    def erase(self) -> Target:
        Simctl.of(self.call).on("erase", self.target.id, timeout_s=_COPY_S)
        if app := next(data_folder(self.target).glob(_INSTALLED_APPS), None):
            raise no_effect("erase", f"{app.name} is still on {self.target.label}")
        return self.current()

    def delete(self) -> None:
        Simctl.of(self.call).on("delete", self.target.id, timeout_s=_COPY_S)
        if relisted(self.call, self.target.id):
            raise no_effect("delete", f"{self.target.label} is still listed")
