"""A phone's screen: its pixels, its captions, Apple's audit, and WebDriverAgent."""

import base64
import contextlib
import itertools
import re
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from ...core.documents import dig
from ...core.errors import DebuggerError
from ...core.text import snake_case
from ...tools import usb
from ...tools.accessibility.element import Caption, Tree, caption_tree
from ...tools.devicectl.apps import console_argv, for_app
from ...tools.ui_drivers.base import Driver, TreeReader
from ...tools.wda.client import USUAL_PORT
from ...tools.xcode.xcodebuild import signing_args
from ..abilities.screen import Display, RunnerHost, Screen, SystemAudit, SystemIssue
from ..runner_spec import RunnerCommand, WorkerRun
from ..wda import any_driver
from .worker import devicectl_for, has_route, worker_for

_MAX_ELEMENTS = 300
_WALK_S = 60.0
_XCODE_S = 20.0
_AUDIT_S = 120.0
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


class _CaptionReader(TreeReader):
    """Reads VoiceOver's captions, which have no geometry but need nothing installed."""

    name = "the accessibility inspector"

    def __init__(self, screen: Screen, runner_failure: DebuggerError | None) -> None:
        self._runner_failure = runner_failure
        self._screen = screen
        self._is_whole = True

    def read(self) -> Tree:
        worker = worker_for(self._screen.call, self._screen.target)
        walk = worker.ask("captions", "reading the screen's captions", _WALK_S, limit=_MAX_ELEMENTS)
        self._is_whole = walk["is_whole"]
        return caption_tree((Caption(*one) for one in walk["elements"]), not self._is_whole)

    def caveats(self) -> list[str]:
        found = [
            "These are VoiceOver captions with no geometry: visible means that VoiceOver reaches "
            "it, and a label may include a value. start_wda gives frames and input."
        ]
        if not self._is_whole:
            found.append(f"Only the first {_MAX_ELEMENTS} elements were read.")
        return [self._runner_failure.message, *found] if self._runner_failure else found


class DeviceScreen(Screen):
    """Uses WebDriverAgent while it answers, and otherwise reads captions."""

    def reader(self) -> TreeReader:
        if isinstance(runner := self._runner, Driver):
            return runner
        return _CaptionReader(self, runner)

    def driver(self) -> Driver:
        if isinstance(self._runner, DebuggerError):
            raise self._runner
        return super().driver()

    @cached_property
    def _runner(self) -> Driver | DebuggerError | None:
        try:
            return any_driver(self.call, self.target)
        except DebuggerError as error:
            self.call.scope.check_cancelled()
            return error


class DeviceDisplay(Display):
    def screenshot(self) -> bytes:
        routes = [self._shot_by_worker]
        routes += [self._shot_by_xcode] if has_route(self.target, "devicectl") else []
        failures = []
        for route in (*routes, self._shot_by_runner):
            try:
                return route()
            except DebuggerError as error:
                self.call.scope.check_cancelled()
                failures.append(error)
        raise failures[0]  # the first route's is the one to remedy

    def scale(self) -> float | None:
        """Ask for the scale without starting a worker, since callers can do without it."""
        routes = [self._scale_by_xcode] if has_route(self.target, "devicectl") else []
        routes += [self._scale_by_running_worker, self._scale_by_runner]
        for route in routes:
            with contextlib.suppress(DebuggerError):
                if isinstance(scale := route(), int | float) and scale > 0:
                    return float(scale)
            self.call.scope.check_cancelled()
        return None

    def _shot_by_worker(self) -> bytes:
        with tempfile.TemporaryDirectory(prefix="screenshot-") as folder:
            file = Path(folder) / "screen"
            worker = worker_for(self.call, self.target)
            worker.ask("screenshot", "taking a screenshot", path=str(file))
            return file.read_bytes()

    def _shot_by_xcode(self) -> bytes:
        """Take a screenshot with devicectl, which can from Xcode 27 on."""
        devicectl = devicectl_for(self.call, self.target)
        with tempfile.TemporaryDirectory(prefix="screenshot-") as folder:
            file = Path(folder) / "screen.png"
            where = ("--destination", str(file))
            devicectl.run("device capture screenshot", *where, timeout_s=_XCODE_S)
            if not file.is_file():
                raise devicectl.unreadable("it reported a screenshot and wrote none")
            return file.read_bytes()

    def _shot_by_runner(self) -> bytes:
        try:
            return base64.b64decode(str(self._ask_runner("/screenshot")))
        except ValueError:
            message = "WebDriverAgent's screenshot is damaged."
            raise DebuggerError("tool_failed", message, "Try again.") from None

    def _scale_by_runner(self) -> object:
        return dig(self._ask_runner("/wda/screen"), "scale")

    def _ask_runner(self, path: str) -> object:
        if runner := any_driver(self.call, self.target):
            return runner.client.envelope(path)["value"]
        raise DebuggerError("not_ready", "WebDriverAgent is not up.", "Call start_wda.")

    def _scale_by_running_worker(self) -> object:
        worker = worker_for(self.call, self.target).if_running(self.call.scope)
        return worker.ask("screen_scale", "reading the screen's scale")

    def _scale_by_xcode(self) -> object:
        said = devicectl_for(self.call, self.target).run("device info displays", timeout_s=_XCODE_S)
        displays = said.get("displays")
        own = (one for one in displays if dig(one, "primary")) if isinstance(displays, list) else ()
        return next((one.get("pointScale") for one in own), None)


class DeviceSystemAudit(SystemAudit):
    def issues(self) -> list[SystemIssue]:
        worker = worker_for(self.call, self.target)
        return list(map(_issue, worker.ask("audit", "running Apple's audit", _AUDIT_S)))


class DeviceRunnerHost(RunnerHost):
    is_forwarded = True
    taken_port = usb.LOCKDOWN_PORT

    def free_port(self) -> int:
        """Pick a port where nothing listens: another runner would be mistaken for the new one."""
        if obstacle := self.obstacle():
            raise obstacle
        return next(port for port in itertools.count(USUAL_PORT) if not self.listens_on(port))

    def obstacle(self) -> DebuggerError | None:
        if usb.is_attached(self.call.scope, self.target.id):
            return None
        return DebuggerError(
            "not_ready",
            f"usbmux does not reach {self.target.name}, so the runner's port cannot be forwarded.",
            "Connect it by cable, or pass wda_url for a runner that you reach another way.",
        )

    def listens_on(self, port: int) -> bool:
        with contextlib.suppress(DebuggerError):
            usb.to_port(self.call.scope, self.target.id, port).close()
            return True
        return False

    def launching(self, bundle_id: str, env: dict[str, str]) -> RunnerCommand | WorkerRun:
        """Prefer the worker: with Xcode 27's disk image, a runner from devicectl cannot start."""
        if not has_route(self.target, "devicectl"):
            return WorkerRun(worker_for(self.call, self.target).plan, bundle_id, env)
        # Brought to the front, a runner may fail to put itself in the background.
        argv = console_argv(devicectl_for(self.call, self.target), bundle_id, [], "--no-activate")
        by_xcode = RunnerCommand(argv, for_app(env))
        try:
            return WorkerRun(worker_for(self.call, self.target).plan, bundle_id, env, by_xcode)
        except DebuggerError:
            self.call.scope.check_cancelled()
            return by_xcode

    def signing(self, bundle_id: str | None) -> list[str]:
        team = self.call.settings.signing_team
        if not team:  # the checkout may have a team of its own
            named = [f"PRODUCT_BUNDLE_IDENTIFIER={bundle_id}"] if bundle_id else []
            return ["-allowProvisioningUpdates", *named]
        # A bundle id belongs to one team, and WebDriverAgent's own is already taken.
        bundle_id = bundle_id or f"dev.devicedebugger.{team.lower()}.WebDriverAgentRunner"
        return [*signing_args(team), f"PRODUCT_BUNDLE_IDENTIFIER={bundle_id}"]


def _issue(said: dict[str, Any]) -> SystemIssue:
    kind = said["issue_classification"]
    frame = tuple(map(float, _NUMBER.findall(str(said["element_rect_value"]))))  # {{x, y}, {w, h}}
    remarks = (said["ml_generated_description"], said["long_description_extra_info"])
    return SystemIssue(
        kind=snake_case(kind.removeprefix("testType"))
        if isinstance(kind, str)
        else f"issue_{kind}",
        frame=frame if len(frame) == 4 else None,
        remark=" ".join(remark for remark in remarks if isinstance(remark, str)),
    )
