# /// script
# requires-python = ">=3.11"
# dependencies = ["fb-idb==1.7.7"]
# ///
"""The worker that holds the connection: `script.py COMPANION_SOCKET OWN_SOCKET`.

It answers one JSON line with another, and ends when its stdin does. It runs in the library's
environment and imports nothing of ours.
"""

import asyncio
import contextlib
import importlib.metadata
import json
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# The library promises no stable API, so no other version will do.
VERSION = "1.7.7"
WRONG_LIBRARY_EXIT = 78
READY = "connected"
_MAX_REQUEST_BYTES = 2**24
_SWIPE_STEP_POINTS = 10
_BRIDGE_S = 8.0
_BRIDGE_PATIENCE_S = 45.0  # longer than accessibility takes to come up after a boot
_BRIDGE_REST_S = 600.0


class CompanionSession:
    """The requests that the worker answers."""

    def __init__(self, client: Any) -> None:
        from idb.common import hid, types

        self._client, self._hid, self._types = client, hid, types
        self._bridge_rests_until = 0.0
        self._bridge_failed_at: float | None = None  # the first of an unbroken run of failures
        self._sending = asyncio.Lock()  # two callers' keys must not interleave

    async def read(self) -> dict[str, Any]:
        """Read the usual tree and, where the companion has its in-app reader, the fuller one."""
        # In this order, since the in-app reader turns on a mode that changes the usual tree.
        fuller = await self._fuller_tree()
        return {"text": await self._describe(None, nested=True), "fuller": fuller}

    async def hit_test(self, x: int, y: int) -> dict[str, Any]:
        return {"text": await self._describe(self._types.AccessibilityPoint(x, y))}

    async def send(self, inputs: list[list[Any]]) -> dict[str, Any]:
        events = [event for kind, *values in inputs for event in self._events(kind, values)]
        async with self._sending:
            await self._client.send_events(events)
        return {}

    async def attach_keyboard(self) -> dict[str, Any]:
        await self._client.set_preference("hardware-keyboard", "enable", "string", None)
        return {}

    async def _fuller_tree(self) -> str | None:
        """Return None if the companion has no in-app reader, and "" if only this read failed."""
        if time.monotonic() < self._bridge_rests_until:
            return None
        backend = self._types.ACCESSIBILITY_BACKEND_BY_NAME["axbridge"]
        complete = self._types.AccessibilityOutputFormat.COMPLETE
        try:
            async with asyncio.timeout(_BRIDGE_S):
                text = await self._describe(None, backend=backend, format=complete)
        except (self._types.IdbException, TimeoutError) as error:
            if "guest binary was not found" not in str(error) and "not bind" not in str(error):
                self._note_bridge_failure()
                return ""
        else:
            # An old companion ignores both options, and answers with its flat list.
            if text.lstrip().startswith("{"):
                self._bridge_failed_at = None
                return text
        self._bridge_rests_until = math.inf
        return None

    def _note_bridge_failure(self) -> None:
        """Do without the in-app reader for a while, once it has kept failing."""
        now = time.monotonic()
        self._bridge_failed_at = self._bridge_failed_at or now
        if now - self._bridge_failed_at > _BRIDGE_PATIENCE_S:
            self._bridge_rests_until, self._bridge_failed_at = now + _BRIDGE_REST_S, None

    async def _describe(self, point: Any, **options: Any) -> str:
        chosen = self._types.AccessibilityInfoOptions(**options)
        return str((await self._client.accessibility_info(point, chosen)).json)

    def _events(self, kind: str, values: list[Any]) -> Iterable[Any]:
        hid, types = self._hid, self._types
        makers: dict[str, Any] = {
            "tap": hid.multi_tap_to_events,  # x, y, count, duration
            "swipe": lambda *path: hid.swipe_to_events(*path, _SWIPE_STEP_POINTS),
            "text": hid.text_to_events,
            "key": hid.key_press_with_modifiers_to_events,
            "button": lambda name: hid.button_press_to_events(types.HIDButtonType[name]),
            "rotate": lambda name: hid.rotate_to_events(types.HIDOrientationType[name]),
            "pause": lambda seconds: [types.HIDDelay(seconds)],
        }
        return list(makers[kind](*values))

    async def attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            if line := await reader.readline():
                result = await self._answer(json.loads(line))
                writer.write(json.dumps({"result": result}).encode() + b"\n")
                await writer.drain()

    async def _answer(self, message: dict[str, Any]) -> dict[str, Any]:
        every = (self.read, self.hit_test, self.send, self.attach_keyboard)
        handlers: dict[str, Any] = {handler.__name__: handler for handler in every}
        try:
            # Input that its caller has given up on must not arrive later.
            async with asyncio.timeout(message["limit_s"]):
                return dict(await handlers[message["request"]](**message["arguments"]))
        except Exception as error:
            # The library wraps a broken stream in its own error, and keeps the cause.
            is_refusal = type(error.__cause__).__name__ == "GRPCError"
            cause = "timeout" if isinstance(error, TimeoutError) else "lost"
            return {"fault": "refused" if is_refusal else cause, "said": str(error)}


async def _serve(companion: str, socket_path: str) -> None:
    from idb.common.types import DomainSocketAddress
    from idb.grpc.client import Client

    logging.disable()  # the library logs the arguments of a call, which may be a password
    async with Client.build(DomainSocketAddress(companion), logging.getLogger()) as client:
        attend = CompanionSession(client).attend
        server = await asyncio.start_unix_server(attend, socket_path, limit=_MAX_REQUEST_BYTES)
        print(READY, flush=True)
        await server.serve_forever()


def _leave_with_parent(*sockets: str) -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    for path in sockets:
        Path(path).unlink(missing_ok=True)
    os._exit(0)


def main() -> None:
    try:
        found = f"fb-idb {importlib.metadata.version('fb-idb')}"
    except importlib.metadata.PackageNotFoundError:
        found = "no fb-idb"
    if found != f"fb-idb {VERSION}" or sys.hexversion < 0x030B0000:
        print(f"{sys.executable} is Python {sys.version.split()[0]} with {found}", file=sys.stderr)
        sys.exit(WRONG_LIBRARY_EXIT)
    os.umask(0o077)  # for the socket
    threading.Thread(target=_leave_with_parent, args=sys.argv[1:], daemon=True).start()
    asyncio.run(_serve(*sys.argv[1:]))


if __name__ == "__main__":
    main()
