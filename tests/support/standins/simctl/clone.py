from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 2 and not argv[1].startswith("-"))
    with world.device(argv[0], booted=False) as device:
        if device["state"] != "Shutdown":
            world.wrong_state("clone device", device["state"])
    print(world.add_device(argv[1], device["runtime"], device["type"]))
