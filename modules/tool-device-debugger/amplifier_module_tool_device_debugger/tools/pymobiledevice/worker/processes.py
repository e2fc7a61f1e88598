"""Starting, watching and ending an app's process."""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator
from typing import Any

from .handlers import WorkerRequest
from .phone import library

_INSTRUMENTS = "services.dvt.instruments"


async def processes(request: WorkerRequest) -> dict[str, str]:
    """Names by pid. This needs no disk image."""
    service = (await library("services.os_trace")).OsTraceService
    async with request.phone.lockdown(False) as lockdown, service(lockdown) as trace:
        listed = (await trace.get_pid_list())["Payload"]
    return {pid: facts.get("ProcessName", "") for pid, facts in listed.items()}


@contextlib.asynccontextmanager
async def _control(request: WorkerRequest) -> AsyncIterator[Any]:
    control = (await library(f"{_INSTRUMENTS}.process_control")).ProcessControl
    async with request.phone.instruments() as dvt, control(dvt) as opened:
        yield opened


async def pid_of(request: WorkerRequest, bundle_id: str) -> int | None:
    async with _control(request) as control:
        pid = await control.process_identifier_for_bundle_identifier(bundle_id)
    return int(pid) if pid and pid > 0 else None


async def kill(request: WorkerRequest, pid: int) -> None:
    async with _control(request) as control:
        await control.kill(pid)


@functools.cache
def _reporting_service(control: Any, dtx: Any) -> Any:
    """The library's service only logs how a process ended. This one passes it on, in order."""

    async def on_end(service: Any, pid: int, exit_code: Any, signal: Any) -> None:
        await service.output_events.put([{"exit_code": exit_code, "signal": signal}, pid, None])

    selector = "processWithPID:terminatedWithExitCode:orCrashingSignal:"
    members = {"on_end": dtx.dtx_on_invoke(selector)(on_end), "on_closed": _keep_output}
    return type("ReportingProcessControl", (control.ProcessControlService,), members)


def _keep_output(service: Any, reason: str = "") -> None:
    service.shutdown_queue(service.output_events, immediate=False)


async def launch(
    request: WorkerRequest, bundle_id: str, args: list[str], env: dict[str, str]
) -> None:
    """Answers with the pid, then sends each piece of stdout and stderr, and how the app ended."""
    control = await library(f"{_INSTRUMENTS}.process_control")
    reporting = _reporting_service(control, await library("dtx"))
    async with request.phone.instruments() as dvt:
        service = await dvt.dtx.open_channel(reporting)
        pid = int(
            await control.ProcessControl(dvt, service).launch(bundle_id, args, environment=env)
        )
        request.answer(value=pid)
        # Without it the app's end is still seen, though not its cause.
        with contextlib.suppress(Exception):
            await asyncio.wait_for(service.startObservingPid_(pid), 5)
        while True:
            event, source, _ = await service.output_events.get()
            if source == pid:
                request.send(event)
                await request.writer.drain()


async def usage(
    request: WorkerRequest, pid: int, duration_s: float, interval_s: float
) -> list[dict[str, Any]]:
    """Samples of one process. They stop early if it ends."""
    sysmontap = (await library(f"{_INSTRUMENTS}.sysmontap")).Sysmontap
    samples: list[dict[str, Any]] = []
    async with (
        request.phone.instruments() as dvt,
        await sysmontap.create(dvt, max(1, int(interval_s * 1000))) as tap,
    ):
        began = None
        async for rows in tap.iter_processes():
            row = next((row for row in rows if row.get("pid") == pid), None)
            if row is None:
                break
            if began is None:  # the first sample has no CPU figure yet
                began = time.monotonic()
                continue
            keys = ("cpuUsage", "physFootprint", "threadCount")
            samples.append({"at_s": time.monotonic() - began} | {k: row.get(k) for k in keys})
            if samples[-1]["at_s"] >= duration_s:
                break
    return samples
