"""A simulator's screen, through AXe or idb."""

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
        for name in DRIVERS:
            if wanted in ("auto", name) and find_program(name):
                return self._driver(name)
        if wanted == "auto":
            message, hint = "Neither AXe nor idb is installed.", f"Run: {INSTALL}"
        else:
            message = f"The ui_driver setting is {wanted}, which is not on PATH."
            hint = f"Install it, or set ui_driver to auto. For AXe, run: {INSTALL}"
        raise DebuggerError("missing_tool", message, f"{hint}. screenshot works without a driver.")

    def rotate(self, orientation: Orientation) -> None:
        """AXe cannot, so idb does it even where AXe drives."""
        driver = self._driver("idb") if find_program("idb") else self._chosen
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
