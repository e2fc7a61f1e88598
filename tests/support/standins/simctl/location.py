import re

from support.standins.simctl import world


def main(argv):
    world.need(re.fullmatch(r"clear|set -?\d+\.\d+,-?\d+\.\d+", " ".join(argv[1:])))
    with world.device(argv[0]) as device:
        device["location"] = argv[2] if argv[2:] else None
