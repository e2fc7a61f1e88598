"""Debugging a program on this machine."""

from ...core.processes import ProcessId
from ...tools import lldb_dap
from ..abilities.debugging import DebugAttacher
from ..abilities.launching import App, SourcePlan
from .launching import HostLauncher
from .lent_terminal import DebuggerPtySource
from .terminal import UNATTENDED, ProgramSpec


class HostDebugAttacher(DebugAttacher):
    """lldb starts the program itself: many systems let it debug only its own children."""

    def attach(self, pid: int) -> lldb_dap.AttachPlan:
        return lldb_dap.attaching(pid)

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        spec = HostLauncher(self.call, self.target).program_spec(app, args, env)
        return SourcePlan(DebuggerPtySource, spec)

    def take_held(
        self, plan: SourcePlan, process: ProcessId | None, terminal: str | None
    ) -> lldb_dap.AttachPlan:
        spec = plan.spec
        assert isinstance(spec, ProgramSpec)
        assert terminal
        return lldb_dap.launching(spec.argv, UNATTENDED | spec.env, spec.cwd, terminal)
