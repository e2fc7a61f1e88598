"""WebDriverAgent on a phone."""

import contextlib
import itertools

from ...core.errors import DebuggerError
from ...tools import usbmux
from ...tools.devicectl.console import console_argv, for_app
from ...tools.wda.client import USUAL_PORT
from ...tools.xcodebuild import signing_args
from ..abilities.runner_host import RunnerHost
from ..runner_spec import RunnerCommand, WorkerRun
from .routes import devicectl_for, has_route
from .worker import worker_for


class DeviceRunnerHost(RunnerHost):
    is_forwarded = True
    taken_port = usbmux.LOCKDOWN_PORT

    def free_port(self) -> int:
        """Not one where another runner answers, which would pass for the new one."""
        if obstacle := self.obstacle():
            raise obstacle
        return next(port for port in itertools.count(USUAL_PORT) if not self.listens_on(port))

    def obstacle(self) -> DebuggerError | None:
        if usbmux.is_attached(self.call.scope, self.target.id):
            return None
        return DebuggerError(
            "not_ready",
            f"usbmux does not reach {self.target.name}, so the runner's port cannot be forwarded.",
            "Connect it by cable, or pass wda_url for a runner that you reach another way.",
        )

    def listens_on(self, port: int) -> bool:
        with contextlib.suppress(DebuggerError):
            usbmux.to_port(self.call.scope, self.target.id, port).close()
            return True
        return False

    def launching(self, bundle_id: str, env: dict[str, str]) -> RunnerCommand | WorkerRun:
        if not has_route(self.target, "devicectl"):
            return WorkerRun(worker_for(self.call, self.target).plan, bundle_id, env)
        # Brought to the front, a runner may fail to put itself in the background.
        argv = console_argv(devicectl_for(self.call, self.target), bundle_id, [], "--no-activate")
        return RunnerCommand(argv, for_app(env))

    def signing(self, bundle_id: str | None) -> list[str]:
        team = self.call.settings.signing_team
        if not team:  # the checkout may have a team of its own
            named = [f"PRODUCT_BUNDLE_IDENTIFIER={bundle_id}"] if bundle_id else []
            return ["-allowProvisioningUpdates", *named]
        # One team owns an id, so the project's own is taken.
        bundle_id = bundle_id or f"dev.devicedebugger.{team.lower()}.WebDriverAgentRunner"
        return [*signing_args(team), f"PRODUCT_BUNDLE_IDENTIFIER={bundle_id}"]
