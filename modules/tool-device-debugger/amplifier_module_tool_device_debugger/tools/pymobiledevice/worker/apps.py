"""Installed apps."""

import asyncio
import contextlib
import tempfile
import zipfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from .handlers import WorkerRequest
from .phone import library

_KEYS = (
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


@contextlib.asynccontextmanager
async def _installer(request: WorkerRequest) -> AsyncIterator[Any]:
    service = (await library("services.installation_proxy")).InstallationProxyService
    async with request.phone.lockdown() as lockdown, service(lockdown) as installer:
        yield installer


async def apps(request: WorkerRequest, bundle_id: str | None = None) -> list[dict[str, Any]]:
    async with _installer(request) as installer:
        found = await installer.get_apps("Any", bundle_identifiers=bundle_id and [bundle_id])
    return [
        {key: record[key] for key in _KEYS if key in record} | {"CFBundleIdentifier": name}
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


def _packed(app: Path, archive: Path) -> Path:
    """The library would pack it too, but changes the time of every file as it does."""
    with zipfile.ZipFile(
        archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as packed:
        for file in sorted(app.rglob("*")):
            if file.is_file():
                packed.write(file, Path("Payload", app.name, file.relative_to(app)))
    return archive


async def uninstall(request: WorkerRequest, bundle_id: str) -> None:
    async with _installer(request) as installer:
        await installer.uninstall(bundle_id)
