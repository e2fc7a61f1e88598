# /// script
# requires-python = ">=3.11"
# dependencies = ["pymobiledevice3==11.45.0"]
# ///
"""The worker of one phone: `script.py UDID SOCKET`. It ends when its stdin does.

This file and `worker/` run in the library's environment and import nothing else of ours.
"""

import importlib
import importlib.metadata
import sys
from pathlib import Path

# Minor releases of the library break its API, so no other version will do.
VERSION = "11.45.0"
WRONG_LIBRARY_EXIT = 78


def main() -> None:
    try:
        found = f"pymobiledevice3 {importlib.metadata.version('pymobiledevice3')}"
    except importlib.metadata.PackageNotFoundError:
        found = "no pymobiledevice3"
    if found != f"pymobiledevice3 {VERSION}" or sys.hexversion < 0x030B0000:
        print(f"{sys.executable} is Python {sys.version.split()[0]} with {found}", file=sys.stderr)
        sys.exit(WRONG_LIBRARY_EXIT)
    sys.path.append(str(Path(__file__).parent))
    importlib.import_module("worker.server").main(*sys.argv[1:])


if __name__ == "__main__":
    main()
