from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 2 and not argv[1].startswith("-"))
    with world.device(argv[0]) as device:
        if not world.kill_app(device, argv[1]):
            world.fail("NSPOSIXErrorDomain", 3, "found nothing to terminate")
