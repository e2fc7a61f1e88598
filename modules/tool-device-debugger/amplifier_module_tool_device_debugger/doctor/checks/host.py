"""What host programs need."""

import os
from collections.abc import Iterator

from ...core.call import Call
from ..contract import HealthCheck


def check_host(call: Call) -> Iterator[HealthCheck]:
    try:
        for descriptor in os.openpty():
            os.close(descriptor)
    except OSError as error:
        yield HealthCheck(
            name="terminal",
            status="fail",
            detail=f"No pseudo-terminal can be opened: {error.strerror}.",
            remediation="Close some terminals, or allow /dev/ptmx in this sandbox.",
        )
    else:
        shell = "" if call.settings.allow_shell else "; shell lines are turned off"
        yield HealthCheck(name="terminal", status="ok", detail=f"Programs can run on a pty{shell}.")
