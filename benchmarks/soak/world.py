"""A project and a store for one round, and the processes that the round has caused."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil

from amplifier_module_tool_device_debugger.core.log.format import Kind
from amplifier_module_tool_device_debugger.core.log.reader import LogReader
from support.agent import Agent


def wait_until(condition, seconds):
    """The condition's first true value, or else its last."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


class World:
    def __init__(self, root):
        self.root, self.project, self.store = root, root / "project", root / "store"
        self.project.mkdir()
        self.agent = Agent(self.project)
        self._began = psutil.Process().create_time()

    def processes(self):
        """Each with its command line. Only what this round started names its folder."""
        found = {}
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                is_new = pid != os.getpid() and process.create_time() >= self._began
                if is_new and f"{self.root}/" in " ".join(
                    [process.cwd(), *process.environ().values()]
                ):
                    found[process] = " ".join(process.cmdline())
        return found

    def orphans(self, is_meant_to_stay=lambda line: False):
        def left():
            return [line for line in self.processes().values() if not is_meant_to_stay(line)]

        if wait_until(lambda: not left(), 20):
            return []
        return [f"an orphan: {line[:60]} ... {line[-100:]}" for line in left()]

    def lines_of(self, capture):
        with LogReader(self.store / "jobs" / capture) as log:
            return list(log.lines())


@contextlib.contextmanager
def new_world(problems):
    """It has a bystander, in this script's process group. A signal to it adds to `problems`."""
    with (
        tempfile.TemporaryDirectory(prefix="soak", dir="/tmp", ignore_cleanup_errors=True) as root,
        subprocess.Popen(["sleep", "86400"]) as bystander,
        mock.patch.dict(os.environ),
    ):
        world = World(Path(root).resolve())
        for name in [name for name in os.environ if name.startswith("DEVICE_DEBUGGER_")]:
            del os.environ[name]
        os.environ.pop("XDG_DATA_HOME", None)
        os.environ["HOME"] = str(world.root)
        os.environ["DEVICE_DEBUGGER_HOME"] = str(world.store)
        os.environ["USBMUXD_SOCKET_ADDRESS"] = str(world.root / "no-usbmuxd")
        try:
            yield world
        finally:
            if bystander.poll() is not None:
                problems.append(f"a stranger was sent signal {-bystander.returncode}")
            bystander.kill()
            for process in world.processes():
                with contextlib.suppress(psutil.Error):
                    process.send_signal(signal.SIGKILL)


def unmarked_losses(lines):
    """Apps write "line 1", "line 2" and so on. A gap marker excuses the next jump."""
    expected, is_excused = 1, False
    for line in lines:
        if line.kind is Kind.GAP:
            is_excused = True
        elif found := re.search(r"line (\d+)$", line.text):
            number = int(found[1])
            if number < expected or (number > expected and not is_excused):
                yield f"line {number} came where {expected} was due, with no marker"
            expected, is_excused = number + 1, False
