"""URLs, notifications and memory warnings in a simulator."""

import os

from ...core.errors import DebuggerError
from ...tools.simctl.processes import running_apps
from ...tools.simctl.runner import Simctl
from ..abilities.app_events import MemoryPressure, Notifier, UrlOpener
from .listing import data_folder
from .lookup import no_effect, require_bundle

_MEMORY_WARNING_FILE = "var/run/memory_warning_simulation"


class SimulatorUrlOpener(UrlOpener):
    def open_url(self, url: str) -> None:
        try:
            Simctl.of(self.call).on("openurl", self.target.id, url)
        except DebuggerError as error:
            if error.code == "tool_failed":
                error.hint = "Check that an installed app has this scheme in CFBundleURLTypes."
            raise


class SimulatorNotifier(Notifier):
    def push(self, bundle_id: str, payload: bytes) -> None:
        require_bundle(self.call, self.target, bundle_id)  # simctl can claim success without it
        try:
            done = Simctl.of(self.call).on("push", self.target.id, bundle_id, "-", stdin=payload)
        except DebuggerError as error:
            if error.code == "tool_failed":
                error.hint = "The app must have asked for notifications, and Allow been tapped."
            raise
        if "Notification sent" not in done.stdout:
            raise no_effect("push", "it did not say that the notification was sent")


class SimulatorMemoryPressure(MemoryPressure):
    def warn(self) -> None:
        if not running_apps(Simctl.of(self.call), self.target.id):
            raise DebuggerError(
                "not_ready", f"No app is running on {self.target.label}.", "Call launch first."
            )
        try:  # the system watches this file's modification time
            os.utime(data_folder(self.target) / _MEMORY_WARNING_FILE)
        except FileNotFoundError:
            raise DebuggerError(
                "unsupported",
                f"{self.target.label} has no {_MEMORY_WARNING_FILE} to signal a warning through.",
                "A person can use Debug > Simulate Memory Warning in Simulator.",
            ) from None
