"""idb's `ui` commands. The state `drivers` may hold the version of its companion."""

import json
import sys

from support import standins
from support.standins import ax_tree
from support.standins import screen as screens
from support.standins.simctl import world

_INTEGER = {"type": int}
_FLAG = {"action": "store_true"}
_MODIFIERS = ("command", "shift", "control", "option")
_ORIENTATIONS = ["PORTRAIT", "PORTRAIT_UPSIDE_DOWN", "LANDSCAPE_LEFT", "LANDSCAPE_RIGHT"]
_ARGUMENTS = {
    "describe-all": {"--nested": _FLAG},
    "describe-point": {"x": _INTEGER, "y": _INTEGER},
    "tap": {"x": _INTEGER, "y": _INTEGER, "--duration": {"type": float}},
    "swipe": {"path": {"type": int, "nargs": 4}, "--duration": {"type": float}},
    "text": {"text": {}},
    "key": {"codes": {"type": int, "nargs": 1}},
    "key-sequence": {"codes": {"type": int, "nargs": "+"}},
    "button": {"name": {"choices": ["APPLE_PAY", "HOME", "LOCK", "SIDE_BUTTON", "SIRI"]}},
}
_SINCE_1_5 = {
    "key": _ARGUMENTS["key"] | {f"--{name}": _FLAG for name in _MODIFIERS},
    "multi-tap": {"x": _INTEGER, "y": _INTEGER, "--count": _INTEGER},
    "rotate": {"orientation": {"choices": _ORIENTATIONS}},
}


def companion_version():
    with standins.state("drivers") as drivers:
        return drivers.get("idb", "1.5.1")


def main(argv):
    if argv[:4] == ["set", "hardware-keyboard", "enable", "--udid"] and len(argv) == 5:
        with world.device(argv[4]) as device:
            device["hardware_keyboard"] = True
        return 0
    is_recent = ax_tree.version_of(companion_version()) >= (1, 5)
    known = _ARGUMENTS | _SINCE_1_5 if is_recent else _ARGUMENTS
    if len(argv) < 2 or argv[0] != "ui" or argv[1] not in known:
        standins.reject(["idb", *argv])
    parser = ax_tree.StrictParser(argv)
    for name, options in (known[argv[1]] | {"--udid": {"required": True}}).items():
        parser.add_argument(name, **options)
    given = parser.parse_args(argv[2:])
    with screens.opened(given.udid) as screen:
        if "idb_error" in screen:
            print(screen["idb_error"], file=sys.stderr)
            return 1
        if argv[1] == "describe-all":
            if not is_recent:
                print("objc[412]: Class FBProcess is implemented in both A and B.")
            tree = ax_tree.describe(screen)
            print(json.dumps(tree if given.nested else list(_flat(tree))))
        elif argv[1] == "describe-point":
            if not (found := ax_tree.describe_point(screen, given.x, given.y)):
                print(ax_tree.NO_TRANSLATION, file=sys.stderr)
                return 1
            print(json.dumps(next(_flat([found]))))
        else:
            _perform(argv[1], given, screen)
    return 0


def _flat(nodes):
    for node in nodes:
        children = node.pop("children")
        yield node
        yield from _flat(children)


def _perform(command, given, screen):
    if command == "tap":
        gesture = "long_press" if (given.duration or 0) >= 0.5 else "tap"
        screens.touch(screen, given.x, given.y, gesture)
    elif command == "multi-tap":
        screens.touch(screen, given.x, given.y, "double_tap")
    elif command == "swipe":
        screens.swipe(screen, *given.path)
    elif command == "text":
        if not given.text.isascii():
            sys.exit(f"No keycode found for {given.text}")
        screens.type_keys(screen, given.text)
    elif command == "button":
        screens.press_button(screen, given.name.lower())
    elif command == "rotate":
        screens.rotate(screen, given.orientation.startswith("LANDSCAPE"))
    else:
        held = [name for name in _MODIFIERS if getattr(given, name, False)]
        for code in given.codes:
            screens.press(screen, ax_tree.KEYS[code], held)
