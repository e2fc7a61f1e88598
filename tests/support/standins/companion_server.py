"""idb's companion at the gRPC wire. It runs in fb-idb's environment, on idb's own generated stubs.

A widget may have `parts`, and a screen `web`: widgets that only the in-app reader sees. Faults, as
keys of the screen: `bridge_error`, `idb_error` (of a read) and `hid_error` are messages to refuse
with, and `dies_at` names the request at which the companion exits. `delay_s` is what each takes.
"""

import asyncio
import json
import os
import string
import sys

from grpclib import GRPCError, Status
from grpclib.server import Server
from idb.grpc import idb_pb2 as wire
from idb.grpc.idb_grpc import CompanionServiceBase

from support import standins
from support.standins import ax_tree
from support.standins import screen as screens
from support.standins.idb import companion_version
from support.standins.simctl import world

_CODES = [*range(4, 40), 44, 45, 46, 47, 48, 49, 51, 52, 53, 54, 55, 56]
_PLAIN = dict(zip(_CODES, string.ascii_lowercase + "1234567890 -=[]\\;'`,./", strict=True))
_SHIFTED = dict(zip(_CODES, string.ascii_uppercase + '!@#$%^&*() _+{}|:"~<>?', strict=True))
_MODIFIERS = {224: "control", 225: "shift", 226: "option", 227: "command"}
_XCUI_TYPES = {"text": "StaticText", "heading": "StaticText", "secure_field": "SecureTextField"}
_REQUEST = wire.AccessibilityInfoRequest


class Companion:
    def __init__(self, udid):
        self.udid = udid
        self.boot = self._boot()
        self.is_recent = ax_tree.version_of(companion_version()) >= (1, 5)

    def _boot(self):
        with world.device(self.udid, booted=False) as device:
            return device.get("launchd_sim")

    def __mapping__(self):
        """Every method of the service, of which all but ours are rejected."""
        names = CompanionServiceBase.__abstractmethods__
        methods = {name: staticmethod(getattr(self, name, self._reject)) for name in names}
        return type("Service", (CompanionServiceBase,), methods)().__mapping__()

    async def _reject(self, stream):
        standins.reject(["idb_companion"], "a method that the stand-in does not know")

    async def _begin(self, request):
        with screens.opened(self.udid) as screen:
            screen.setdefault("requests", []).append(request)
            dies = screen.get("dies_at") == request and screen.pop("dies_at")
            delay_s = screen.get("delay_s", {}).get(request, 0)
        if dies:
            os._exit(1)
        await asyncio.sleep(delay_s)

    async def connect(self, stream):
        await stream.recv_message()
        await self._begin("connect")
        info = wire.CompanionInfo(udid=self.udid, is_local=True)
        await stream.send_message(wire.ConnectResponse(companion=info))

    async def accessibility_info(self, stream):
        request = await stream.recv_message()
        is_bridge = self.is_recent and request.backend == _REQUEST.AXBRIDGE_PERSISTENT
        is_point = request.HasField("point")
        await self._begin("bridge" if is_bridge else "point" if is_point else "tree")
        with screens.opened(self.udid) as screen:
            if error := screen.get("bridge_error" if is_bridge else "idb_error"):
                raise GRPCError(Status.INTERNAL, error)
            if is_bridge:
                world.need(request.format == _REQUEST.COMPLETE)
                answer = _in_app_document(screen)
            elif is_point:
                answer = ax_tree.describe_point(screen, request.point.x, request.point.y)
            elif request.format == _REQUEST.NESTED:
                answer = ax_tree.describe(screen)
            else:  # an old companion knows neither the format nor the backend
                answer = [ax_tree.node("application", [0, 0, *screen["size"]])]
            if answer is None or screen.get("is_wedged"):
                raise GRPCError(Status.INTERNAL, ax_tree.NO_TRANSLATION)
        await stream.send_message(wire.AccessibilityInfoResponse(json=json.dumps(answer)))

    async def setting(self, stream):
        given = (await stream.recv_message()).stringSetting
        world.need((given.name, given.value, given.domain) == ("hardware-keyboard", "enable", ""))
        await self._begin("setting")
        with world.device(self.udid) as device:
            device["hardware_keyboard"] = True
        await stream.send_message(wire.SettingResponse())

    async def hid(self, stream):
        events = [event async for event in stream]
        print("hid called with:", events, file=sys.stderr, flush=True)
        await self._begin("hid")
        is_same_boot = self.boot == self._boot()  # otherwise it succeeds, and delivers nothing
        with screens.opened(self.udid) as screen:
            if error := screen.get("hid_error"):
                raise GRPCError(Status.INTERNAL, error)
            if is_same_boot:
                _deliver(screen, events)
        await stream.send_message(wire.HIDResponse())


def _deliver(screen, events):
    touches, held, text, waited = [], [], "", 0
    for event in events:
        kind, action = event.WhichOneof("event"), event.press.action
        is_down = event.press.direction == wire.HIDEvent.DOWN
        code = action.key.keycode
        if code in _MODIFIERS:
            (held.append if is_down else held.remove)(_MODIFIERS[code])
        elif code in _PLAIN and set(held) <= {"shift"}:
            text += (_SHIFTED if held else _PLAIN)[code] * is_down
        else:
            text = _flush(screen, text)
            if kind == "delay":
                waited = event.delay.duration
            elif action.HasField("touch"):
                point = action.touch.point
                touches += [] if is_down else [(point.x, point.y, waited)]
                waited = 0
            elif kind != "press" or is_down:
                _perform(screen, kind, event, held)
    _flush(screen, text)
    world.need(not held, "a modifier key was left down")
    if touches:
        x, y, held_s = touches[0]
        gesture = "double_tap" if touches[1:] else "long_press" if held_s >= 0.5 else "tap"
        screens.touch(screen, x, y, gesture)


def _flush(screen, text):
    if text:
        screens.type_keys(screen, text)
    return ""


def _perform(screen, kind, event, held):
    action, swipe = event.press.action, event.swipe
    if kind == "swipe":
        screens.swipe(screen, swipe.start.x, swipe.start.y, swipe.end.x, swipe.end.y)
    elif kind == "orientation":
        name = wire.HIDEvent.HIDOrientationType.Name(event.orientation.orientation)
        screens.rotate(screen, name.startswith("LANDSCAPE"))
    elif action.HasField("button"):
        screens.press_button(screen, wire.HIDEvent.HIDButtonType.Name(action.button.button).lower())
    else:
        screens.press(screen, ax_tree.KEYS[action.key.keycode], held)


def _in_app_document(screen):
    """It has XCUITest's types and no states, and it keeps the page that an alert covers."""

    def element(widget):
        kind = widget["type"]
        frame = zip(("x", "y", "width", "height"), screens.frame_of(screen, widget), strict=True)
        return {
            "type": _XCUI_TYPES.get(kind, kind.title().replace("_", "")),
            "label": widget.get("own_label", widget.get("label")),
            "identifier": widget.get("id"),
            "value": screens.shown_value(widget),
            "frame": dict(frame),
            "enabled": None,
            "traits": None,
            "placeholder": None,
            "children": [element(part) for part in widget.get("parts", ())],
        }

    whole = {"frame": [0, 0, *screen["size"]]}
    web = [{"type": "web_view", "parts": screen["web"], **whole}] if "web" in screen else []
    window = {"type": "window", "parts": web + screens.widgets(screen), **whole}
    app = element({"type": "application", "label": screen["app"], "parts": [window], **whole})
    return {"elements": [app], "backend": "axbridge-persistent", "truncated": False}


async def _serve(udid, path):
    server = Server([Companion(udid)])
    await server.start(path=path)
    print("Starting swift server on unix socket", path, file=sys.stderr, flush=True)
    print(json.dumps({"grpc_path": path}), flush=True)
    await server.wait_closed()


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
