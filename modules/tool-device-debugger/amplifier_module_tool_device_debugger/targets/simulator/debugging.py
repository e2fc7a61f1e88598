"""Debugging an app in a simulator, which is an ordinary process of the Mac."""

from dataclasses import replace

from ...tools import lldb_dap
from ..abilities.debugging import DebugAttacher
from ..abilities.launching import App, SourcePlan
from .launching import SimulatorLauncher


class SimulatorDebugAttacher(DebugAttacher):
    def attach(self, pid: int) -> lldb_dap.Connection:
        return lldb_dap.attaching(pid)

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        plan = SimulatorLauncher(self.call, self.target).prepare(app, args, env)
        return replace(plan, spec={**plan.spec, "waits_for_debugger": True})
