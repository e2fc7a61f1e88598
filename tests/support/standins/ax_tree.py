"""What AXe and idb share: the tree's shape, key codes, and strict arguments."""

import argparse
import string

from support import standins
from support.standins import screen as screens

KEYS = dict(enumerate(string.ascii_lowercase + "1234567890", 4))
KEYS |= {40: "return", 41: "escape", 42: "delete", 43: "tab", 44: "space", 76: "forward_delete"}
KEYS |= {79: "right", 80: "left", 81: "down", 82: "up", 45: "-"}
NO_TRANSLATION = "No translation object returned for simulator."
_TYPES = {
    "application": ("Application", None),
    "button": ("Button", None),
    "key": ("Button", None),
    "text": ("StaticText", None),
    "heading": ("Heading", None),
    "switch": ("CheckBox", "AXSwitch"),
    "text_field": ("TextField", None),
    "secure_field": ("TextField", "AXSecureTextField"),
    "text_view": ("TextArea", None),
    "group": ("Group", None),
    "image": ("Image", None),
    "tab": ("RadioButton", "AXTabButton"),
}


class StrictParser(argparse.ArgumentParser):
    def __init__(self, argv):
        super().__init__(allow_abbrev=False, add_help=False)
        self.argv = argv

    def error(self, message):
        standins.reject(self.argv, message)


def node(kind, frame, label=None, identifier=None, value=None, children=(), **more):
    raw_type, subrole = _TYPES.get(kind, (kind, None))
    x, y, width, height = frame
    return {
        "AXFrame": f"{{{{{x}, {y}}}, {{{width}, {height}}}}}",
        "AXLabel": label,
        "AXUniqueId": identifier,
        "AXValue": value,
        "children": list(children),
        "enabled": True,
        "frame": {"x": x, "y": y, "width": width, "height": height},
        "role": f"AX{raw_type}",
        "subrole": subrole,
        "traits": [],
        "type": raw_type,
        **more,
    }


def describe(screen):
    """As with the real ones, an alert hides the app, and the keyboard is only its keys."""
    if not screens.read(screen):
        return [node("application", [0, 0, 0, 0])]
    if "tree" in screen:
        return screen["tree"]
    pid = screens.app_pid(screen)
    name, shown = screen["app"], screens.alert_widgets(screen) or screens.widgets(screen)
    if pid == 0 or screen.get("is_home") or screen["reads"] <= screen.get("home_reads", 0):
        icons = enumerate(("Maps", "Photos", screen["app"]))
        shown = [{"type": "button", "label": a, "frame": [90 * i, 80, 64, 80]} for i, a in icons]
        name, pid = " ", 1
    pid = screen.get("pid") or pid or 4242
    editing = screens.focused(screen) if screen.get("has_traits") else None
    if screen.get("sorts_by_position"):
        shown = sorted(shown, key=lambda widget: widget["frame"][1::-1])
    children = [
        _node_of(screen, widget, pid=pid, traits=["IsEditing"] if widget is editing else [])
        for widget in shown + screens.key_widgets(screen)
        if not widget.get("unlisted")
    ]
    if screen["alert"] and screen.get("names_alerts"):
        box = [screen["size"][0] / 2 - 135, screen["size"][1] / 2 - 66, 270, 120]
        children.insert(0, node("Sheet", box, screen["alert"][0], pid=pid))
    return [node("application", [0, 0, *screen["size"]], name, children=children, pid=pid)]


def describe_point(screen, x, y):
    """The node in front at a point, listed in the tree or not. None where there is none."""
    screen["hit_tests"] = screen.get("hit_tests", 0) + 1
    if "tree" in screen or screen.get("no_hits"):
        return None
    shown = screens.alert_widgets(screen) or screens.widgets(screen)
    for widget in reversed(shown + screens.key_widgets(screen)):
        left, top, width, height = screens.frame_of(screen, widget)
        if left <= x < left + width and top <= y < top + height:
            return _node_of(screen, widget)
    return None


def _node_of(screen, widget, **more):
    return node(
        widget["type"],
        screens.frame_of(screen, widget),
        widget.get("label"),
        widget.get("id"),
        screens.shown_value(widget),
        enabled=widget.get("enabled", True),
        **more,
    )


def version_of(text):
    return tuple(int(part) if part.isdigit() else 99 for part in text.split("."))
