from support.standins import screen as screens
from support.standins.simctl import world


def main(udid, argv):
    if argv == ["stop", "com.apple.CoreSimulator.bridge"]:
        with screens.opened(udid) as screen:
            screen.update(is_wedged=False, restarts=screen.get("restarts", 0) + 1)
        return
    world.need(argv == ["list"])
    print("PID\tStatus\tLabel\n-\t0\tcom.apple.progressd")
    with world.device(udid) as device:
        for bundle_id in device["pids"]:
            pid = world.running_pid(device, bundle_id) or "-"
            print(f"{pid}\t0\tUIKitApplication:{bundle_id}[5f3c][rb-legacy]")
