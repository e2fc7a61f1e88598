"""Debugging a program on this machine."""

from collections.abc import Mapping
from typing import Any

from ...tools import lldb_dap
from ..abilities.debugging import DebugAttacher
from ..abilities.launching import App, SourcePlan
from .launching import HostLauncher
from .terminal import UNATTENDED


class HostDebugAttacher(DebugAttacher):
    """lldb starts the program itself: many systems let it debug only its own children."""

    def attach(self, pid: int) -> lldb_dap.Connection:
        return lldb_dap.attaching(pid)

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        plan = HostLauncher(self.call, self.target).prepare(app, args, env)
        return SourcePlan("targets.host.lent_terminal:LentTerminalSource", plan.spec)

    def take_held(self, plan: SourcePlan, facts: Mapping[str, Any]) -> lldb_dap.Connection:
        spec = plan.spec
        env = UNATTENDED | spec["env"]
        return lldb_dap.launching(spec["argv"], env, spec["cwd"], facts["terminal"])
