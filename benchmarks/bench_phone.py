"""The phone's worker against the library alone, both on the fake phone."""

import os
import select
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, seconds

from amplifier_module_tool_device_debugger.core.models import Request
from amplifier_module_tool_device_debugger.operations.dispatch import open_call
from amplifier_module_tool_device_debugger.targets.choice import find_target
from amplifier_module_tool_device_debugger.targets.device.worker import worker_for
from support.agent import Agent, eventually
from support.fakephone import logs
from support.fakephone.fixtures import LIBRARY_PYTHON
from support.fakephone.mux import FakeUsbmuxd

# A shared core changes speed within seconds, so the floods are short and compared in pairs.
ENTRIES, FLOODS = 10_000, 41
LAST = "the last entry"
RUNS = 5
LIBRARY_ALONE = f"""
import asyncio, sys
from pymobiledevice3.lockdown import create_using_usbmux
from pymobiledevice3.services.os_trace import OsTraceService

async def main():
    async for entry in OsTraceService(await create_using_usbmux(sys.argv[1])).syslog():
        if entry.message == {LAST!r}:
            print(flush=True)

asyncio.run(main())
"""


def figures(project: Path) -> Iterator[Figure]:
    mux, agent = FakeUsbmuxd(), Agent(project)
    os.environ.pop("XDG_DATA_HOME", None)
    os.environ["HOME"] = str(project.parent)
    os.environ["USBMUXD_SOCKET_ADDRESS"] = mux.address
    os.environ["DEVICE_DEBUGGER_PHONE_PYTHON"] = str(LIBRARY_PYTHON)
    phone = mux.add_phone()
    app = phone.add_app().start()
    call = open_call(agent.caller, Request(), 600)
    worker = worker_for(call, find_target(call, phone.udid))
    try:
        yield warm_call(agent, phone.udid)
        yield log_rate(worker, app)
    finally:
        worker.plan.kill()
        mux.close()


def warm_call(agent: Agent, udid: str) -> Figure:
    """A whole `apps` call, with its choice of target, against `pymobiledevice3 apps list`."""
    command = [LIBRARY_PYTHON, "-m", "pymobiledevice3", "apps", "list", "--udid", udid]

    def ours() -> None:
        agent.ok("apps", target=udid)

    def theirs() -> None:
        subprocess.run(command, check=True, capture_output=True)

    ours(), theirs()
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(RUNS)]
    mine, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    basis = f"{other * 1e3:.0f} ms / {mine * 1e3:.1f} ms"
    return Figure("phone: warm call against the command", other / mine, 20, "x", basis, True)


def log_rate(worker, app) -> Figure:
    """Every entry is the app's, so none is filtered out."""
    phone, path = app.phone, app.executable
    texts = [*(f"entry {number} of the benchmark" for number in range(ENTRIES - 1)), LAST]
    entries = (logs.Entry(t, app.pid, path, path, time.time(), "Info", "app", "net") for t in texts)
    flood = b"".join(map(logs.trace_frame, entries))
    argv = [LIBRARY_PYTHON, "-c", LIBRARY_ALONE, phone.udid]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as alone:
        try:
            (their_wire,) = eventually(lambda: list(phone.log_readers))
            stream = worker.stream("logs", "opening the log", executable="Weather", silent_s=600)
            (our_wire,) = set(phone.log_readers) - {their_wire}

            def drain() -> None:
                seen = b""
                while LAST.encode() not in seen:
                    select.select([stream], [], [])
                    seen = seen[-100:] + stream.read()

            def rate(wire, receive) -> float:
                threading.Thread(target=wire.send, args=(flood,)).start()
                return ENTRIES / seconds(receive)

            pairs = [
                (rate(our_wire, drain), rate(their_wire, alone.stdout.readline))
                for _ in range(FLOODS)
            ]
        finally:
            alone.kill()
    mine, other = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    basis = f"{mine:,.0f} / {other:,.0f} entries/s"
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    return Figure("phone: log rate against the library alone", ratio, 0.8, "x", basis, True)
