"""Xcode 27 added it. A phone has it once a test has given it a `screenshot` file."""

import shutil
import sys

from support.standins.devicectl.world import device

OPTIONS = {"--destination": True}


def main(invocation):
    with device(invocation) as found:
        if "screenshot" not in found:
            print("Error: 2 unexpected arguments: 'capture', 'screenshot'", file=sys.stderr)
            sys.exit(64)
        shutil.copy(found["screenshot"], invocation.options["--destination"])
    return {}
