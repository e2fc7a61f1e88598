"""Putting apps on a target, and taking them off."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from .ability import Ability
from .launching import App


@dataclass(frozen=True)
class InstalledApp:
    bundle_id: str
    name: str
    is_system: bool = False
    version: str | None = None
    build: str | None = None
    pid: int | None = None  # where the tier can tell
    groups: list[str] = field(default_factory=list)


class Installer(Ability, ABC):
    does = "install or list apps"

    @abstractmethod
    def apps(self) -> list[InstalledApp]:
        """All of them, the system's too."""

    @abstractmethod
    def install(self, app: App) -> None:
        """Install `app.path`, keeping the app's data, and see that it is there."""

    @abstractmethod
    def uninstall(self, bundle_id: str) -> None:
        """Remove an installed app with its data. The caller looks that it is gone."""
