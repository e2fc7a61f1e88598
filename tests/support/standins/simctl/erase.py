import shutil

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 1)
    with world.device(argv[0], booted=False) as device:
        if device["state"] != "Shutdown":
            world.wrong_state("erase contents and settings", device["state"])
        device["apps"] = {}
        shutil.rmtree(world.data_path(argv[0]) / "Containers", ignore_errors=True)
