from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 1)
    with world.device(argv[0], booted=False) as device:
        if device["state"] == "Shutdown":
            world.wrong_state("shutdown device", "Shutdown")
        for bundle_id in list(device["pids"]):
            world.kill_app(device, bundle_id)
        device["state"] = "Shutdown"
