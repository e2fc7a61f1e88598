"""Requests about a phone's apps: installing, running and testing them, and their files."""

import asyncio
import contextlib
import functools
import posixpath
import tempfile
import time
import uuid
import zipfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from pymobiledevice3.exceptions import AfcException, AfcFileNotFoundError, PyMobileDevice3Exception

from .faults import Fault, as_fault, words_in
from .phone import WorkerRequest, library

_APP_KEYS = (
    "CFBundleIdentifier",
    "CFBundleDisplayName",
    "CFBundleName",
    "CFBundleExecutable",
    "CFBundleShortVersionString",
    "CFBundleVersion",
    "ApplicationType",
    "Path",
    "Container",
)
_INSTRUMENTS = "services.dvt.instruments"
_TEST_ENDING_S = 8.0
_CHUNK_BYTES = 2**20


async def apps(request: WorkerRequest, bundle_id: str | None = None) -> list[dict[str, Any]]:
    async with _installer(request) as installer:
        found = await installer.get_apps("Any", bundle_identifiers=bundle_id and [bundle_id])
    return [
        {key: record[key] for key in _APP_KEYS if key in record} | {"CFBundleIdentifier": name}
        for name, record in found.items()
        if bundle_id in (None, name)
    ]


async def install(request: WorkerRequest, path: str) -> None:
    package = Path(path)
    is_folder = package.is_dir()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if is_folder:
            package = await asyncio.to_thread(_packed, package, Path(scratch) / "app.ipa")
        async with _installer(request) as installer:
            await installer.install_from_local(package, developer=is_folder)


async def uninstall(request: WorkerRequest, bundle_id: str) -> None:
    async with _installer(request) as installer:
        await installer.uninstall(bundle_id)


async def processes(request: WorkerRequest) -> dict[str, str]:
    """Map pids to process names. This needs no disk image."""
    service = (await library("services.os_trace")).OsTraceService
    async with request.phone.lockdown(False) as lockdown, service(lockdown) as trace:
        listed = (await trace.get_pid_list())["Payload"]
    return {pid: facts.get("ProcessName", "") for pid, facts in listed.items()}


async def pid_of(request: WorkerRequest, bundle_id: str) -> int | None:
    async with _control(request) as control:
        pid = await control.process_identifier_for_bundle_identifier(bundle_id)
    return int(pid) if pid and pid > 0 else None


async def kill(request: WorkerRequest, pid: int) -> None:
    async with _control(request) as control:
        await control.kill(pid)


async def launch(
    request: WorkerRequest, bundle_id: str, args: list[str], env: dict[str, str]
) -> None:
    """Launch an app and answer with its pid. Then send its stdout, stderr and exit status."""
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
    """Sample a process's CPU, memory and threads, stopping early if it ends."""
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


async def ui_test(request: WorkerRequest, bundle_id: str, env: dict[str, str]) -> None:
    """Run an installed UI test, such as WebDriverAgent, and send its log. Hanging up ends it."""
    xcuitest = await library("services.dvt.testmanaged.xcuitest")
    is_over = asyncio.Event()

    async def say(listener: Any, message: str) -> None:
        request.send(message)

    async def fail(listener: Any, error: Any) -> None:
        request.send(words_in(error))
        is_over.set()

    # Not its debug messages, which quote what is typed.
    failures = ("initialization_for_ui_testing_did_fail", "did_fail_to_bootstrap")
    members = {"log_message": say, **dict.fromkeys(failures, fail)}
    listener = type("Listener", (xcuitest.XCUITestListener,), members)()
    async with request.phone.instruments() as dvt:  # which names whatever the phone lacks
        config = await xcuitest.TestConfig.create_for(dvt.lockdown, bundle_id)
        config.runner_app_env = env
        request.answer(value=None)
        try:
            await xcuitest.XCUITestService(dvt.lockdown).run(config, None, is_over, listener)
        except Exception as error:
            fault = as_fault(error)
            request.send(fault.detail or f"The test ended: {fault.cause}")
        finally:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(_end(request, bundle_id), _TEST_ENDING_S)


async def list_files(request: WorkerRequest, bundle_id: str | None, paths: list[str]) -> list[Any]:
    """List each folder's contents, or a file itself. Links are not followed."""
    rows = []
    async with _files(request, bundle_id) as files:
        for path in paths:
            try:
                itself = _row(path, await files.stat(path))
            except AfcFileNotFoundError:
                raise Fault("no_file", path) from None
            if itself[1] != "folder":
                rows.append(itself)
                continue
            for name in sorted(await files.listdir(path)):
                # A running app may remove a file, and the system keeps some to itself.
                with contextlib.suppress(AfcException):
                    if "/" not in name and name not in ("", ".", ".."):
                        child = posixpath.join(path, name)
                        rows.append(_row(child, await files.stat(child)))
    return rows


async def pull_files(request: WorkerRequest, bundle_id: str | None, copies: dict[str, str]) -> None:
    """Copy each path on the phone to its local path, never leaving a partial file there."""
    async with _files(request, bundle_id) as files:
        for remote, local in copies.items():
            left = (await files.stat(remote))["st_size"]
            handle = await files.fopen(remote)
            part = Path(local).with_name(f".{uuid.uuid4().hex}")
            try:
                with part.open("wb") as copy:
                    while left > 0 and (data := await files.fread(handle, min(left, _CHUNK_BYTES))):
                        left -= copy.write(data)
                part.replace(local)
            finally:
                part.unlink(missing_ok=True)
            await files.fclose(handle)


async def push_files(request: WorkerRequest, bundle_id: str, copies: dict[str, str]) -> None:
    async with _files(request, bundle_id) as files:
        for remote, local in copies.items():
            if Path(local).is_dir():
                await files.makedirs(remote)
                continue
            await files.makedirs(posixpath.dirname(remote))
            handle = await files.fopen(remote, "w")
            with Path(local).open("rb") as source:
                while data := source.read(_CHUNK_BYTES):
                    await files.fwrite(handle, data)
            await files.fclose(handle)


async def remove_file(request: WorkerRequest, bundle_id: str | None, path: str) -> None:
    async with _files(request, bundle_id) as files:
        await files.rm_single(path)
        if await files.exists(path):
            raise Fault("failed", f"{path} is still there")


@contextlib.asynccontextmanager
async def _installer(request: WorkerRequest) -> AsyncIterator[Any]:
    service = (await library("services.installation_proxy")).InstallationProxyService
    async with request.phone.lockdown() as lockdown, service(lockdown) as installer:
        yield installer


def _packed(app: Path, archive: Path) -> Path:
    """Zip an app as an .ipa. The library would too, but changes the time of every file."""
    with zipfile.ZipFile(
        archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as packed:
        for file in sorted(app.rglob("*")):
            if file.is_file():
                packed.write(file, Path("Payload", app.name, file.relative_to(app)))
    return archive


@contextlib.asynccontextmanager
async def _control(request: WorkerRequest) -> AsyncIterator[Any]:
    control = (await library(f"{_INSTRUMENTS}.process_control")).ProcessControl
    async with request.phone.instruments() as dvt, control(dvt) as opened:
        yield opened


@functools.cache
def _reporting_service(control: Any, dtx: Any) -> Any:
    """Subclass the library's service to queue an app's exit status, which it would only log."""

    async def on_end(service: Any, pid: int, exit_code: Any, signal: Any) -> None:
        await service.output_events.put([{"exit_code": exit_code, "signal": signal}, pid, None])

    selector = "processWithPID:terminatedWithExitCode:orCrashingSignal:"
    members = {"on_end": dtx.dtx_on_invoke(selector)(on_end), "on_closed": _keep_output}
    return type("ReportingProcessControl", (control.ProcessControlService,), members)


def _keep_output(service: Any, reason: str = "") -> None:
    service.shutdown_queue(service.output_events, immediate=False)


async def _end(request: WorkerRequest, bundle_id: str) -> None:
    if pid := await pid_of(request, bundle_id):
        await kill(request, pid)


@contextlib.asynccontextmanager
async def _files(request: WorkerRequest, bundle_id: str | None) -> AsyncIterator[Any]:
    """Open an app's container or, with no `bundle_id`, the crash reports."""
    async with request.phone.lockdown() as lockdown:
        if bundle_id is None:
            reports = (await library("services.crash_reports")).CrashReportsManager(lockdown)
            await reports.flush()  # new reports are not listed until they have been moved
            files = reports.afc
        else:
            containers = (await library("services.house_arrest")).HouseArrestService
            try:
                files = await containers.create(lockdown, bundle_id)
            except PyMobileDevice3Exception as error:
                if "InstallationLookupFailed" in str(error):
                    raise Fault("no_container") from None
                raise
        try:
            yield files
        finally:
            await files.aclose()


def _row(path: str, status: dict[str, Any]) -> list[Any]:
    kind = {"S_IFDIR": "folder", "S_IFREG": "file"}.get(status["st_ifmt"], "link")
    return [path, kind, status["st_size"], status["st_mtime"].timestamp()]
