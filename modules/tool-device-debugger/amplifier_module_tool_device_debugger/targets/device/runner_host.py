"""WebDriverAgent on a phone."""

import contextlib

from ...core.errors import DebuggerError
from ...tools import usbmux
from ...tools.devicectl.console import console_argv, for_app
from ...tools.xcodebuild import signing_args
from ..abilities.runner_host import Command, RunnerHost
from .routes import devicectl_for, has_route

_PORT = 8100


class DeviceRunnerHost(RunnerHost):
    is_forwarded = True

    def free_port(self) -> int:
        with contextlib.suppress(DebuggerError):
            if any(phone.udid == self.target.id for phone in usbmux.attached(self.call.scope)):
                return _PORT
        raise DebuggerError(
            "not_ready",
            f"usbmux does not reach {self.target.name}, so the runner's port cannot be forwarded.",
            "Connect it by cable, or pass wda_url for a runner that you reach another way.",
        )

    def has_runner_up(self) -> bool:
        with contextlib.suppress(DebuggerError):
            usbmux.to_port(self.call.scope, self.target.id, _PORT).close()
            return True
        return False

    def launching(self, bundle_id: str, env: dict[str, str]) -> Command:
        if not has_route(self.target, "devicectl"):
            raise DebuggerError(
                "unsupported",
                f"Only devicectl starts an installed runner, and it does not reach "
                f"{self.target.label}.",
                "On a Mac, pass path, a checkout of WebDriverAgent. Otherwise start the runner "
                "yourself, as with go-ios or pymobiledevice3, and call start_wda to join it.",
            )
        # Brought to the front, a runner may fail to put itself in the background.
        argv = console_argv(devicectl_for(self.call, self.target), bundle_id, [], "--no-activate")
        return Command(argv, for_app(env))

    def signing(self, bundle_id: str | None) -> list[str]:
        team = self.call.settings.signing_team
        if not team:  # the checkout may have a team of its own
            named = [f"PRODUCT_BUNDLE_IDENTIFIER={bundle_id}"] if bundle_id else []
            return ["-allowProvisioningUpdates", *named]
        # One team owns an id, so the project's own is taken.
        bundle_id = bundle_id or f"dev.devicedebugger.{team.lower()}.WebDriverAgentRunner"
        return [*signing_args(team), f"PRODUCT_BUNDLE_IDENTIFIER={bundle_id}"]
