import sys

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 1)
    text = sys.stdin.buffer.read().decode()
    with world.device(argv[0]) as device:
        device["pasteboard"] = text
