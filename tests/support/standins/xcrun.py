"""xcrun: finds and runs the stand-ins that the test has installed."""

import sys

from support import standins


def main(argv):
    if argv[:3] == ["--sdk", "iphonesimulator", "swiftc"]:
        argv = argv[2:]
    is_finding = argv[:1] == ["--find"]
    words = argv[1:] if is_finding else argv
    if not words or words[0].startswith("-") or (is_finding and len(words) > 1):
        standins.reject(["xcrun", *argv])
    tool = words[0]
    if not standins.is_installed(tool):
        message = f'unable to find utility "{tool}", not a developer tool or in PATH'
        print(f"xcrun: error: {message}", file=sys.stderr)
        return 72
    if is_finding:
        on_path = standins.folder() / "bin" / tool
        print(on_path if on_path.exists() else standins.folder() / "installed" / tool)
        return 0
    return standins.run(tool, words[1:])
