"""AXe. The state `drivers` may hold its `axe` version, and the screen an `error` to print."""

import json
import shlex
import sys

from support import standins
from support.standins import ax_tree
from support.standins import screen as screens
from support.standins.simctl import world

_MODIFIERS = {"224": "control", "225": "shift", "226": "option", "227": "command"}
_NUMBER = {"type": float, "required": True}
_FLAG = {"action": "store_true", "required": True}
_ARGUMENTS = {
    "describe-ui": {"--point": {}},
    "tap": {"-x": _NUMBER, "-y": _NUMBER, "--tap-style": {"choices": ["physical", "simulator"]}},
    "touch": {"-x": _NUMBER, "-y": _NUMBER, "--down": _FLAG, "--up": _FLAG, "--delay": {}},
    "swipe": dict.fromkeys(("--start-x", "--start-y", "--end-x", "--end-y"), _NUMBER)
    | {"--duration": {"type": float}, "--delta": {"type": float}},
    "type": {"--stdin": _FLAG},
    "key": {"code": {"type": int}},
    "key-sequence": {"--keycodes": {"required": True}},
    "key-combo": {"--modifiers": {"required": True}, "--key": {"type": int, "required": True}},
    "button": {"name": {"choices": ["apple-pay", "home", "lock", "side-button", "siri"]}},
    "batch": {"--step": {"action": "append"}, "--stdin": {"action": "store_true"}},
}
_KEY_STEPS = ("key", "key-sequence", "key-combo")
_SINCE = {"batch": (1, 5), "--point": (1, 6)}


def main(argv):
    with standins.state("drivers") as drivers:
        version = drivers.get("axe", "1.8.0")
    if argv == ["--version"]:
        print(version)
        return 0
    given = _parse(argv, {"--udid": {"required": True}})
    if getattr(given, "tap_style", None) and ax_tree.version_of(version) < (1, 7):
        standins.reject(argv, "--tap-style came with 1.7.0")
    if any(ax_tree.version_of(version) < _SINCE.get(word, ()) for word in argv):
        standins.reject(argv, f"{version} is too old for that")
    with world.device(given.udid, booted=False) as device:
        state = device["state"]
    if state != "Booted":
        return _fail(f"Simulator {given.udid} is not booted. Current state: {state}")
    with screens.opened(given.udid) as screen:
        command, times, text = screen.get("error", ["", 0, ""])
        if command == argv[0] and times:
            screen["error"][1] -= 1
            return _fail(text)
        if screen.get("is_wedged") and argv[0] in ("describe-ui", "tap"):
            return _fail(ax_tree.NO_TRANSLATION)
        return _perform(argv[0], given, screen)


def _parse(argv, extra):
    if not argv or argv[0] not in _ARGUMENTS:
        standins.reject(["axe", *argv])
    parser = ax_tree.StrictParser(argv)
    for name, options in (_ARGUMENTS[argv[0]] | extra).items():
        parser.add_argument(name, **options)
    return parser.parse_args(argv[1:])


def _perform(command, given, screen):
    if command == "describe-ui" and given.point:
        x, y = map(float, given.point.split(","))
        world.need(min(x, y) >= 0)
        if not (found := ax_tree.describe_point(screen, x, y)):
            return _fail(ax_tree.NO_TRANSLATION)
        print(json.dumps(found, indent=2))
    elif command == "describe-ui":
        print(json.dumps(ax_tree.describe(screen), indent=2))
    elif command == "tap":
        if given.tap_style == "physical":  # the default style is lost, as on Xcode 27
            screens.touch(screen, given.x, given.y)
        print(f"✓ Tap at ({given.x}, {given.y}) completed successfully")
    elif command == "touch":
        world.need(float(given.delay or 0) <= 10)
        gesture = "long_press" if float(given.delay or 0) >= 0.5 else "tap"
        screens.touch(screen, given.x, given.y, gesture)
    elif command == "batch" and given.stdin:
        world.need(not given.step)
        return _key_steps(screen, sys.stdin.buffer.read().decode().splitlines())
    elif command == "batch":
        steps = [_parse(shlex.split(step), {}) for step in given.step]
        screens.touch(screen, steps[0].x, steps[0].y, "double_tap" if steps[1:] else "tap")
    elif command == "swipe":
        path = (given.start_x, given.start_y, given.end_x, given.end_y)
        world.need(min(path) >= 0 and path[:2] != path[2:])
        screens.swipe(screen, *path)
    elif command == "button":
        screens.press_button(screen, given.name.replace("-", "_"))
    elif command == "type":
        return _type(screen, sys.stdin.buffer.read().decode())
    else:
        _press(command, given, screen)
    return 0


def _key_steps(screen, lines):
    """A step's text is an argument, so it must not look like a flag."""
    for command, *words in map(shlex.split, lines):
        if command == "type":
            world.need(len(words) == 1 and not words[0].startswith("-"))
            if _type(screen, words[0]):
                return 1
        else:
            world.need(command in _KEY_STEPS)
            _press(command, _parse([command, *words], {}), screen)
    print(f"✓ Batch completed successfully ({len(lines)} steps)")
    return 0


def _type(screen, text):
    if unknown := [character for character in text if not " " <= character <= "~"]:
        return _fail(f"No keycode found for character: '{unknown[0]}'")
    screens.type_keys(screen, text)
    return 0


def _press(command, given, screen):
    if command == "key-combo":
        held = [_MODIFIERS[code] for code in given.modifiers.split(",")]
        screens.press(screen, ax_tree.KEYS[given.key], held)
        return
    codes = [given.code] if command == "key" else list(map(int, given.keycodes.split(",")))
    world.need(len(codes) <= 100)
    for code in codes:
        screens.press(screen, ax_tree.KEYS[code])


def _fail(text):
    print(f"Error: {text}", file=sys.stderr)
    return 1
