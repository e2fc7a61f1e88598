"""What a session can be asked. A body must fit its function's parameters exactly."""

from support.standins import screen as screens

_TYPES = {"text": "StaticText", "heading": "StaticText", "secure_field": "SecureTextField"}
_KEYS = {"\n": "return", "\b": "delete", "\t": "tab"}
_NAMED = ("Escape", "ForwardDelete", "LeftArrow", "RightArrow", "UpArrow", "DownArrow")
_MODIFIERS = {"shift": 2, "control": 4, "option": 8, "command": 16}
_FINGER = {"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}}
_TOUCH = ["pointerMove", "pointerDown", "pause", "pointerUp"]
_IS_LANDSCAPE = {
    "PORTRAIT": False,
    "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN": False,
    "LANDSCAPE": True,
    "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT": True,
}


class Error(Exception):
    """The status, WebDriver's name for the error, and its message."""


def _rect(screen, frame):
    left, top = screen.get("origin", (0, 0))
    x, y, width, height = frame
    return {"x": x + left, "y": y + top, "width": width, "height": height}


def _node(screen, widget, children=(), is_covered=False):
    kind, (_, y, _, height) = widget["type"], (frame := screens.frame_of(screen, widget))
    node = {
        "type": _TYPES.get(kind, kind.title().replace("_", "")),
        "rawIdentifier": widget.get("id"),
        "name": widget.get("id") or widget.get("label"),
        "label": widget.get("label"),
        "value": screens.shown_value(widget),
        "rect": _rect(screen, frame),
        "traits": "Header" if kind == "heading" else "",
        "isEnabled": str(int(widget.get("enabled", True))),
        "isVisible": str(int(-height < y < screen["size"][1] and not is_covered)),
        "isFocused": "0",  # even with the keyboard's focus
    }
    node |= {"placeholderValue": widget["placeholder"]} if "placeholder" in widget else {}
    return node | ({"children": list(children)} if children else {})


def source(screen):
    """Unlike AXe's, it keeps the app under an alert, and names scroll views and the keyboard."""
    width, height = screen["size"]
    if not screens.read(screen):
        return _node(screen, {"type": "application", "frame": [0, 0, 0, 0]})
    whole, name, shown = [0, 0, width, height], screen["app"], screens.widgets(screen)
    if screen.get("is_home") or screens.app_pid(screen) == 0:
        name, shown = " ", [{"type": "icon", "label": "Maps", "frame": [20, 80, 64, 80]}]

    def holder(kind, frame, widgets, label=None, is_covered=False):
        nodes = [_node(screen, widget, is_covered=is_covered) for widget in widgets]
        return [_node(screen, {"type": kind, "frame": frame, "label": label}, nodes)] * bool(nodes)

    is_covered, keys = bool(screen["alert"]), screens.KEYBOARD_POINTS
    children = holder(
        "scroll_view", whole, [w for w in shown if w.get("scrolls")], None, is_covered
    )
    children += [_node(screen, w, is_covered=is_covered) for w in shown if not w.get("scrolls")]
    children += holder("keyboard", [0, height - keys, width, keys], screens.key_widgets(screen))
    if is_covered:
        box = [width / 2 - 135, height / 2 - 60, 270, 114]
        children += holder("alert", box, screens.alert_widgets(screen), screen["alert"][0])
    return _node(screen, {"type": "application", "frame": whole, "label": name}, children)


def _touch(screen, x, y, gesture):
    if screen.get("portrait_touches") and screen["size"][0] > screen["size"][1]:
        x, y = y, screen["size"][1] - x
    screens.touch(screen, x, y, gesture)


def actions(screen, actions):
    [finger] = actions
    steps = finger.pop("actions")
    kinds, start = [step["type"] for step in steps], (steps[0]["x"], steps[0]["y"])
    assert finger == _FINGER
    if kinds == ["pointerMove", "pointerDown", "pointerMove", "pointerUp"]:
        assert steps[2]["duration"] >= 10, "milliseconds"
        screens.swipe(screen, *start, steps[2]["x"], steps[2]["y"])
    else:
        assert kinds == [*_TOUCH, "pause"] * 2 + _TOUCH
        _touch(screen, *start, "triple_tap")


def keys(screen, value, frequency=60):
    """Text, not key codes, so the keyboard's layout plays no part."""
    assert isinstance(value, list)
    text, layout = "".join(value), screen.pop("layout", None)
    if frequency > 10 and not set(text) & set(_KEYS):
        screens.type_keys(screen, text)
        text = ""
    for key in text:
        (screens.press if key in _KEYS else screens.type_keys)(screen, _KEYS.get(key, key))
    screen["layout"] = layout


def keyboard_input(screen, keys):
    for key in keys:
        if isinstance(key, str):
            name = key.removeprefix("XCUIKeyboardKey")
            assert name in _NAMED
            screens.press(screen, name.removesuffix("Arrow").lower())
        else:
            held = [name for name, flag in _MODIFIERS.items() if key["modifierFlags"] & flag]
            screens.press(screen, key["key"], held)


def _field(screen):
    if field := screens.focused(screen):
        return field
    raise Error(404, "no such element", "No element has the keyboard's focus")


def _buttons(screen):
    if not screen["alert"]:
        raise Error(404, "no such alert", "An attempt was made to operate on a modal dialog")
    return {button["label"]: button["frame"] for button in screens.alert_widgets(screen)[1:]}


def accept(screen, name):
    x, y, _, _ = _buttons(screen)[name]
    screens.touch(screen, x + 1, y + 1)


def press_button(screen, name):
    assert name == "home" or (screen["is_phone"] and name in ("volumeup", "volumedown"))
    screens.press_button(screen, name)


def orient(screen, orientation):
    if screen.get("portrait_only") and _IS_LANDSCAPE[orientation]:
        raise Error(500, "unknown error", "Unable To Rotate Device")
    screens.rotate(screen, _IS_LANDSCAPE[orientation])


def app_state(screen, bundleId):
    return 2 if screen.get("is_home") else 4


def activate(screen, bundleId):
    screen["is_home"] = False


ROUTES = {
    ("GET", "/source?format=json"): source,
    ("GET", "/window/size"): lambda s: {"width": s["size"][0], "height": s["size"][1]},
    ("POST", "/wda/tap"): lambda screen, x, y: _touch(screen, x, y, "tap"),
    ("POST", "/wda/doubleTap"): lambda screen, x, y: _touch(screen, x, y, "double_tap"),
    ("POST", "/wda/touchAndHold"): lambda screen, x, y, duration: _touch(
        screen, x, y, "long_press"
    ),
    ("POST", "/actions"): actions,
    ("POST", "/wda/keys"): keys,
    ("POST", "/wda/element/0/keyboardInput"): keyboard_input,
    ("GET", "/element/active"): lambda screen: _field(screen) and {"ELEMENT": "F1"},
    ("GET", "/element/F1/rect"): lambda s: _rect(s, screens.frame_of(s, _field(s))),
    ("POST", "/element/F1/clear"): lambda screen: _field(screen).update(value=""),
    ("GET", "/wda/alert/buttons"): lambda screen: list(_buttons(screen)),
    ("POST", "/alert/accept"): accept,
    ("POST", "/wda/pressButton"): press_button,
    ("POST", "/wda/lock"): lambda screen: screens.press_button(screen, "lock"),
    ("POST", "/orientation"): orient,
    ("POST", "/url"): lambda screen, url: screen["events"].append(["url", url]),
    ("POST", "/wda/apps/state"): app_state,
    ("POST", "/wda/apps/activate"): activate,
}
