"""The same app on each tier. It counts aloud, and says ERROR once the file `speak` exists."""

import contextlib
import itertools
import os
import socket
import sys
import threading

from support.fakephone.fixtures import LIBRARY_PYTHON
from support.fakephone.mux import FakeUsbmuxd
from support.resident import Boot
from support.screens import Screen, install_idb, widget
from support.simulator import BUNDLE_ID, Simulators, make_app
from support.standins import StandIns
from support.standins.idb_companion import LIBRARY_PYTHON as IDB_PYTHON
from support.web import PROXY_PYTHON, web_server
from support.xcode_phone import XcodePhone

_APP = """
import contextlib, os, signal, time
signal.signal(signal.SIGHUP, signal.SIG_IGN)  # or losing its terminal would end it for us
def say(text):
    with contextlib.suppress(OSError):  # as C and Swift do on a full disk
        {say}
os.chdir({folder!r})
for number in range(1, 30_000):
    say(f"line {{number}}")
    if os.path.exists("speak") and not os.path.exists("said"):
        say("ERROR")
        open("said", "w").close()
    time.sleep(0.005)
"""
PRINT = r'os.write(1, f"{text}\n".encode())'
# The request is attempted whether or not the proxy lives, so no_request must never pass.
_REQUEST = f"""{PRINT}
        if text == "ERROR" or text.endswith("01") or text == "line 1":
            import urllib.request
            urllib.request.urlopen(os.environ["API"] + "/" + text.split()[0], timeout=5).read()"""
# Like Metro, it answers from a child of the process that was started.
_METRO = """#!{python}
import http.server, os, sys
class Status(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("X-React-Native-Project-Root", os.getcwd())
        self.end_headers()
        self.wfile.write(b"packager-status:running")
if os.fork():
    sys.exit(os.wait() and 1)
port = int(sys.argv[sys.argv.index("--port") + 1])
http.server.HTTPServer(("127.0.0.1", port), Status).serve_forever()
"""


@contextlib.contextmanager
def host(world):
    """Each tier yields the parameters that launch its app."""
    (world.project / "Weather").write_text(_APP.format(folder=str(world.project), say=PRINT))
    yield {"program": sys.executable, "args": ["Weather"]}


@contextlib.contextmanager
def debugged(world):
    with host(world) as launch:
        yield launch | {"debug": True}


@contextlib.contextmanager
def proxied(world):
    """Only the proxy can tell that the app went wrong."""
    (world.project / "Weather").write_text(_APP.format(folder=str(world.project), say=_REQUEST))
    os.environ["DEVICE_DEBUGGER_PROXY_PYTHON"] = str(PROXY_PYTHON)
    with web_server() as server:
        yield {
            "program": sys.executable,
            "args": ["Weather"],
            "env": {"API": server.url},
            "network": True,
            "expect": [{"no_request": {"url": "/ERROR"}}],
        }


@contextlib.contextmanager
def _booted(world):
    stand_ins = StandIns(world.root / "standins", os.environ.__setitem__)
    simulators = Simulators(stand_ins)
    try:
        yield simulators.add(), stand_ins
    finally:
        simulators.end_apps()


@contextlib.contextmanager
def simulator(world, say="os_log(text)"):
    with _booted(world) as (booted, _):
        booted.install(_APP.format(folder=str(world.project), say=say))
        yield {"target": booted.udid, "bundle_id": BUNDLE_ID}


@contextlib.contextmanager
def driven(world):
    """Only the resident driver can tell: the error comes on the screen after it has been read."""
    os.environ["DEVICE_DEBUGGER_IDB_PYTHON"] = str(IDB_PYTHON)
    is_over = threading.Event()
    with _booted(world) as (booted, stand_ins):
        install_idb(stand_ins)
        booted.install(_APP.format(folder=str(world.project), say="os_log(text)"))
        screen, boot = Screen(world.agent, booted, "resident"), Boot(booted.udid)
        screen.show(widget("button", "Save"), broken=[widget("text", "ERROR")])

        def live():
            while not is_over.wait(0.005):
                if (world.project / "speak").exists():
                    screen.set(page="broken")
                    return

        (thread := threading.Thread(target=live)).start()
        try:
            yield {
                "target": booted.udid,
                "bundle_id": BUNDLE_ID,
                "steps": [{"operation": "tap", "selector": "Save"}] * 3,
                "expect": [{"not_visible": "ERROR"}],
            }
        finally:
            is_over.set()
            thread.join()
            boot.end()


@contextlib.contextmanager
def scripted(world):
    """A React Native app, for which the launch starts Metro."""
    (world.project / "package.json").write_text('{"dependencies": {"react-native": "*"}}')
    programs = world.project / "node_modules/.bin"
    programs.mkdir(parents=True)
    (programs / "react-native").write_text(_METRO.format(python=sys.executable))
    (programs / "react-native").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        world.agent.configure(metro_port=unused.getsockname()[1])
    code = _APP.format(folder=str(world.project), say="os_log(text)")
    with _booted(world) as (booted, stand_ins):
        (stand_ins.root / "bin/node").symlink_to(sys.executable)  # it is looked for, but not run
        yield {"target": booted.udid, "app_path": str(make_app(world.project / "ios/build", code))}


@contextlib.contextmanager
def xcode(world):
    phone = XcodePhone(StandIns(world.root / "standins", os.environ.__setitem__))
    phone.install(_APP.format(folder=str(world.project), say=PRINT))
    with contextlib.closing(phone):
        yield {"target": phone.udid, "bundle_id": BUNDLE_ID}


@contextlib.contextmanager
def phone(world):
    is_over = threading.Event()

    def live(app):
        for number in itertools.count(1):
            app.log(f"line {number}")
            if (world.project / "speak").exists() and not (world.project / "said").exists():
                app.log("ERROR")
                (world.project / "said").touch()
            if is_over.wait(0.005) or not app.pid:
                return

    with contextlib.closing(FakeUsbmuxd()) as mux:
        os.environ["USBMUXD_SOCKET_ADDRESS"] = mux.address
        os.environ["DEVICE_DEBUGGER_PHONE_PYTHON"] = str(LIBRARY_PYTHON)
        fake = mux.add_phone()
        fake.add_app()
        fake.on_launch = lambda app: threading.Thread(target=live, args=[app], daemon=True).start()
        try:
            yield {"target": fake.udid, "bundle_id": BUNDLE_ID}
        finally:
            is_over.set()
