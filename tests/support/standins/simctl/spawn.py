"""`spawn U PROGRAM ...`: each program is the module `spawn_<program>`."""

import importlib
import importlib.util

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) >= 2 and argv[1].isidentifier())
    module = f"{__name__}_{argv[1]}"
    world.need(importlib.util.find_spec(module))
    with world.device(argv[0]):
        pass
    return importlib.import_module(module).main(argv[0], argv[2:])
