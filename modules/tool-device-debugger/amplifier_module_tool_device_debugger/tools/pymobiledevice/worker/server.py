"""The worker's server: JSON lines on an owner-only socket. Hanging up cancels a request."""

import asyncio
import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from . import apps, logs, system
from .faults import Fault, as_fault
from .phone import Phone, WorkerRequest

_PRESENCE_S = 1.0
_MAX_REQUEST_BYTES = 2**26


async def ping(request: WorkerRequest) -> int:
    return os.getpid()


# What the worker can be asked. A handler takes the request, then its arguments by name.
_HANDLERS: dict[str, Callable[..., Awaitable[Any]]] = {
    "apps": apps.apps,
    "install": apps.install,
    "uninstall": apps.uninstall,
    "list_files": apps.list_files,
    "pull_files": apps.pull_files,
    "push_files": apps.push_files,
    "remove_file": apps.remove_file,
    "simulate_location": system.simulate_location,
    "logs": logs.logs,
    "processes": apps.processes,
    "pid_of": apps.pid_of,
    "kill": apps.kill,
    "launch": apps.launch,
    "usage": apps.usage,
    "info": system.info,
    "profiles": system.profiles,
    "enable_developer_mode": system.enable_developer_mode,
    "confirm_developer_mode": system.confirm_developer_mode,
    "mount_image": system.mount_image,
    "screenshot": system.screenshot,
    "screen_scale": system.screen_scale,
    "captions": system.captions,
    "audit": system.audit,
    "ping": ping,
    "ui_test": apps.ui_test,
}


def main(udid: str, socket_path: str) -> None:
    os.umask(0o077)  # for the socket, and for pair records, which hold a private key
    signal.signal(signal.SIGTERM, lambda *_: _leave(socket_path))
    threading.Thread(target=_leave_with_parent, args=(socket_path,), daemon=True).start()
    asyncio.run(_serve(Phone(udid), socket_path))


def _leave_with_parent(socket_path: str) -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    _leave(socket_path)


def _leave(socket_path: str) -> None:
    """Exit at once, since a download in a thread would hold up an orderly exit."""
    for path in (socket_path, f"{socket_path}.json"):
        Path(path).unlink(missing_ok=True)
    os._exit(0)


async def _serve(phone: Phone, socket_path: str) -> None:
    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            if line := await reader.readline():
                await _answer(WorkerRequest(phone, writer), json.loads(line), reader)

    server = await asyncio.start_unix_server(attend, socket_path, limit=_MAX_REQUEST_BYTES)
    await server.serve_forever()


async def _answer(
    request: WorkerRequest, message: dict[str, Any], reader: asyncio.StreamReader
) -> None:
    work = asyncio.ensure_future(_HANDLERS[message["request"]](request, **message["arguments"]))
    hang_up = asyncio.ensure_future(reader.read(1))
    try:
        # The library can wait for ever on a phone that has gone, so we look for ourselves.
        while not (work.done() or hang_up.done()):
            done, _ = await asyncio.wait(
                (work, hang_up), timeout=_PRESENCE_S, return_when=asyncio.FIRST_COMPLETED
            )
            if not done and not await request.phone.is_attached():
                raise Fault("unplugged")
        if work.done():
            request.answer(value=work.result())
    except (Exception, asyncio.CancelledError) as error:
        fault = as_fault(error)
        if fault.cause == "dropped" and not await request.phone.is_attached():
            fault = Fault("unplugged")
        request.answer(fault=fault.cause, detail=fault.detail)
    finally:
        for task in (work, hang_up):
            task.cancel()
            task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
