"""A phone whose `has_open_url` is false stands for an Xcode that lacks this command."""

import plistlib
import sys
from pathlib import Path

from support.standins.devicectl.apps import deliver_url
from support.standins.devicectl.world import Failure, device, need

OPTIONS = {}
TAKES_OPERANDS = True


def main(invocation):
    need(len(invocation.operands) == 1)
    [url] = invocation.operands
    with device(invocation) as found:
        if not found.get("has_open_url", True):
            usage = "Usage: devicectl device process [--verbose] [--quiet] <subcommand>"
            print(f"Error: Unknown option '--device'\n{usage}", file=sys.stderr)
            sys.exit(64)
        if found["is_locked"]:
            raise Failure(10002, "The device was not, or could not be, unlocked.")
        for app in found.get("apps", {}).values():
            info = plistlib.loads(Path(app["copy"], "Info.plist").read_bytes())
            kinds = info.get("CFBundleURLTypes", [])
            if any(url.partition(":")[0] in kind["CFBundleURLSchemes"] for kind in kinds):
                return deliver_url(app, url)
    raise Failure(10002, "The application failed to launch.")
