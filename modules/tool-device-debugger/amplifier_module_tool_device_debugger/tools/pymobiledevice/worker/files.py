"""Files on the phone: an app's container, or with no `bundle_id` the crash reports."""

import contextlib
import posixpath
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from pymobiledevice3.exceptions import AfcFileNotFoundError, PyMobileDevice3Exception

from .faults import Fault
from .handlers import Request, handler
from .phone import library

_CHUNK_BYTES = 2**20


@contextlib.asynccontextmanager
async def _files(request: Request, bundle_id: str | None) -> AsyncIterator[Any]:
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


def _row(path: str, status: dict[str, Any]) -> dict[str, Any]:
    return {
        "path": path,
        "kind": {"S_IFDIR": "folder", "S_IFREG": "file"}.get(status["st_ifmt"], "other"),
        "bytes": status["st_size"],
        "modified": status["st_mtime"].timestamp(),
    }


@handler
async def list_files(
    request: Request, bundle_id: str | None, path: str, depth: int, limit: int
) -> list[dict[str, Any]]:
    """What is at `path`, then what is below it, level by level. Links are not followed."""
    async with _files(request, bundle_id) as files:
        rows = [_row(path, await files.stat(path))]
        level = rows[:]
        for _ in range(depth):
            first = len(rows)
            for folder in (row["path"] for row in level if row["kind"] == "folder"):
                for name in sorted(await files.listdir(folder))[: limit - len(rows)]:
                    child = posixpath.join(folder, name)
                    with contextlib.suppress(AfcFileNotFoundError):  # it went in the meantime
                        rows.append(_row(child, await files.stat(child)))
            level = rows[first:]
        return rows


@handler
async def pull_files(request: Request, bundle_id: str | None, copies: dict[str, str]) -> None:
    """`copies` maps paths on the phone to paths here, so the phone never names a local file."""
    async with _files(request, bundle_id) as files:
        for source, destination in copies.items():
            left = (await files.stat(source))["st_size"]
            handle = await files.fopen(source)
            with Path(destination).open("wb") as copy:
                while left > 0 and (chunk := await files.fread(handle, min(left, _CHUNK_BYTES))):
                    left -= copy.write(chunk)
            await files.fclose(handle)


@handler
async def push_file(request: Request, bundle_id: str, source: str, path: str) -> None:
    async with _files(request, bundle_id) as files:
        await files.makedirs(posixpath.dirname(path))
        await files.set_file_contents(path, Path(source).read_bytes())


@handler
async def remove_files(request: Request, bundle_id: str | None, paths: list[str]) -> list[str]:
    """Returns those that are still there afterwards."""
    async with _files(request, bundle_id) as files:
        for path in paths:
            await files.rm_single(path, force=True)
        return [path for path in paths if await files.exists(path)]
