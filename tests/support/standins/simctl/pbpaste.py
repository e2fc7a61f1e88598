import sys

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 1)
    with world.device(argv[0]) as device:
        sys.stdout.buffer.write(device.get("pasteboard", "").encode())
