"""Freeze this checkout's interface for the compatibility tests: `record_release.py VERSION`."""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import releases
from support.agent import Agent
from support.releases import interface


def record(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DEVICE_DEBUGGER_HOME"] = f"{scratch}/store"
        interface.save_schemas(folder)
        interface.save_names(folder, Agent(Path(scratch)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    destination = releases.FOLDER / sys.argv[1]
    if destination.exists():
        sys.exit(f"{destination} exists. A recorded release never changes: name a new version.")
    destination.mkdir(parents=True)
    record(destination)
