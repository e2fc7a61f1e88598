"""A simulator's screen, through AXe, idb or WebDriverAgent."""

import contextlib
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...core.errors import DebuggerError
from ...core.programs import find_program
from ...tools.driver import Driver, Orientation
from ...tools.hid_driver import HidDriver
from ...tools.ui_drivers import NO_DRIVER, NO_DRIVER_HINT, UI_DRIVERS
from ..abilities.screen import Screen
from ..runners import configured_driver, started_driver
from .display import require_booted
from .user_data import SimulatorPasteboard


class SimulatorScreen(Screen):
    has_pasteboard = True

    def reader(self) -> Driver:
        return self._chosen

    @cached_property
    def _chosen(self) -> Driver:
        require_booted(self.target)
        wanted = self.call.settings.ui_driver
        takes_wda = wanted in ("auto", "wda")
        allowed = (kind for name, kind in UI_DRIVERS.items() if wanted in ("auto", name))
        kind = _first_installed(allowed)
        try:
            if takes_wda and (runner := started_driver(self.call, self.target)):
                return runner
        except DebuggerError:
            if not kind:  # otherwise a runner that is down stops nothing
                raise
        if kind:
            return self._driver(kind)
        if takes_wda and (runner := configured_driver(self.call, self.target)):
            return runner
        if wanted == "wda":
            message, hint = "The ui_driver setting is wda, and no runner is up.", "Call start_wda"
        elif wanted == "auto":
            message, hint = f"{NO_DRIVER}.", NO_DRIVER_HINT
        else:
            message = f"The ui_driver setting is {wanted}, which is not on PATH."
            hint = f"Set ui_driver to auto, or run: {UI_DRIVERS[wanted].install}"
        raise DebuggerError("missing_tool", message, f"{hint}. screenshot works without a driver.")

    def rotate(self, orientation: Orientation) -> None:
        """AXe cannot, so idb does it even where AXe drives."""
        driver = self._chosen
        if isinstance(driver, HidDriver) and not driver.can_rotate:
            other = _first_installed(kind for kind in UI_DRIVERS.values() if kind.can_rotate)
            driver = self._driver(other) if other else driver
        driver.check_input()
        driver.rotate(orientation)

    @contextlib.contextmanager
    def pasteboard_holding(self, text: str) -> Iterator[None]:
        pasteboard = SimulatorPasteboard(self.call, self.target)
        earlier = pasteboard.read()
        try:
            pasteboard.write(text)
            yield
        finally:
            pasteboard.call = self.call.with_scope(self.call.scope.shielded(30))
            with contextlib.suppress(DebuggerError):
                pasteboard.write(earlier)

    def _driver(self, kind: type[HidDriver]) -> Driver:
        return kind(self.call.scope, self.target.id, self.call.tool_env, self.call.store)


def _first_installed(kinds: Iterable[type[HidDriver]]) -> type[HidDriver] | None:
    return next((kind for kind in kinds if find_program(kind.program)), None)
