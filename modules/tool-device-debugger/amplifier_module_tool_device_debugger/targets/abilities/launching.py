"""Starting and ending an app."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from ...core.processes import ProcessId
from ..source import CaptureSource, Spec
from ..target import Target
from .ability import Ability


@dataclass(frozen=True)
class App:
    """What identifies an app. It is stored with its capture, so it holds no secrets."""

    name: str
    key: str  # a new launch retires the capture with the same key on the same target
    path: str | None = None
    bundle_id: str | None = None
    build: dict[str, Any] = field(default_factory=dict)  # which build this is, for replies
    is_log_only: bool = False  # a part of a target's log, with no one process behind it


class SourcePlan:
    """A source's class and its spec, from which the capture's supervisor builds the source."""

    def __init__(self, source: type[CaptureSource[Spec]], spec: Spec) -> None:
        self.source: type[CaptureSource[Any]] = source
        self.spec: object = spec


class Launcher(Ability, ABC):
    does = "launch apps"
    # A pid does not prove that an app survived its launch, so it is watched for this long.
    survival_s = 0.3

    def bring_up(self) -> Target:
        """Make the target usable, as by booting it, and return it as it then is."""
        return self.target

    def installed_app(self, bundle_id: str) -> App:
        """An app that is on the target already, and that `prepare` need not install."""
        return App(name=bundle_id, key=bundle_id, bundle_id=bundle_id)

    @abstractmethod
    def prepare(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        """Get ready to launch, installing if need be. The source does the launch itself."""

    @abstractmethod
    def terminate(self, app: App, process: ProcessId | None) -> bool:
        """End the app and see that it is gone. False if it was not running."""

    @abstractmethod
    def is_running(self, app: App, process: ProcessId | None) -> bool | None:
        """None when that cannot be told."""
