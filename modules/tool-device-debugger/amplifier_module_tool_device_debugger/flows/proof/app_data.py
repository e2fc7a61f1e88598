"""Keeping an iOS app's data from passing between the two sides, which share its container."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ...core.call import Call
from ...core.errors import DebuggerError
from ...targets.abilities.apps import ContainerPath, Containers, Installer
from ...targets.target import Target
from ...targets.tiers import ability_of
from ...verify.evidence import CLEAN_UP_S

# The system writes these whatever the app does.
_NOT_THE_APPS = ("Library/SplashBoard", "Library/Saved Application State", "SystemData")


@dataclass
class AppData:
    """Saves the data as the old side finds it, and puts it back for the new side."""

    call: Call
    target: Target
    is_deleted: bool  # the caller asked for `fresh`
    _bundle_id: str | None = None
    _saved: dict[str, Path] = field(default_factory=dict)  # by container; empty if not installed

    def delete(self, bundle_id: str) -> None:
        installer = ability_of(self.call, self.target, Installer)
        if self._containers(bundle_id):
            installer.uninstall(bundle_id)

    def save(self, bundle_id: str, folder: Path) -> None:
        """Call this before each launch of the old side, while the app is not running."""
        if self.is_deleted:
            self.delete(bundle_id)
        if self._bundle_id:
            return
        for name in self._containers(bundle_id):
            if not self.target.traits.is_simulated:
                raise DebuggerError(
                    "denied",
                    f"Both sides would share the data that {bundle_id} has on {self.target.name}.",
                    "Pass fresh=true, which deletes that data, or use a simulator.",
                )
            containers = ability_of(self.call, self.target, Containers)
            containers.pull(_whole(bundle_id, name), folder / f"data-{name}")
            self._saved[name] = folder / f"data-{name}"
        self._bundle_id = bundle_id

    def restore(self) -> None:
        """Undo what the old side wrote, even if the call was cancelled."""
        if self._bundle_id is None:
            return
        self.call = self.call.with_scope(self.call.scope.shielded(CLEAN_UP_S))
        if not self._saved:
            self.delete(self._bundle_id)
        for name, root in self._roots(self._bundle_id):
            for entry in root.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry)
                elif not entry.name.startswith(".com.apple."):  # that says whose container it is
                    entry.unlink()
            if saved := self._saved.get(name):
                ours = shutil.ignore_patterns(".com.apple.mobile_container_manager.*")
                shutil.copytree(saved, root, symlinks=True, ignore=ours, dirs_exist_ok=True)

    def is_untouched_since(self, bundle_id: str, moment: float) -> bool:
        """Say whether the app has written nothing since then. A phone cannot tell."""
        if not (self.target.traits.is_simulated and self.target.is_running):
            return False
        with contextlib.suppress(DebuggerError, OSError):
            return not any(
                file.is_file() and file.stat().st_mtime >= moment
                for _, root in self._roots(bundle_id)
                for file in root.rglob("*")
                if not str(file.relative_to(root)).startswith((*_NOT_THE_APPS, ".com.apple."))
            )
        return False

    def _containers(self, bundle_id: str) -> list[str]:
        apps = ability_of(self.call, self.target, Installer).apps()
        return next((["data", *app.groups] for app in apps if app.bundle_id == bundle_id), [])

    def _roots(self, bundle_id: str) -> Iterator[tuple[str, Path]]:
        for name in self._containers(bundle_id):
            containers = ability_of(self.call, self.target, Containers)
            if root := containers.local_root(_whole(bundle_id, name)):
                yield name, root


def _whole(bundle_id: str, container: str) -> ContainerPath:
    return ContainerPath(bundle_id, container, PurePosixPath())
