import sys

from support.standins.simctl import world


def scale_of(device):
    return device.get("scale", 2 if "iPad" in device["type"] else 3)


def main(argv):
    world.need(argv[1:] == ["SIMULATOR_MAINSCREEN_SCALE"])
    with world.device(argv[0]) as device:
        if scale := scale_of(device):
            print(f"{scale:f}")
        else:
            print(f"'{argv[1]}' not found", file=sys.stderr)
