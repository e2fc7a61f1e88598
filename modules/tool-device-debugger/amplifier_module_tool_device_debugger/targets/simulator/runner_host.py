"""WebDriverAgent in a simulator, where its port is one of this machine's."""

from ...tools.simctl.runner import simctl_argv
from ...tools.wda.forwarding import free_port
from ..abilities.runner_host import RunnerHost
from ..runner_spec import RunnerCommand
from .display import require_booted


class SimulatorRunnerHost(RunnerHost):
    def free_port(self) -> int:
        require_booted(self.target)
        return free_port()

    def launching(self, bundle_id: str, env: dict[str, str]) -> RunnerCommand:
        options = ("--console-pty", "--terminate-running-process")
        argv = simctl_argv("launch", self.target.id, bundle_id, options=options)
        return RunnerCommand(argv, {f"SIMCTL_CHILD_{name}": value for name, value in env.items()})
