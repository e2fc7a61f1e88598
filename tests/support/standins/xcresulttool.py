"""xcresulttool, for the bundles that the xcodebuild stand-in writes."""

import sys
from pathlib import Path

from support import standins


def main(argv):
    match argv:
        case ["get", "test-results", "tests" | "summary" as what, "--path", path, "--compact"]:
            pass
        case ["get", "build-results" as what, "--path", path, "--compact"]:
            pass
        case _:
            standins.reject(["xcresulttool", *argv])
    file = Path(path, f"{what}.json")
    if not file.exists():
        print(f"Error: Failed to create a new result bundle reader for {path}", file=sys.stderr)
        return 64
    print(file.read_text())
    return 0
