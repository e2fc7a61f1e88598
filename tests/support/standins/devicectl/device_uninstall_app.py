import os
import shutil
import signal

from support.standins.devicectl.apps import running_pid
from support.standins.devicectl.world import device, need

OPTIONS = {}
TAKES_OPERANDS = True


def main(invocation):
    need(len(invocation.operands) == 1)
    with device(invocation) as found:
        if app := found.get("apps", {}).pop(invocation.operands[0], None):
            if pid := running_pid(app):
                os.kill(pid, signal.SIGKILL)
            shutil.rmtree(app["data"])
    return {}
