"""A simulator's screen, through simctl alone."""

from ...core.errors import DebuggerError
from ...core.files import read_record, write_record
from ...tools.simctl import display
from ...tools.simctl.runner import Simctl
from ..abilities.display import Display
from ..target import Target

_FORMAT = 1


def require_booted(target: Target) -> None:
    """`simctl io` on a simulator that is shut down waits for a screen instead of failing."""
    if not target.is_running:
        raise DebuggerError(
            "not_ready", f"{target.label} is not booted, so it has no screen.", "Call boot."
        )


class SimulatorDisplay(Display):
    def screenshot(self) -> bytes:
        require_booted(self.target)
        return display.screenshot(Simctl.of(self.call), self.target.id)

    def scale(self) -> float | None:
        # A simulator keeps its device type for life, so it is asked once.
        file = self.call.store.area("displays") / f"{self.target.id}.json"
        if known := read_record(file, _FORMAT):
            return known.get("scale")
        try:
            scale = display.screen_scale(Simctl.of(self.call), self.target.id)
        except DebuggerError:
            self.call.scope.check_cancelled()
            return None
        if scale:
            write_record(file, _FORMAT, {"scale": scale})
        return scale
