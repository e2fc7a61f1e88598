import os
import signal

from support.standins.devicectl.apps import running_pid
from support.standins.devicectl.world import Failure, device

OPTIONS = {"--pid": True, "--kill": False}


def main(invocation):
    pid = int(invocation.options["--pid"])
    with device(invocation) as found:
        if pid not in map(running_pid, found.get("apps", {}).values()):
            raise Failure(3, "No such process")
        os.kill(pid, signal.SIGKILL if "--kill" in invocation.options else signal.SIGTERM)
    return {}
