"""The same app on each tier. It counts aloud, and says ERROR once the file `speak` exists."""

import contextlib
import itertools
import os
import sys
import threading

from support.fakephone.fixtures import LIBRARY_PYTHON
from support.fakephone.mux import FakeUsbmuxd
from support.simulator import BUNDLE_ID, Simulators
from support.standins import StandIns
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
def simulator(world, say="os_log(text)"):
    simulators = Simulators(StandIns(world.root / "standins", os.environ.__setitem__))
    booted = simulators.add()
    booted.install(_APP.format(folder=str(world.project), say=say))
    try:
        yield {"target": booted.udid, "bundle_id": BUNDLE_ID}
    finally:
        simulators.end_apps()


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
