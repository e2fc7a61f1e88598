"""The runner as a process, which xcodebuild or a launch starts.

A phone's ports are not this machine's, so there it takes any, and `ports` in the state says which.
"""

import contextlib
import os
import re
import socket
import time

from support import standins
from support.standins import screen as screens
from support.standins.wda import Runner

_LOCKDOWN_PORT = 62078
_BUILD = re.compile(
    r"-project .+/WebDriverAgent\.xcodeproj -scheme WebDriverAgentRunner "
    r"-destination platform=iOS(?P<simulator> Simulator)?,id=(?P<udid>[\w-]+) -derivedDataPath .+ "
    r"-collect-test-diagnostics never( (-allowProvisioning(Updates|DeviceRegistration)"
    r"|[A-Z_]+=([\w.]+|Apple Development)))* build-for-testing test-without-building"
)


def port_in(env, is_simulator):
    if env.get("USE_IP") != "127.0.0.1":
        standins.reject(["WebDriverAgent"], "it would listen on the network")
    video_port = int(env.get("MJPEG_SERVER_PORT", 9100))
    if not (_is_taken(video_port) if is_simulator else video_port == _LOCKDOWN_PORT):
        standins.reject(["WebDriverAgent"], "its video would be on the network")
    return int(env["USE_PORT"])


def _is_taken(port):
    with contextlib.suppress(OSError), socket.socket() as probe:
        probe.bind(("127.0.0.1", port))
        return False
    return True


def serve(udid, is_simulator):
    port = port_in(os.environ, is_simulator)
    version = "26.5" if is_simulator else "18.5"
    with screens.opened(udid) as screen:
        screen["is_home"] = True
    runner = Runner(udid, version, is_simulator, port if is_simulator else 0)
    print(f"ServerURLHere->http://127.0.0.1:{port}<-ServerURLHere")
    print("    t =     4.20s Type 'hunter2' into the field", flush=True)
    with standins.state("wda") as saved:
        saved.update(pid=os.getpid(), ports={port: runner.server_port})
    time.sleep(300)


def build_and_serve(argv):
    if not (found := _BUILD.fullmatch(" ".join(argv))):
        standins.reject(["xcodebuild", *argv])
    if not found["simulator"] and not any(word.startswith("DEVELOPMENT_TEAM=") for word in argv):
        print(f'{argv[1]}: error: Signing for "WebDriverAgentRunner" requires a development team.')
        print("** TEST BUILD FAILED **")
        return 65
    print("** TEST BUILD SUCCEEDED **")
    return serve(found["udid"], bool(found["simulator"]))
