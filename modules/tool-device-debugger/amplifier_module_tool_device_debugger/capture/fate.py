"""Saying how an app stands, once it is known whether it crashed."""

from ..crash.contract import CrashBrief
from .record import Capture


def fate_of(capture: Capture, crash: CrashBrief | None) -> str:
    """The capture's own description, unless a crash explains an end that was not observed."""
    is_unobserved = capture.ending is not None and not capture.ending.is_abnormal
    return f"{capture.app.name} {crash.reason}" if crash and is_unobserved else capture.describe()
