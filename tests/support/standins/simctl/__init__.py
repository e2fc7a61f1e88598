"""simctl. Each subcommand is the module of that name, with `main(argv)`; see `world.py`."""

import importlib
import importlib.util
import sys
import time

from support import standins


def main(argv):
    name = argv[0] if argv else ""
    module = f"{__name__}.{name.lower()}"
    if not name.isidentifier() or name == "world" or not importlib.util.find_spec(module):
        standins.reject(["simctl", *argv])
    if fault := _fault(argv):
        print(fault["stdout"], end="", flush=True)
        print(fault["stderr"], end="", file=sys.stderr, flush=True)
        if fault["hang"]:
            time.sleep(600)
        return fault["exit_code"]
    return importlib.import_module(module).main(argv[1:]) or 0


def _fault(argv):
    """What the test has asked for in place of this call."""
    with standins.state("simctl") as world:
        for fault in world.get("faults", []):
            if fault["times"] != 0 and all(word in argv for word in fault["words"]):
                fault["times"] -= 1
                return fault
    return None
