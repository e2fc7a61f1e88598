"""Turning a device, and seeing whether the app followed."""

from ..core.errors import DebuggerError
from ..targets.abilities.screen import Screen
from ..tools.driver import Orientation
from .viewing import Viewer

_TURN_S = 3.0


def rotate(screen: Screen, orientation: Orientation) -> None:
    """The tree shows only portrait or landscape, so that is all that is confirmed."""
    call = screen.call
    viewer = Viewer(call, screen)
    screen.rotate(orientation)
    for _ in call.scope.within(_TURN_S).polls(0.2):
        bounds = viewer.look().bounds
        if (bounds.w > bounds.h) == orientation.startswith("landscape"):
            return
    raise DebuggerError(
        "mismatch",
        f"The device was turned to {orientation}, but the screen is still {bounds.w:g} x "
        f"{bounds.h:g} points.",
        "The app in front may not support that orientation; the iPhone's home screen does not.",
    )
