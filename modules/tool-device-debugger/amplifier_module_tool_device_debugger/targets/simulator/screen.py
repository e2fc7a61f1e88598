"""A simulator's screen: its pixels through simctl, its tree through AXe, idb or WebDriverAgent."""

import contextlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.files import read_record, write_record
from ...core.jobs.job import Job
from ...core.jobs.start import start_job
from ...core.programs import find_program
from ...tools.companion.connection import connect
from ...tools.companion.driver import ResidentIdb
from ...tools.companion.supervisor import COMPANION
from ...tools.simctl import system
from ...tools.simctl.runner import Simctl, simctl_argv
from ...tools.ui_drivers import NO_DRIVER, NO_DRIVER_HINT, UI_DRIVERS
from ...tools.ui_drivers.base import Driver, Orientation
from ...tools.ui_drivers.program import HidDriver
from ...tools.wda.driver import Wda
from ...tools.wda.port_forward import free_port
from ..abilities.screen import (
    KIND,
    PREFIX,
    Display,
    RecordingFacts,
    RunnerHost,
    Screen,
    VideoRecorder,
)
from ..runner_spec import RunnerCommand
from ..target import Target
from ..wda import configured_driver, started_driver
from .system import SimulatorPasteboard
from .video_job import RecordingSpec, run_recording

_SCALE_FORMAT = 1
_BRIDGE = "com.apple.CoreSimulator.bridge"


class SimulatorDisplay(Display):
    def screenshot(self) -> bytes:
        _require_booted(self.target)
        return system.screenshot(Simctl.of(self.call), self.target.id)

    def scale(self) -> float | None:
        # A simulator keeps its device type for life, so it is asked once.
        file = self.call.store.area("displays") / f"{self.target.id}.json"
        if known := read_record(file, _SCALE_FORMAT):
            return known.get("scale")
        try:
            scale = system.screen_scale(Simctl.of(self.call), self.target.id)
        except DebuggerError:
            self.call.scope.check_cancelled()
            return None
        if scale:
            write_record(file, _SCALE_FORMAT, {"scale": scale})
        return scale


class SimulatorScreen(Screen):
    has_pasteboard = True

    def reader(self) -> Driver:
        return self._chosen

    @cached_property
    def _chosen(self) -> Driver:
        _require_booted(self.target)
        wanted = self.call.settings.ui_driver
        takes_wda = wanted in ("auto", "wda")
        allowed = (kind for name, kind in UI_DRIVERS.items() if wanted in ("auto", name))
        kind = _first_installed(allowed)
        try:
            if takes_wda and (runner := started_driver(self.call, self.target)):
                return runner
        except DebuggerError:
            if not kind:  # otherwise a runner that is down stops nothing
                raise
        if wanted == "resident":
            return self._resident(is_optional=False)
        has_companion = wanted == "auto" and find_program(COMPANION)
        if kind:
            return self._resident_or(kind) if has_companion else self._driver(kind)
        if takes_wda and (runner := configured_driver(self.call, self.target)):
            return runner
        if has_companion:
            return self._resident(is_optional=False)
        if wanted == "wda":
            message, hint = "The ui_driver setting is wda, and no runner is up.", "Call start_wda"
        elif wanted == "auto":
            message, hint = f"{NO_DRIVER}.", NO_DRIVER_HINT
        else:
            message = f"The ui_driver setting is {wanted}, which is not on PATH."
            hint = f"Set ui_driver to auto, or run: {UI_DRIVERS[wanted].install}"
        raise DebuggerError("missing_tool", message, f"{hint}. screenshot works without a driver.")

    def _resident(self, is_optional: bool) -> Driver:
        return ResidentIdb(self.call, connect(self.call, self.target.id, is_optional))

    def _resident_or(self, kind: type[HidDriver]) -> Driver:
        """Prefer the resident driver. If it cannot be had, use another, and say why once."""
        try:
            return self._resident(is_optional=True)
        except DebuggerError as error:
            self.call.scope.check_cancelled()
            driver = self._driver(kind)
            if not error.evidence.get("is_known"):
                driver.stands_in_because = f"{kind.name} was used, which is slower. {error.message}"
            return driver

    def restart_accessibility(self) -> bool:
        if isinstance(self._chosen, Wda):  # it does not read through the bridge
            return False
        # launchd starts it again at the next read.
        words = ("launchctl", "stop", _BRIDGE)
        Simctl.of(self.call).on("spawn", self.target.id, *words, timeout_s=20)
        return True

    def rotate(self, orientation: Orientation) -> None:
        """Rotate the screen. AXe cannot, so idb does it even when AXe is the driver."""
        driver = self._chosen
        if isinstance(driver, HidDriver) and not driver.can_rotate:
            other = _first_installed(kind for kind in UI_DRIVERS.values() if kind.can_rotate)
            driver = self._driver(other) if other else driver
        driver.check_input()
        driver.rotate(orientation)

    def attach_keyboard(self) -> bool:
        if isinstance(self._chosen, ResidentIdb) and self._chosen.attach_keyboard():
            return True
        is_needed = isinstance(self._chosen, HidDriver)  # WebDriverAgent sends text, not keys
        return is_needed and system.attach_keyboard(Simctl.of(self.call), self.target.id)

    @contextlib.contextmanager
    def pasteboard_holding(self, text: str) -> Iterator[None]:
        pasteboard = SimulatorPasteboard(self.call, self.target)
        earlier = pasteboard.read()
        try:
            pasteboard.write(text)
            yield
        finally:
            pasteboard.call = self.call.with_scope(self.call.scope.shielded(30))
            with contextlib.suppress(DebuggerError):
                pasteboard.write(earlier)

    def _driver(self, kind: type[HidDriver]) -> HidDriver:
        return kind(self.call.scope, self.target.id, self.call.tool_env, self.call.store)


class SimulatorVideoRecorder(VideoRecorder):
    def start(self, file: Path, limit_s: float) -> Job:
        _require_booted(self.target)
        # An older video there is replaced only by a finished one.
        unfinished = file.with_name(f".{file.stem}.unfinished{file.suffix}")
        argv = system.record_argv(self.target.id, unfinished)
        return start_job(
            self.call,
            KIND,
            f"recording {self.target.name}",
            run_recording,
            RecordingSpec(argv, unfinished, file, limit_s),
            prefix=PREFIX,
            facts=RecordingFacts(self.target.id, str(file)),
        )


class SimulatorRunnerHost(RunnerHost):
    def free_port(self) -> int:
        _require_booted(self.target)
        return free_port()

    def launching(self, bundle_id: str, env: dict[str, str]) -> RunnerCommand:
        options = ("--console-pty", "--terminate-running-process")
        argv = simctl_argv("launch", self.target.id, bundle_id, options=options)
        return RunnerCommand(argv, {f"SIMCTL_CHILD_{name}": value for name, value in env.items()})


def _require_booted(target: Target) -> None:
    """Raise unless it is booted: `simctl io` would wait for a screen instead of failing."""
    if not target.is_running:
        raise DebuggerError(
            "not_ready", f"{target.label} is not booted, so it has no screen.", "Call boot."
        )


def _first_installed(kinds: Iterable[type[HidDriver]]) -> type[HidDriver] | None:
    return next((kind for kind in kinds if find_program(kind.program)), None)
