"""One real worker for many tests, since importing the library costs seconds.

It keeps nothing of a phone but its tunnel, which closes when a test's phones are unplugged.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from amplifier_module_tool_device_debugger.core.store import Store
from amplifier_module_tool_device_debugger.targets.device.worker import socket_of
from amplifier_module_tool_device_debugger.tools.pymobiledevice import script
from support.agent import eventually, store_root
from support.fakephone.phone import FakePhone


class SharedWorker:
    """For the first phone of the usbmuxd at `usbmuxd_address`."""

    def __init__(self, python):
        self._python = python
        self._folder = tempfile.TemporaryDirectory(prefix="worker", dir="/tmp")
        self.home = Path(self._folder.name)
        (self.home / ".pymobiledevice3").mkdir()  # or the library would choose another, at import
        self.usbmuxd_address = str(self.home / "usbmuxd")
        self._socket = self.home / "socket"
        self._udid = FakePhone(1, "16").udid
        self._process = None

    def lend(self):
        """Returns the link by which this test's calls find it."""
        if self._process is None:
            env = {"HOME": str(self.home), "USBMUXD_SOCKET_ADDRESS": self.usbmuxd_address}
            self._process = subprocess.Popen(
                [self._python, script.__file__, self._udid, self._socket],
                env=env | {"PATH": os.environ["PATH"]},
                stdin=subprocess.PIPE,
            )
            eventually(self._socket.exists, 120)
        link = socket_of(Store(store_root()), self._udid)
        link.symlink_to(self._socket)
        return link

    def close(self):
        if self._process:
            self._process.communicate()
        self._folder.cleanup()
