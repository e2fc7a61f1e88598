"""A phone that the stand-in devicectl reaches. `cable` puts it on the fake usbmuxd too."""

import contextlib
import json
import os
import signal
import threading
from pathlib import Path

import pytest

from support import standins
from support.simulator import BUNDLE_ID, IDLE_APP, make_app
from support.standins.devicectl import apps, device_install_app
from support.standins.devicectl.world import Invocation, Xcode, device

UDID = "00008110-00001A2B3C4D5E01"  # that of the fake usbmuxd's first phone
FOR_DEVICE = {"CFBundleSupportedPlatforms": ["iPhoneOS"], "DTPlatformName": "iphoneos"}


class XcodePhone:
    udid = UDID

    def __init__(self, stand_ins):
        self.stand_ins = stand_ins
        self.xcode = Xcode(stand_ins)
        self.xcode.add_device(UDID)
        self._is_over = threading.Event()

    def change(self, **changes):
        self.xcode.change(UDID, **changes)

    def app(self, bundle_id=BUNDLE_ID):
        with device(Invocation({"--device": UDID}, [])) as found:
            return found.get("apps", {}).get(bundle_id)

    def install(self, code=IDLE_APP, **app):
        """Behind the product's back."""
        built = make_app(standins.folder() / "apps", code, **FOR_DEVICE | app)
        device_install_app.main(Invocation({"--device": UDID}, [str(built)]))

    def launch(self, agent, code=IDLE_APP, **parameters):
        self.install(code)
        return agent("launch", target=UDID, bundle_id=BUNDLE_ID, **{"ready": "ready", **parameters})

    def launches(self):
        return [argv for argv in self.stand_ins.calls("devicectl") if "launch" in argv]

    def cable(self, usbmuxd):
        """The fake phone, whose log then has what the stand-in apps write to theirs."""
        phone = usbmuxd.add_phone("18.5")
        assert phone.udid == UDID
        threading.Thread(target=self._relay_log, args=[phone], daemon=True).start()
        return phone

    def _relay_log(self, phone):
        (root := apps.disk(UDID)).mkdir(parents=True, exist_ok=True)
        (root / "unified.log").touch()
        with (root / "unified.log").open() as log:
            while not self._is_over.wait(0.02):
                for event in map(json.loads, log.readlines()):
                    path, image = (
                        event[key].replace(str(root), "/var/containers/Bundle/Application")
                        for key in ("processImagePath", "senderImagePath")
                    )
                    level = event["messageType"].replace("Default", "Notice")
                    phone.log(event["eventMessage"], event["processID"], path, image, level=level)

    def close(self):
        self._is_over.set()
        with standins.state("devicectl") as world:
            for app in world["devices"][0].get("apps", {}).values():
                if pid := apps.running_pid(app):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)

    def data(self, path=""):
        return Path(self.app()["data"], path)


@pytest.fixture
def xcode_phone(stand_ins):
    phone = XcodePhone(stand_ins)
    yield phone
    phone.close()
