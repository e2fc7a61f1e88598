"""A simulator's screen, through AXe, idb or WebDriverAgent."""

import contextlib
from collections.abc import Iterator
from functools import cached_property

from ...core.errors import DebuggerError
from ...core.programs import find_program
from ...tools.axe import INSTALL, Axe
from ...tools.driver import Driver, Orientation
from ...tools.hid_driver import HidDriver
from ...tools.idb import Idb
from ..abilities.screen import Screen
from ..runners import configured_driver, started_driver
from .display import require_booted
from .user_data import SimulatorPasteboard

DRIVERS: dict[str, type[HidDriver]] = {"axe": Axe, "idb": Idb}  # in order of preference


class SimulatorScreen(Screen):
    has_pasteboard = True

    def reader(self) -> Driver:
        return self._chosen

    @cached_property
    def _chosen(self) -> Driver:
        require_booted(self.target)
        wanted = self.call.settings.ui_driver
        takes_wda = wanted in ("auto", "wda")
        program = next((n for n in DRIVERS if wanted in ("auto", n) and find_program(n)), None)
        try:
            if takes_wda and (runner := started_driver(self.call, self.target)):
                return runner
        except DebuggerError:
            if not program:  # otherwise a runner that is down stops nothing
                raise
        if program:
            return self._driver(program)
        if takes_wda and (runner := configured_driver(self.call, self.target)):
            return runner
        if wanted == "wda":
            message, hint = "The ui_driver setting is wda, and no runner is up.", "Call start_wda"
        elif wanted == "auto":
            message, hint = "Neither AXe nor idb is installed.", f"Run: {INSTALL}"
        else:
            message = f"The ui_driver setting is {wanted}, which is not on PATH."
            hint = f"Install it, or set ui_driver to auto. For AXe, run: {INSTALL}"
        raise DebuggerError("missing_tool", message, f"{hint}. screenshot works without a driver.")

    def rotate(self, orientation: Orientation) -> None:
        """AXe cannot, so idb does it even where AXe drives."""
        driver = self._chosen
        if isinstance(driver, Axe) and find_program("idb"):
            driver = self._driver("idb")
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

    def _driver(self, name: str) -> Driver:
        return DRIVERS[name](self.call.scope, self.target.id, self.call.tool_env)
