import shutil

from support.standins.simctl import world


def main(argv):
    """Like the real one, it says nothing about an app that is not there."""
    world.need(len(argv) == 2 and not argv[1].startswith("-"))
    with world.device(argv[0]) as device:
        world.kill_app(device, argv[1])
        if app := device["apps"].pop(argv[1], None):
            shutil.rmtree(app["app"])
            shutil.rmtree(app["data"])
