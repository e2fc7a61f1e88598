"""Debugging an app in a simulator, which is an ordinary process of the Mac."""

from ...tools import lldb_dap
from ..abilities.debugging import DebugAttacher
from ..abilities.launching import App, SourcePlan
from ..source import AppStart
from .launching import SimulatorLauncher


class SimulatorDebugAttacher(DebugAttacher):
    def attach(self, pid: int) -> lldb_dap.AttachPlan:
        return lldb_dap.attaching(pid)

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        start = AppStart(args, env, waits_for_debugger=True)
        return SimulatorLauncher(self.call, self.target).prepare_start(app, start)
