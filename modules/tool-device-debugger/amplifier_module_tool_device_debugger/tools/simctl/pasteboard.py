"""A simulator's pasteboard."""

from ...core.programs import run_program
from .runner import Simctl, is_udid

_UTF8 = {"LC_ALL": "en_US.UTF-8"}  # in the C locale, text outside ASCII is garbled


def paste(simctl: Simctl, udid: str) -> str:
    return simctl.on("pbpaste", udid, env=_UTF8, timeout_s=20).stdout


def copy(simctl: Simctl, udid: str, text: str) -> None:
    """On Xcode 27 this can succeed and write nothing."""
    simctl.on("pbcopy", udid, stdin=text.encode(), env=_UTF8, timeout_s=20)


def copy_through_devicectl(simctl: Simctl, udid: str, text: str) -> None:
    """The way that works on Xcode 27. Earlier ones refuse it, which reading back shows."""
    assert is_udid(udid)
    run_program(
        simctl.scope,
        ["xcrun", "devicectl", "device", "pasteboard", "copy", "--device", udid],
        timeout_s=30,
        env={**simctl.env, **_UTF8},
        stdin=text.encode(),
    )
