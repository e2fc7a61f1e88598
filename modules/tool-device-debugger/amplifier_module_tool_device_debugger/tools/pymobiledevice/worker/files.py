"""Files on the phone: an app's container, or with no `bundle_id` the crash reports."""

import contextlib
import posixpath
import uuid
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from pymobiledevice3.exceptions import AfcException, AfcFileNotFoundError, PyMobileDevice3Exception

from .faults import Fault
from .handlers import WorkerRequest
from .phone import library

_CHUNK_BYTES = 2**20


@contextlib.asynccontextmanager
async def _files(request: WorkerRequest, bundle_id: str | None) -> AsyncIterator[Any]:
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


async def list_files(request: WorkerRequest, bundle_id: str | None, paths: list[str]) -> list[Any]:
    """What is in each of these folders. A file stands for itself, and links are not followed."""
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
    """`copies` maps paths on the phone to paths here. No half of a file is left at one."""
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
