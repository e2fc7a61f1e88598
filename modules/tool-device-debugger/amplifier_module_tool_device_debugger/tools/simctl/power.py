"""Booting and shutting down."""

from .runner import Simctl

BOOT_S = 600.0  # a first boot migrates data for minutes


def boot(simctl: Simctl, udid: str) -> None:
    """Returns when the system is up, which is long after the state says Booted."""
    simctl.on("bootstatus", udid, "-b", timeout_s=BOOT_S)


def shut_down(simctl: Simctl, udid: str) -> None:
    simctl.on("shutdown", udid, timeout_s=120, tolerate=["current state: Shutdown"])
