"""A fake phone's state, and what a test does to it."""

import contextlib
import itertools
import plistlib
import threading
import time
import uuid
from dataclasses import dataclass, field

from support.fakephone import lockdown, logs

FOUNDATION = "/System/Library/Frameworks/Foundation.framework/Foundation"


@dataclass
class FakeApp:
    phone: "FakePhone"
    info: dict
    folder: str
    files: dict = field(default_factory=dict)  # its container: path -> bytes, or None for a folder
    pid: int | None = None
    launched_with: tuple | None = None  # the arguments and the environment
    console: object = None  # the instruments channel that launched it

    @property
    def executable(self):
        return f"{self.folder}/{self.info['CFBundleExecutable']}"

    def start(self):
        """As a tap on its icon does."""
        self.pid, self.console = next(self.phone.pids), None
        return self

    def log(self, message, image=None, **entry):
        self.phone.log(message, self.pid, self.executable, image or self.executable, **entry)

    def print(self, text):
        self._tell("outputReceived:fromProcess:atTime:", text, self.pid, 0)

    def nslog(self, message):
        name = self.info["CFBundleExecutable"]
        self.print(f"2026-01-02 10:59:09.870 {name}[{self.pid}:32510] {message}\n")
        self.log(message, FOUNDATION)

    def end(self, exit_code=None, signal=None):
        pid, self.pid = self.pid, None
        self._tell(
            "processWithPID:terminatedWithExitCode:orCrashingSignal:", pid, exit_code, signal
        )

    def _tell(self, selector, *arguments):
        if self.console:
            with contextlib.suppress(OSError):
                self.console.call(selector, *arguments)


class FakePhone:
    def __init__(self, number, version, **state):
        self.number = number
        self.version = version
        self.ecid = 0x1A2B3C4D5E00 + number
        self.udid = f"00008110-{self.ecid:016X}"
        self.name = "Test iPhone"
        self.device_class = "iPhone"
        self.transports = ["USB"]
        self.is_plugged = True
        self.pair_record = plistlib.dumps({"HostID": "FAKE-HOST", "SystemBUID": "FAKE-BUID"})
        self.trust = "trusted"  # or "pending", "denied"
        self.is_locked = False
        self.has_passcode = False
        self.developer_mode = True  # or False, or "unconfirmed" after the restart
        self.is_switch_revealed = False
        self.has_image = True
        self.clock_ahead_s = 0.0
        self.lacks = set()  # services that it does not offer
        self.stalls = set()  # services that accept a connection and then say nothing
        self.apps = {}
        self.media = {}
        self.crash_reports = {}
        self.unmoved_reports = {}
        self.written = {}  # path -> its time; otherwise when it was first looked at
        self.profiles = []
        self.captions = []
        self.shows_home_screen = False
        self.audit_issues = []
        self.screen = b""
        self.location = None
        self.install_error = None
        self.launch_error = None
        self.automation_error = None
        self.test_session = None
        self.on_test = lambda: None
        self.on_install = lambda: None
        self.on_launch = lambda app: None
        self.used = []  # services by name, with "tunnel:" before those reached through it
        self.log_readers = {}  # wire -> how it frames an entry
        self.pids = itertools.count(500)
        self.ports = {lockdown.PORT: lockdown.serve}  # port -> service(phone, wire)
        self._wires = set()
        assert set(state) <= set(vars(self)), state
        vars(self).update(state)

    @property
    def release(self):
        return tuple(map(int, self.version.split(".")))

    def now(self):
        return time.time() + self.clock_ahead_s

    def port(self, number):
        def serve(wire):
            self._wires.add(wire)
            try:
                if self.is_plugged:
                    self.ports[number](self, wire)
            finally:
                self._wires.discard(wire)

        return serve if number in self.ports else None

    def add_app(self, bundle_id="com.example.weather", name="Weather", **info):
        info = {
            "CFBundleIdentifier": bundle_id,
            "CFBundleName": name,
            "CFBundleExecutable": name,
            "CFBundleShortVersionString": "1.0",
            "CFBundleVersion": "1",
            "ApplicationType": "User",
            **info,
        }
        home = f"/private/var/containers/Bundle/Application/{str(uuid.uuid4()).upper()}"
        old = self.apps.get(bundle_id)
        files = old.files if old else {"/Documents": None, "/Library": None, "/tmp": None}
        self.apps[bundle_id] = FakeApp(self, info, f"{home}/{name}.app", files)
        return self.apps[bundle_id]

    def running(self):
        return [app for app in self.apps.values() if app.pid]

    def log(self, message, pid=1, path="/sbin/launchd", image="/sbin/launchd", **entry):
        entry = logs.Entry(message, pid, path, image, self.now(), **entry)
        for wire, frame in list(self.log_readers.items()):
            with contextlib.suppress(OSError):
                wire.send(frame(entry))

    @contextlib.contextmanager
    def chattering(self):
        """As a real phone is all the time."""
        is_over = threading.Event()

        def chatter():
            while not is_over.wait(0.05):
                self.log("system chatter")

        threading.Thread(target=chatter, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()

    def unplug(self):
        self.is_plugged = False
        self.log_readers.clear()
        for wire in list(self._wires):
            wire.cut()

    def plug_in(self):
        self.is_plugged = True

    def restart(self):
        self.unplug()
        self.has_image = False
        for app in self.running():
            app.pid = None
        threading.Timer(0.5, self.plug_in).start()
