from support.standins.simctl import world


def main(argv):
    world.need(argv[1:] == ["-b"])
    with world.device(argv[0], booted=False) as device:
        print(f"Monitoring boot status for {device['name']} ({argv[0]}).")
        if device["state"] != "Booted":  # with no window, there is no hardware keyboard
            device["hardware_keyboard"] = False
        device["state"] = "Booted"
        for name in ("contacts", "keychain"):  # a first boot makes them
            with world.database(argv[0], name):
                pass
