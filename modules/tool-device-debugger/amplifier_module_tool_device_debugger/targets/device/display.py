"""A phone's screen as pixels. WebDriverAgent is the last resort, never a need."""

import base64
import contextlib
import tempfile
from pathlib import Path

from ...core.documents import dig
from ...core.errors import DebuggerError
from ..abilities.display import Display
from ..runners import any_driver
from .routes import devicectl_for, has_route
from .worker import worker_for

_XCODE_S = 20.0


class DeviceDisplay(Display):
    def screenshot(self) -> bytes:
        routes = [self._shot_by_worker]
        routes += [self._shot_by_xcode] if has_route(self.target, "devicectl") else []
        failures = []
        for route in (*routes, self._shot_by_runner):
            try:
                return route()
            except DebuggerError as error:
                self.call.scope.check_cancelled()
                failures.append(error)
        raise failures[0]  # the first route's is the one to remedy

    def scale(self) -> float | None:
        """A picture or a tree is of use without it, so no worker is started to ask."""
        routes = [self._scale_by_xcode] if has_route(self.target, "devicectl") else []
        routes += [self._scale_by_running_worker, self._scale_by_runner]
        for route in routes:
            with contextlib.suppress(DebuggerError):
                if isinstance(scale := route(), int | float) and scale > 0:
                    return float(scale)
            self.call.scope.check_cancelled()
        return None

    def _shot_by_worker(self) -> bytes:
        with tempfile.TemporaryDirectory(prefix="screenshot-") as folder:
            file = Path(folder) / "screen"
            worker = worker_for(self.call, self.target)
            worker.ask("screenshot", "taking a screenshot", path=str(file))
            return file.read_bytes()

    def _shot_by_xcode(self) -> bytes:
        """From Xcode 27 on."""
        devicectl = devicectl_for(self.call, self.target)
        with tempfile.TemporaryDirectory(prefix="screenshot-") as folder:
            file = Path(folder) / "screen.png"
            where = ("--destination", str(file))
            devicectl.run("device capture screenshot", *where, timeout_s=_XCODE_S)
            if not file.is_file():
                raise devicectl.unreadable("it reported a screenshot and wrote none")
            return file.read_bytes()

    def _shot_by_runner(self) -> bytes:
        try:
            return base64.b64decode(str(self._ask_runner("/screenshot")))
        except ValueError:
            message = "WebDriverAgent's screenshot is damaged."
            raise DebuggerError("tool_failed", message, "Try again.") from None

    def _scale_by_runner(self) -> object:
        return dig(self._ask_runner("/wda/screen"), "scale")

    def _ask_runner(self, path: str) -> object:
        if runner := any_driver(self.call, self.target):
            return runner.client.envelope(path)["value"]
        raise DebuggerError("not_ready", "WebDriverAgent is not up.", "Call start_wda.")

    def _scale_by_running_worker(self) -> object:
        worker = worker_for(self.call, self.target).if_running(self.call.scope)
        return worker.ask("screen_scale", "reading the screen's scale")

    def _scale_by_xcode(self) -> object:
        said = devicectl_for(self.call, self.target).run("device info displays", timeout_s=_XCODE_S)
        displays = said.get("displays")
        own = (one for one in displays if dig(one, "primary")) if isinstance(displays, list) else ()
        return next((one.get("pointScale") for one in own), None)
