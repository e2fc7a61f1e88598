from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 2 and not argv[1].startswith("-"))
    with world.device(argv[0]) as device:
        if argv[1].startswith("nobody:"):
            world.fail(
                "NSOSStatusErrorDomain", -10814, f"Simulator device failed to open {argv[1]}."
            )
        for bundle_id in device["pids"]:
            world.deliver(device, bundle_id, "url", argv[1].encode())
