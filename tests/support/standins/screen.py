"""One small stateful screen, which every stand-in driver reads and touches.

A screen has pages of widgets. A widget is a dict with `type` (button, text, heading, switch,
text_field, secure_field or text_view), `frame`, and any of:

    label, id, value, placeholder, enabled, max_length
    submits_at    a code field: at this length its value goes to the screen's `submitted`
    scrolls       it moves with the page's content
    lazy          it is in the tree only while it is near the screen
    on_tap, on_double_tap, on_long_press, on_return
                  effects: {"go": page, "set": {id: changes}, "alert": [title, *buttons],
                  "say": a line for the app to print, "crash": True, "touch": a file to create}
    unlisted      it is drawn, and a hit test finds it, but the tree leaves it out
    after_reads   [n, changes]: the changes apply once the tree has been read n times
    slides        it moves 40 points at each of so many reads

Faults, as keys of the screen: drop_taps and empty_reads (how many), layout="azerty", slow_keys
(only the first character of a burst arrives) and dead_keys. With has_edit_menu, a long press
on a field offers Paste. With has_traits, the focused field
says that it is being edited. With is_wedged, AXe fails until the accessibility bridge is stopped,
and for home_reads reads the tree is still the home screen's.
With sorts_by_position the tree is not in drawing order, with no_hits
a hit test finds nothing, and with no_keyboard no keys appear, as with a hardware keyboard.
"""

import contextlib
import time
from pathlib import Path

from support import standins
from support.standins.simctl import world

KEYBOARD_POINTS = 291
_AZERTY = str.maketrans("aqzw@.", "qawz2:")
_UNSHIFTED = str.maketrans('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./")
_FIELDS = ("text_field", "secure_field", "text_view")


@contextlib.contextmanager
def opened(udid):
    with standins.state(f"screen-{udid}") as screen:
        if not screen:
            screen.update(udid=udid, app="Weather", size=[402, 874], pages={"main": []})
            screen.update(page="main", scroll=0, reads=0, events=[], focus=None, alert=None)
        yield screen


def page(screen):
    return screen["pages"][screen["page"]]


def app_pid(screen):
    """0 when the launched app has died, None when none was launched."""
    if screen.get("is_phone"):
        return None
    with world.device(screen["udid"], booted=False) as device:
        pids = list(device["pids"].values())
    return (pids[-1] if world.is_alive(pids[-1]) else 0) if pids else None


def read(screen):
    """Count one read of the tree. False while accessibility is not up."""
    screen["reads"] += 1
    for widget in page(screen):
        if widget.get("slides"):
            widget["slides"] -= 1
            widget["frame"][1] += 40
        if "after_reads" in widget and screen["reads"] > widget["after_reads"][0]:
            widget.update(widget.pop("after_reads")[1])
    return not _spend(screen, "empty_reads")


def frame_of(screen, widget):
    x, y, w, h = widget["frame"]
    return [x, y - screen["scroll"] if widget.get("scrolls") else y, w, h]


def widgets(screen):
    """The app's, from back to front."""
    height = screen["size"][1]
    return [
        widget
        for widget in page(screen)
        if not widget.get("hidden")
        and not (widget.get("lazy") and not -60 < frame_of(screen, widget)[1] < height)
    ]


def alert_widgets(screen):
    if not screen["alert"]:
        return []
    title, *buttons = screen["alert"]
    left, top, width = screen["size"][0] / 2 - 135, screen["size"][1] / 2 - 50, 270 / len(buttons)
    return [{"type": "text", "label": title, "frame": [left + 16, top, 238, 40]}] + [
        {"type": "button", "label": label, "frame": [left + i * width, top + 60, width, 44]}
        for i, label in enumerate(buttons)
    ]


def key_widgets(screen):
    if screen["focus"] is None or screen.get("no_keyboard"):
        return []
    width, top = screen["size"][0] / 10, screen["size"][1] - KEYBOARD_POINTS
    keys = [{"label": letter} for letter in "qwertyuiopasdfghjklzxcvbnm"]
    keys += [{"label": name, "id": name} for name in ("delete", "shift", "more", "emoji", "space")]
    return [
        key | {"type": "key", "frame": [i % 10 * width, top + i // 10 * 54, width, 54]}
        for i, key in enumerate(keys)
    ]


def shown_value(widget):
    value = widget.get("value", "")
    if widget["type"] == "secure_field":
        value = "•" * len(value)
    return value or widget.get("placeholder")


def focused(screen):
    return None if screen["focus"] is None else page(screen)[screen["focus"]]


def touch(screen, x, y, gesture="tap"):
    screen["events"].append([gesture, x, y])
    if _spend(screen, "drop_taps"):
        return
    if screen["alert"]:
        button = _hit(screen, alert_widgets(screen)[1:], x, y)
        if button:
            screen.update(alert=None, answer=button["label"])
    elif key_widgets(screen) and y >= screen["size"][1] - KEYBOARD_POINTS:
        _insert(screen, (_hit(screen, key_widgets(screen), x, y) or {}).get("label", "")[:1])
    elif (widget := _hit(screen, widgets(screen), x, y)) and widget.get("enabled", True):
        _activate(screen, widget, x, gesture)


def _activate(screen, widget, x, gesture):
    left, _, width, _ = widget["frame"]
    if widget["type"] in _FIELDS and gesture == "long_press" and screen.get("has_edit_menu"):
        above = [left, frame_of(screen, widget)[1] - 50, 70, 40]
        page(screen).append({"type": "button", "label": "Paste", "frame": above, "pastes": True})
    if widget.get("pastes"):
        page(screen).remove(widget)
        with world.device(screen["udid"]) as device:
            pasted = device.get("pasteboard", "")
        _insert(screen, pasted)
    elif widget["type"] == "switch":
        if x < left + width - 51:  # its label
            return
        widget["value"] = "0" if widget["value"] == "1" else "1"
    elif widget["type"] in _FIELDS:
        screen.update(focus=page(screen).index(widget), all_selected=False)
    _apply(screen, widget.get(f"on_{gesture}", {}))


def swipe(screen, x, y, to_x, to_y):
    screen["events"].append(["swipe", x, y, to_x, to_y])
    ends = [w["frame"][1] + w["frame"][3] for w in page(screen) if w.get("scrolls")]
    covered = 34 if screen["focus"] is None else KEYBOARD_POINTS
    if ends and not screen["alert"] and y < screen["size"][1] - covered:
        farthest = max(0, max(ends) - screen["size"][1] + covered)
        screen["scroll"] = min(farthest, max(0, screen["scroll"] + y - to_y))


def type_keys(screen, text):
    """As key codes, which pass through the keyboard's layout."""
    screen["events"].append(["type", len(text)])
    if _drops_modifiers(screen):
        text = text.lower().translate(_UNSHIFTED)
    if screen.get("layout") == "azerty":
        text = text.translate(_AZERTY)
    if not screen.get("dead_keys"):
        _insert(screen, text[:1] if screen.get("slow_keys") else text)


def press(screen, key, modifiers=()):
    screen["events"].append(["key", "+".join([*modifiers, key])])
    field = focused(screen)
    if field is None or screen.get("dead_keys"):
        return
    if modifiers and _drops_modifiers(screen):
        _insert(screen, key if len(key) == 1 else "")
    elif "command" in modifiers and key == "a":
        screen["all_selected"] = screen.get("layout") != "azerty"
    elif "command" in modifiers and key == "v":
        with world.device(screen["udid"]) as device:
            pasted = device.get("pasteboard", "")
        _insert(screen, pasted)
    elif key == "delete":
        field["value"] = "" if screen.pop("all_selected", False) else field.get("value", "")[:-1]
    elif key == "-":
        _insert(screen, key)
    elif key == "space" or (key == "return" and field["type"] == "text_view"):
        _insert(screen, " " if key == "space" else "\n")
    elif key == "return":
        screen["focus"] = None
        _apply(screen, field.get("on_return", {}))


def _drops_modifiers(screen):
    if screen.get("is_phone"):
        return False
    with world.device(screen["udid"], booted=False) as device:
        return device.get("hardware_keyboard") is False


def press_button(screen, button):
    screen["events"].append(["button", button])
    if button == "home":
        screen["is_home"] = True


def rotate(screen, is_landscape):
    if not screen.get("portrait_only"):
        screen["size"] = sorted(screen["size"], reverse=is_landscape)


def _insert(screen, text):
    if field := focused(screen):
        kept = "" if screen.pop("all_selected", False) else field.get("value", "")
        field["value"] = (kept + text)[: field.get("max_length")]
        if len(field["value"]) == field.get("submits_at"):
            screen.setdefault("submitted", []).append(field["value"])
        if field.get("says_its_value"):
            _tell_app(screen, f"typed {field['value']}")


def _hit(screen, candidates, x, y):
    for widget in reversed(candidates):
        left, top, width, height = frame_of(screen, widget)
        if widget["type"] != "text" and left <= x < left + width and top <= y < top + height:
            return widget
    return None


def _apply(screen, effects):
    for widget in page(screen):
        widget.update(effects.get("set", {}).get(widget.get("id"), {}))
    if "go" in effects:
        screen.update(page=effects["go"], scroll=0, focus=None)
    screen["alert"] = effects.get("alert", screen["alert"])
    if "say" in effects:
        _tell_app(screen, effects["say"])
    if "touch" in effects:
        Path(effects["touch"]).touch()
    if effects.get("crash"):
        _tell_app(screen, "crash")
        _until(lambda: not app_pid(screen))


def _tell_app(screen, line):
    """The app of `support.screens` prints the line, then removes the file."""
    if not app_pid(screen):  # no app runs that could say it, or crash
        return
    with world.device(screen["udid"]) as device:
        bundle_id = list(device["pids"])[-1]
        world.deliver(device, bundle_id, "say", line.encode())
        file = Path(device["apps"][bundle_id]["data"], "tmp", "say")
    _until(lambda: not file.exists())


def _until(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)


def _spend(screen, fault):
    left = screen.get(fault, 0)
    screen[fault] = max(0, left - 1)
    return left > 0
