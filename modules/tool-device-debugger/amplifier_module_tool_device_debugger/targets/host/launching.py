"""Launching a program on this machine."""

from ...core.errors import DebuggerError
from ...core.processes import ProcessId, end_process
from ..abilities.launching import App, Launcher, SourcePlan
from .terminal import ProgramSpec, TerminalSource


class HostLauncher(Launcher):
    def prepare(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        return SourcePlan(TerminalSource, self.program_spec(app, args, env))

    def program_spec(self, app: App, args: list[str], env: dict[str, str]) -> ProgramSpec:
        assert app.path
        return ProgramSpec([app.path, *args], env, str(self.call.project.root))

    def terminate(self, app: App, process: ProcessId | None) -> bool:
        if process is None or not process.is_alive():
            return False
        if not end_process(process):
            raise DebuggerError(
                "tool_failed",
                f"{app.name} (pid {process.pid}) survived SIGKILL.",
                "It may be blocked on a disk or held by a debugger; release it and try again.",
            )
        return True

    def is_running(self, app: App, process: ProcessId | None) -> bool:
        return process is not None and process.is_alive()
