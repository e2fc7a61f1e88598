"""Files on a phone through devicectl: an app's data container, or with no app the crash reports."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from ...core.documents import dig
from ..phone import PhoneFault, PhoneFiles, RemoteFile
from .apps import records
from .runner import Devicectl

_COPY_S = 1800.0
_LIST_S = 120.0


class XcodeFiles(PhoneFiles):
    """Lists and copies files. If a listing is not recursive, subfolders are listed on demand."""

    def __init__(self, devicectl: Devicectl, bundle_id: str | None = None) -> None:
        self._devicectl = devicectl
        self._domain = ["--domain-type", "appDataContainer" if bundle_id else "systemCrashLogs"]
        self._domain += ["--domain-identifier", bundle_id] if bundle_id else []
        self._by_folder: dict[str, list[RemoteFile]] = {}
        self._unopened = {"/"}

    def level(self, paths: list[str]) -> list[RemoteFile]:
        return [file for path in paths for file in self._at(path)]

    def pull(self, copies: Mapping[str, Path]) -> None:
        with tempfile.TemporaryDirectory(prefix="devicectl-") as folder:
            # Each call costs about a second, so a folder's files come in one.
            batch = dict(self._pull_together(copies, Path(folder, "all"))) if copies else {}
            for remote, local in copies.items():
                copy = batch.get(remote) or self._pull_one(remote, Path(folder, "one"))
                shutil.move(copy, local)

    def push(self, copies: Mapping[str, Path]) -> None:
        """Copy files one by one, as a copied folder would belong to root. Skips empty folders."""
        for remote, local in copies.items():
            if local.is_file():
                self._copy("to", str(local), remote[1:])

    def _at(self, path: str) -> list[RemoteFile]:
        for folder in map(str, [*reversed(PurePosixPath(path).parents), path]):
            if folder in self._unopened:
                self._open(folder)
        if path in self._by_folder:
            return self._by_folder[path]
        beside = self._by_folder.get(str(PurePosixPath(path).parent), [])
        if itself := [file for file in beside if file.path == path]:
            return itself
        raise PhoneFault("no_file", self._devicectl.phone, path)

    def _open(self, folder: str) -> None:
        where = [*self._domain, *(["--subdirectory", _as_value(folder[1:])] if folder[1:] else [])]
        result = self._devicectl.run("device info files", *where, timeout_s=_LIST_S)
        found = files_by_folder(records(self._devicectl, result, "files"), folder)
        self._by_folder |= found
        inner = found.keys() - {folder}
        self._unopened.remove(folder)
        if not any(found[each] for each in inner):
            self._unopened |= inner

    def _pull_together(self, copies: Mapping[str, Path], into: Path) -> Iterator[tuple[str, Path]]:
        if len(copies) > 1:
            root = PurePosixPath(os.path.commonpath(list(copies)))
            self._copy("from", str(root)[1:] or "/", str(into))
            for remote in copies:
                if (copy := into / PurePosixPath(remote).relative_to(root)).is_file():
                    yield remote, copy

    def _pull_one(self, remote: str, copy: Path) -> Path:
        self._copy("from", remote[1:], str(copy))
        if not copy.is_file():
            raise self._devicectl.unreadable(f"it reported a copy of {remote} and made none")
        return copy

    def _copy(self, direction: str, source: str, destination: str) -> None:
        ends = ("--source", _as_value(source), "--destination", _as_value(destination))
        self._devicectl.run(f"device copy {direction}", *self._domain, *ends, timeout_s=_COPY_S)


def _as_value(path: str) -> str:
    """Put ./ before a leading dash, which would be taken for an option."""
    return "./" * path.startswith("-") + path


def files_by_folder(listed: list[dict[str, Any]], top: str = "/") -> dict[str, list[RemoteFile]]:
    """Group a listing by folder. Its paths are relative to `top`, the folder that was listed."""
    files = {file.path: file for file in map(_read, listed) if file}
    for path in list(files):
        for folder in map(str, PurePosixPath(path).parents[:-1]):
            files[folder] = RemoteFile(folder, "folder", 0, 0.0)
    folders: dict[str, list[RemoteFile]] = {top: []}
    for relative, file in sorted(files.items()):
        path = str(PurePosixPath(top, relative.lstrip("/")))
        folders[str(PurePosixPath(path).parent)].append(file._replace(path=path))
        if file.kind == "folder":
            folders[path] = []
    return folders


def _read(record: dict[str, Any]) -> RemoteFile | None:
    path = PurePosixPath("/", str(record.get("relativePath") or record.get("name") or ""))
    if not path.name or ".." in path.parts:
        return None
    size, modified = dig(record, "metadata", "size"), 0.0
    with contextlib.suppress(TypeError, ValueError):
        modified = datetime.fromisoformat(dig(record, "metadata", "lastModDate")).timestamp()
    file = RemoteFile(str(path), "file", size if isinstance(size, int) else 0, modified)
    if dig(record, "resources", "isSymbolicLink"):
        return file._replace(kind="link")
    return file._replace(kind="folder") if dig(record, "resources", "isDirectory") else file
