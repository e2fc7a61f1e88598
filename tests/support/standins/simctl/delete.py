from support import standins
from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 1)
    with world.device(argv[0], booted=False):
        pass
    with standins.state("simctl") as saved:
        del saved["devices"][argv[0]]
