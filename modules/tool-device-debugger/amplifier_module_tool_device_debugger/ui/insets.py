"""The edges of a screen that the system keeps. No tree states them; its shape does."""

from ..tools.accessibility.element import Rect

_NOTCHED_ASPECT = 2.0  # every iPhone without a home button is longer than this, and no other
_TABLET_POINTS = 700


def _is_notched(screen: Rect) -> bool:
    return max(screen.w, screen.h) / min(screen.w, screen.h) > _NOTCHED_ASPECT


def status_bar_frame(screen: Rect) -> Rect:
    """Where the clock and the battery are drawn. Empty on an iPhone in landscape."""
    if min(screen.w, screen.h) >= _TABLET_POINTS:
        return Rect(0, 0, screen.w, 24)
    if screen.w > screen.h:
        return Rect(0, 0, 0, 0)
    return Rect(0, 0, screen.w, 47 if _is_notched(screen) else 20)


def unsafe_areas(screen: Rect) -> dict[str, Rect]:
    """By name. Each is as small as on any model of this shape, so that no report is a false one."""
    if not _is_notched(screen):
        return {"the status bar": status_bar_frame(screen)._replace(h=20)}
    indicator = {"the home indicator": Rect(0, screen.h - 20, screen.w, 20)}
    if screen.w < screen.h:
        return indicator | {"the status bar": Rect(0, 0, screen.w, 44)}
    return indicator | {
        "the left inset, where the camera may be": Rect(0, 0, 44, screen.h),
        "the right inset, where the camera may be": Rect(screen.w - 44, 0, 44, screen.h),
    }
