"""Booting, showing and shutting down."""

from ...core.errors import DebuggerError
from ...core.programs import run_program
from .runner import Simctl

BOOT_S = 600.0  # a first boot migrates data for minutes


def boot(simctl: Simctl, udid: str) -> None:
    """Returns when the system is up, which is long after the state says Booted."""
    simctl.on("bootstatus", udid, "-b", timeout_s=BOOT_S)


def shut_down(simctl: Simctl, udid: str) -> None:
    simctl.on("shutdown", udid, timeout_s=120, tolerate=["current state: Shutdown"])


def show(simctl: Simctl, udid: str) -> bool:
    """Open Simulator, or else Device Hub, which replaces it in Xcode 27."""
    for words in (["-a", "Simulator"], [f"devices://device/open?id={udid}"]):
        try:
            if not run_program(
                simctl.scope, ["open", *words], timeout_s=20, env=simctl.env
            ).exit_code:
                return True
        except DebuggerError:
            simctl.scope.check_cancelled()
    return False
