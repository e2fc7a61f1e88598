"""Files on a phone, through the worker: an app's container, or with no app the crash reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...tools.phone_files import PhoneFiles, RemoteFile
from ...tools.pymobiledevice.client import Worker

_COPY_S = 1800.0
_LIST_S = 120.0


@dataclass(frozen=True)
class WorkerFiles(PhoneFiles):
    worker: Worker
    bundle_id: str | None = None

    def level(self, paths: list[str]) -> list[RemoteFile]:
        rows = self.worker.ask(
            "list_files", "listing files", _LIST_S, bundle_id=self.bundle_id, paths=paths
        )
        return [RemoteFile(*row) for row in rows]

    def pull(self, copies: Mapping[str, Path]) -> None:
        self._copy("pull_files", {remote: str(local) for remote, local in copies.items()})

    def push(self, copies: Mapping[str, Path]) -> None:
        """A local folder makes an empty folder."""
        self._copy("push_files", {remote: str(local) for remote, local in copies.items()})

    def remove(self, path: str) -> None:
        self.worker.ask("remove_file", "deleting a file", bundle_id=self.bundle_id, path=path)

    def _copy(self, request: str, copies: dict[str, str]) -> None:
        self.worker.ask(request, "copying files", _COPY_S, bundle_id=self.bundle_id, copies=copies)
