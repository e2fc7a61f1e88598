"""open, for Simulator and Device Hub. With `has_simulator_app` false it is Xcode 27.

Simulator attaches the hardware keyboard to each booted simulator, unless `connects_keyboard` is
false, as when its menu item is unticked.
"""

import sys

from support import standins


def main(argv):
    is_link = len(argv) == 1 and argv[0].startswith("devices://device/open?id=")
    if argv not in (["-a", "Simulator"], ["-g", "-a", "Simulator"]) and not is_link:
        standins.reject(["open", *argv])
    with standins.state("open") as saved:
        if is_link == saved.get("has_simulator_app", True):
            print("Unable to find application", file=sys.stderr)
            return 1
        connects = saved.get("connects_keyboard", True) and not is_link
    with standins.state("simctl") as world:
        for device in world.get("devices", {}).values():
            if connects and device["state"] == "Booted":
                device["hardware_keyboard"] = True
    return 0
