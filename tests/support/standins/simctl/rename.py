from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 2 and not argv[1].startswith("-"))
    with world.device(argv[0], booted=False) as device:
        device["name"] = argv[1]
