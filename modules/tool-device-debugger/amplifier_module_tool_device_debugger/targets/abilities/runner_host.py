"""What it takes to run WebDriverAgent on a target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from .ability import Ability


@dataclass(frozen=True)
class Command:
    """It lasts as long as the runner, prints its log, and ends it when it is told to end."""

    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)


class RunnerHost(Ability, ABC):
    does = "run WebDriverAgent"
    # Whether the runner's port is on the far side of usbmux.
    is_forwarded = False

    @abstractmethod
    def free_port(self) -> int:
        """The port for the runner. Raises if this machine could not reach it there."""

    @abstractmethod
    def launching(self, bundle_id: str, env: dict[str, str]) -> Command:
        """For a runner that is installed."""

    def signing(self, bundle_id: str | None) -> list[str]:
        """What xcodebuild needs to sign the runner."""
        return []

    def has_runner_up(self) -> bool:
        """Whether one that something else started is listening on our port."""
        return False
