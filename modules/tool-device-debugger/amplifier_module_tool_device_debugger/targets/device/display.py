"""A phone's screen as pixels, through Instruments. It needs no runner on the phone."""

import tempfile
from pathlib import Path

from ..abilities.display import Display
from .worker import worker_for


class DeviceDisplay(Display):
    def screenshot(self) -> bytes:
        with tempfile.TemporaryDirectory(prefix="screenshot-") as folder:
            file = Path(folder) / "screen"
            worker = worker_for(self.call, self.target)
            worker.ask("screenshot", "taking a screenshot", path=str(file))
            return file.read_bytes()

    def scale(self) -> float | None:
        scale = worker_for(self.call, self.target).ask("screen_scale", "reading the screen's scale")
        return float(scale) if isinstance(scale, int | float) and scale > 0 else None
