from support.standins.devicectl.apps import running_pid, url
from support.standins.devicectl.world import device

OPTIONS = {}


def main(invocation):
    running = [{"processIdentifier": 0}, _row(1, "file:///sbin/launchd")]
    with device(invocation) as found:
        for app in found.get("apps", {}).values():
            running.append(_row(2, url(app, "PlugIns/Widget.appex/Widget")))  # it runs on its own
            if pid := running_pid(app):
                running.append(_row(pid, url(app, app["info"]["CFBundleExecutable"])))
    return {"runningProcesses": running}


def _row(pid, executable):
    return {"processIdentifier": pid, "executable": executable}
