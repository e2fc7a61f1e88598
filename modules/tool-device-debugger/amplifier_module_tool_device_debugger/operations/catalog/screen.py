"""Reading and driving the screen."""

from ...core.call import AsStep, Call
from ...core.history import InFlows
from ...targets.abilities.screen import Screen
from ...ui import models as ui
from ..registry import Risk, operation


@operation(
    Risk.READ_ONLY,
    example={},
    positional="path",
    as_step=AsStep(reads_files=lambda step: "path" in step),
)
def ui_dump(call: Call, request: ui.UiDump) -> ui.OutlineReply:
    """Outline the screen: one element per line, each with a ref to use as a selector.

    path reads a tree saved from AXe, idb or WebDriverAgent instead, on any OS.
    """
    from ...ui import queries

    return queries.ui_dump(call, request)


@operation(
    Risk.READ_ONLY,
    example={"selector": {"label": "Save"}},
    positional="selector",
    in_flows=InFlows.STEP,
    as_step=AsStep(proves=lambda step, reply: True, reads_files=lambda step: "path" in step),
)
def find(call: Call, request: ui.Find) -> ui.FindReply:
    """List the elements that match a selector, with frames in points and in pixels."""
    from ...ui import queries

    return queries.find(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={"selector": {"label": "Save"}},
    takes_turn=True,
    positional="selector",
    in_flows=InFlows.PICTURED,
)
def tap(call: Call, request: ui.Tap, screen: Screen) -> ui.ActionReply:
    """Tap an element, and report what changed, what was logged, and any crash.

    It waits until the element is enabled, still and uncovered, and scrolls to it where it can.
    A switch's value is read back. changed=false means that nothing in the tree changed.
    """
    from ...ui import gestures

    return gestures.tap(call, request, screen)


@operation(
    Risk.CHANGES_STATE,
    example={"selector": {"identifier": "email"}, "text": "ada@example.com"},
    timeout_s=180,
    takes_turn=True,
    positional="selector",
    in_flows=InFlows.PICTURED,
)
def type_text(call: Call, request: ui.TypeText, screen: Screen) -> ui.TypeReply:
    """Replace a field's text, and read it back.

    If the text differs it tries once more, more slowly or by pasting. In a secure field only the
    length is checked, and the text is kept out of command lines, replies and the store.
    """
    from ...ui import text_entry

    return text_entry.type_text(call, request, screen)


@operation(
    Risk.CHANGES_STATE,
    example={"key": "return"},
    takes_turn=True,
    positional="key",
    in_flows=InFlows.PICTURED,
)
def key(call: Call, request: ui.Key, screen: Screen) -> ui.ActionReply:
    """Press a key, a combination or a hardware button."""
    from ...ui import gestures

    return gestures.key(call, request, screen)


@operation(
    Risk.CHANGES_STATE,
    example={"direction": "up"},
    takes_turn=True,
    positional="direction",
    in_flows=InFlows.PICTURED,
)
def swipe(call: Call, request: ui.Swipe, screen: Screen) -> ui.ActionReply:
    """Swipe across the screen or an element, or between two points."""
    from ...ui import gestures

    return gestures.swipe(call, request, screen)


@operation(
    Risk.CHANGES_STATE,
    example={"selector": {"label": "About"}},
    timeout_s=180,
    takes_turn=True,
    idempotent=True,
    positional="selector",
    in_flows=InFlows.PICTURED,
)
def scroll_to(call: Call, request: ui.ScrollTo, screen: Screen) -> ui.ActionReply:
    """Scroll until an element is visible, or the list ends."""
    from ...ui import gestures

    return gestures.scroll_to(call, request, screen)


@operation(
    Risk.CHANGES_STATE,
    example={"button": "Allow"},
    takes_turn=True,
    positional="action",
    in_flows=InFlows.PICTURED,
)
def alert(call: Call, request: ui.Alert, screen: Screen) -> ui.AlertReply:
    """Read the alert in front, or press one of its buttons."""
    from ...ui import alerts

    return alerts.alert(call, request, screen)


@operation(
    Risk.READ_ONLY,
    example={"selector": {"label": "Welcome"}},
    timeout_s=10,
    positional="selector",
    in_flows=InFlows.SAVED,
    as_step=AsStep(proves=lambda step, reply: True),
)
def wait_for(call: Call, request: ui.WaitFor, screen: Screen) -> ui.WaitForReply:
    """Wait until an element is visible, or gone. It ends early if the app dies."""
    from ...ui import queries

    return queries.wait_for(call, request, screen)


@operation(
    Risk.CHANGES_STATE,
    example={"x_points": 200, "y_points": 400},
    takes_turn=True,
    in_flows=InFlows.PICTURED,
)
def tap_xy(call: Call, request: ui.TapXy, screen: Screen) -> ui.ActionReply:
    """Tap a point. Use it only for something that the tree does not list."""
    from ...ui import gestures

    return gestures.tap_xy(call, request, screen)
