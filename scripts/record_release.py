"""Freeze this checkout's interface and store for the tests: `record_release.py VERSION`."""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import releases
from support.agent import Agent
from support.releases import interface, store


def record(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("DEVICE_DEBUGGER_")]:
            del os.environ[name]
        os.environ["HOME"] = scratch
        os.environ["DEVICE_DEBUGGER_HOME"] = f"{scratch}/store"
        os.environ["USBMUXD_SOCKET_ADDRESS"] = f"{scratch}/no-usbmuxd"  # so no phone is reached
        interface.save_schemas(folder)
        interface.save_names(folder, Agent(Path(scratch)))
        store.save_store(folder, os.environ.__setitem__)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    destination = releases.FOLDER / sys.argv[1]
    if destination.exists():
        sys.exit(f"{destination} exists. A recorded release never changes: name a new version.")
    destination.mkdir(parents=True)
    record(destination)
