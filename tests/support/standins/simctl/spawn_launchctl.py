from support.standins.simctl import world


def main(udid, argv):
    world.need(argv == ["list"])
    print("PID\tStatus\tLabel\n-\t0\tcom.apple.progressd")
    with world.device(udid) as device:
        for bundle_id in device["pids"]:
            pid = world.running_pid(device, bundle_id) or "-"
            print(f"{pid}\t0\tUIKitApplication:{bundle_id}[5f3c][rb-legacy]")
