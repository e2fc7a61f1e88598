"""system_profiler: the USB reports that a test has put in its state, by data type."""

import plistlib
import sys

from support import standins


def main(argv):
    if len(argv) != 2 or argv[0] not in ("SPUSBDataType", "SPUSBHostDataType") or argv[1] != "-xml":
        standins.reject(["system_profiler", *argv])
    with standins.state("system_profiler") as reports:
        sys.stdout.buffer.write(plistlib.dumps([{"_items": reports.get(argv[0], [])}]))
    return 0
