"""How lldb gets hold of an app on a target."""

from abc import ABC, abstractmethod

from ...core.processes import ProcessId
from ...tools.lldb_dap import AttachPlan
from .ability import Ability
from .launching import App, SourcePlan


class DebugAttacher(Ability, ABC):
    does = "debug apps"

    @abstractmethod
    def attach(self, pid: int) -> AttachPlan:
        """For a process that is running already."""

    @abstractmethod
    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        """As `Launcher.prepare`, but the app runs none of its code until lldb resumes it."""

    def take_held(
        self, plan: SourcePlan, process: ProcessId | None, terminal: str | None
    ) -> AttachPlan:
        """Say how lldb takes the plan's app, given the process or pty that its source reported."""
        assert process
        return self.attach(process.pid)
