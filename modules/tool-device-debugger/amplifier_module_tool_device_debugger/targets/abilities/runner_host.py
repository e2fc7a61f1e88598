"""What it takes to run WebDriverAgent on a target."""

from abc import ABC, abstractmethod

from ...core.errors import DebuggerError
from ..runner_spec import RunnerCommand, WorkerRun
from .ability import Ability


class RunnerHost(Ability, ABC):
    does = "run WebDriverAgent"
    # Whether the runner's port is on the far side of usbmux.
    is_forwarded = False
    # A port on which the runner can never listen, if the target has one.
    taken_port: int | None = None

    @abstractmethod
    def free_port(self) -> int:
        """A port for a new runner. Raises if this machine could not reach it there."""

    @abstractmethod
    def launching(self, bundle_id: str, env: dict[str, str]) -> RunnerCommand | WorkerRun:
        """For a runner that is installed."""

    def signing(self, bundle_id: str | None) -> list[str]:
        """What xcodebuild needs to sign the runner."""
        return []

    def obstacle(self) -> DebuggerError | None:
        """With `is_forwarded`: why the target's ports are out of reach just now."""
        return None

    def listens_on(self, port: int) -> bool:
        """With `is_forwarded`: whether anything on the target does."""
        return False
