"""Instruments: processes, screenshots, location and usage."""

import contextlib
import threading

from support.fakephone import dtx
from support.fakephone.archive import Instance

_ATTRIBUTES = ["pid", "name", "cpuUsage", "physFootprint", "memResidentSize", "threadCount"]
_LAUNCH = "launchSuspendedProcessWithDevicePath:bundleIdentifier:environment:arguments:options:"


def serve(phone, wire):
    session = _Session(phone)
    methods = {
        _LAUNCH: session.launch,
        "startObservingPid:": lambda channel, pid: None,
        "processIdentifierForBundleIdentifier:": session.pid_of,
        "sendSignal:toPid:": session.signal,
        "takeScreenshot": lambda channel: phone.screen,
        "simulateLocationWithLatitude:longitude:": session.set_location,
        "stopLocationSimulation": session.set_location,
        "sysmonProcessAttributes": lambda channel: _ATTRIBUTES,
        "sysmonSystemAttributes": lambda channel: ["vmFreeCount"],
        "setConfig:": session.configure,
        "start": session.start_sampling,
        "stop": lambda channel: session.over.set(),
    }
    try:
        dtx.serve(
            wire, methods, lambda control: control.call("_notifyOfPublishedCapabilities:", {})
        )
    finally:
        session.over.set()
        if session.location and phone.location is session.location:
            phone.location = None  # it lasts as long as its connection


class _Session:
    def __init__(self, phone):
        self._phone = phone
        self._interval_s = 1.0
        self.location = None
        self.over = threading.Event()

    def launch(self, channel, path, bundle_id, environment, arguments, options):
        app = self._phone.apps.get(bundle_id)
        wrapper = f"Request to launch {bundle_id} failed."
        if app is None:
            raise dtx.Refusal(wrapper, f'Application "{bundle_id}" is unknown to FrontBoard.')
        if self._phone.launch_error:
            raise dtx.Refusal(wrapper, self._phone.launch_error)
        if app.pid:
            app.end(signal=9)
        pid = app.start().pid
        app.console, app.launched_with = channel, (arguments, environment)
        self._phone.on_launch(app)
        return pid

    def pid_of(self, channel, bundle_id):
        app = self._phone.apps.get(bundle_id)
        return (app and app.pid) or 0

    def signal(self, channel, number, pid):
        for app in self._phone.running():
            if app.pid == pid:
                app.end(signal=number)

    def set_location(self, channel, *place):
        self._phone.location = self.location = place or None

    def configure(self, channel, config):
        self._interval_s = config["sampleInterval"] / 1e9

    def start_sampling(self, channel):
        def send(rows):
            channel.notify(Instance("DTSysmonTapMessage", {"DTTapMessagePlist": rows}))

        def sample():
            with contextlib.suppress(OSError):
                send({"k": 0})
                count = 0
                while not self.over.wait(self._interval_s):
                    cpu, memory = 12.5 if count else None, (40 + count) * 2**20
                    rows = {
                        app.pid: [app.pid, app.info["CFBundleName"], cpu, memory, 2 * memory, 7]
                        for app in self._phone.running()
                    }
                    send([{"System": [1]}, {"Processes": rows}])
                    count += 1

        threading.Thread(target=sample, daemon=True).start()


def serve_old_location(phone, wire):
    is_clearing = wire.unpack(">I")[0]
    place = () if is_clearing else (float(wire.read(*wire.unpack(">I"))) for _ in range(2))
    phone.location = tuple(place) or None
