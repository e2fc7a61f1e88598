"""Screenshots and video."""

from ....tools.simctl import system
from ..assumptions import assumption, expect
from ..rig import Rig
from .screen import tree
from .simctl import boot


@assumption(boot)
def scale(rig: Rig) -> str:
    """SIMULATOR_MAINSCREEN_SCALE is set."""
    rig.seen["scale"] = found = system.screen_scale(rig.simctl, rig.udid)
    expect(found, "getenv gave no number.")
    return f"It is {found:g}."


@assumption(boot)
def screenshot(rig: Rig) -> str:
    """io screenshot writes a PNG of the upright screen."""
    size = rig.ok("screenshot", path=str(rig.folder / "screen.png"))["size_pixels"]
    rig.seen["pixels"] = size
    said = f"It is {size['w']:g} by {size['h']:g} pixels."
    expect(size["h"] > size["w"], said)
    return said


@assumption(scale, screenshot, tree)
def points(rig: Rig) -> str:
    """A screenshot's pixels are the tree's points times that scale."""
    frame, pixels, factor = rig.seen["frame"], rig.seen["pixels"], rig.seen["scale"]
    said = f"{frame.w:g} by {frame.h:g} points at {factor:g}x, and {pixels['w']:g} by "
    said += f"{pixels['h']:g} pixels."
    gap = max(abs(frame.w * factor - pixels["w"]), abs(frame.h * factor - pixels["h"]))
    expect(gap <= factor, said)
    return said


@assumption(boot)
def video(rig: Rig) -> str:
    """recordVideo announces "Recording started", and SIGINT finishes its file."""
    reply = rig.ok("record_video", duration_s=1, path=str(rig.folder / "screen.mp4"))
    expect(reply.get("size_bytes"), "The file is empty.")
    return f"It wrote {reply['size_bytes']} bytes."
