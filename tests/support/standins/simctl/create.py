"""A new simulator has the `factory` state that the test has set, if any."""

from support import standins
from support.standins.simctl import world


def main(argv):
    world.need(len(argv) in (2, 3) and not argv[0].startswith("-"))
    name, device_type, runtime = [*argv, max(world.RUNTIMES)][:3]
    world.need(device_type in world.DEVICE_TYPES and runtime in world.RUNTIMES)
    udid = world.add_device(name, runtime, device_type)
    with standins.state("simctl") as saved:
        saved["devices"][udid] |= saved.get("factory", {})
    print(udid)
