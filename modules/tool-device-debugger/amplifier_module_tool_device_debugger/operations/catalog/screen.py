"""Reading and driving the screen."""

from ...core.call import Call
from ...ui import contract as ui
from ..registry import Risk, operation


@operation(Risk.READ_ONLY, example={}, positional="path")
def ui_dump(call: Call, request: ui.UiDump) -> ui.OutlineReply:
    """Outline the screen: one element a line, each with a ref that selectors take.

    path reads a tree saved from AXe, idb or WebDriverAgent instead, on any OS.
    """
    from ...ui import reading

    return reading.ui_dump(call, request)


@operation(Risk.READ_ONLY, example={"selector": {"label": "Save"}}, positional="selector")
def find(call: Call, request: ui.Find) -> ui.FindReply:
    """List the elements that match a selector, with frames in points and in pixels."""
    from ...ui import reading

    return reading.find(call, request)
