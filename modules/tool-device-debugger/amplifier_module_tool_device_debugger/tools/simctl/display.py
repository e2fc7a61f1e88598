"""`simctl io` and `getenv`: a simulator's screen."""

import math
import tempfile
from pathlib import Path

from ...core.errors import DebuggerError
from .runner import Simctl, simctl_argv

RECORDING_STARTED = b"Recording started"
# It takes well under a second when it works, and has been seen to stall for good.
_SCREENSHOT_S = 20.0


def screenshot(simctl: Simctl, udid: str) -> bytes:
    # Through a file: writing to stdout does not work on every Xcode.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "screen.png")
        try:
            done = simctl.on("io", udid, "screenshot", "--type=png", file, timeout_s=_SCREENSHOT_S)
        except DebuggerError as error:
            if error.code == "timeout":
                error.hint = "simctl stalled. Try again; if it persists, shutdown and then boot."
            raise
        if file.is_file() and (data := file.read_bytes()):
            return data
    raise DebuggerError(
        "tool_failed",
        "simctl reported a screenshot but wrote none.",
        "Try again; if it persists, shutdown and then boot.",
        output=done.output_tail.strip(),
    )


def screen_scale(simctl: Simctl, udid: str) -> float | None:
    done = simctl.on("getenv", udid, "SIMULATOR_MAINSCREEN_SCALE", timeout_s=10)
    try:
        scale = float(done.stdout)
    except ValueError:
        return None
    return scale if math.isfinite(scale) and scale > 0 else None


def record_argv(udid: str, file: Path) -> list[str]:
    """H.264, since browsers and pull requests do not all play the default, HEVC."""
    return simctl_argv("io", udid, "recordVideo", "--codec=h264", "--force", file)
