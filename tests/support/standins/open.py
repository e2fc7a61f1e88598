"""open, for Simulator and Device Hub. With `has_simulator_app` false it is Xcode 27."""

import sys

from support import standins


def main(argv):
    is_link = len(argv) == 1 and argv[0].startswith("devices://device/open?id=")
    if argv != ["-a", "Simulator"] and not is_link:
        standins.reject(["open", *argv])
    with standins.state("open") as saved:
        if is_link == saved.get("has_simulator_app", True):
            print("Unable to find application", file=sys.stderr)
            return 1
    return 0
