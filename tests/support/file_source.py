"""A capture source that a test drives through files in a folder."""

import json

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.targets.source import (
    CaptureSource,
    Channel,
    Entry,
    Probe,
)


class Plain(Channel):
    name = "plain"

    def __init__(self, folder):
        self.folder = folder
        self._file = (folder / self.name).open("rb")

    def read(self):
        return self._file.read()


class Events(Plain):
    name = "events"
    is_structured = can_reconnect = True

    def read(self):
        return None if (self.folder / "unplugged").exists() else super().read()

    def decode(self, line):
        return [Entry(**json.loads(line))]

    def reconnect(self):
        if (self.folder / "unplugged").exists():
            raise DebuggerError("not_found", "Unplugged.", "Plug it in.")


class FileSource(CaptureSource):
    """Its spec is the folder."""

    def start(self):
        folder = self.spec
        return [Plain(folder), Events(folder)]

    def probe(self):
        file = self.spec / "probe"
        return Probe(file.read_text() if file.exists() else "running")
