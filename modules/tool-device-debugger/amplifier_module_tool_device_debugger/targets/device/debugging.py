"""Debugging an app on a phone, through the `device` commands of Xcode's lldb."""

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...tools import lldb_dap
from ..abilities.debugging import DebugAttacher
from ..abilities.launching import App, SourcePlan
from ..source import AppStart
from ..target import Target
from .launching import DeviceLauncher
from .routes import has_route

# The first attach to a phone copies its system's symbols.
_ATTACH_S = 900.0


class DeviceDebugAttacher(DebugAttacher):
    def __init__(self, call: Call, target: Target) -> None:
        super().__init__(call, target)
        if not has_route(target, "devicectl"):
            raise DebuggerError(
                "unsupported",
                f"Xcode's devicectl does not reach {target.label}, so lldb cannot.",
                "The debugger needs iOS 17 and a Mac with Xcode 16 or later. "
                "launch and crashes work without it.",
            )

    def attach(self, pid: int) -> lldb_dap.AttachPlan:
        commands = [f"device select {self.target.id}", f"device process attach --pid {pid}"]
        return lldb_dap.attaching_by(commands, _ATTACH_S)

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        start = AppStart(args, env, waits_for_debugger=True)
        return DeviceLauncher(self.call, self.target).prepare_start(app, start)

    def take_held(
        self, plan: SourcePlan, process: ProcessId | None, terminal: str | None
    ) -> lldb_dap.AttachPlan:
        if not process:
            raise DebuggerError(
                "tool_failed",
                f"The app ended on {self.target.name} before lldb could attach.",
                "logs and crashes may say why.",
            )
        return super().take_held(plan, process, terminal)
