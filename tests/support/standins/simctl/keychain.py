from support.standins.simctl import world


def main(argv):
    world.need(argv[1:] == ["reset"])
    with world.device(argv[0]) as device:
        device["keychain"] = []
