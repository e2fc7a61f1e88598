from support.standins.simctl import world

_FLAGS = (
    "--time --dataNetwork --wifiMode --wifiBars --cellularMode --cellularBars --operatorName "
    "--batteryState --batteryLevel"
)


def main(argv):
    udid, action, *words = argv
    flags = dict(zip(words[::2], words[1::2], strict=True))
    world.need(action in ("override", "clear", "list") and bool(flags) == (action == "override"))
    world.need(flags.keys() <= set(_FLAGS.split()))
    with world.device(udid) as device:
        overrides = device["status_bar"] = {} if action == "clear" else device.get("status_bar", {})
        overrides |= flags
    if action == "list":
        print("Current Status Bar Overrides:", "=" * 29, sep="\n")
        for flag, value in overrides.items():
            print(f"{flag[2:].title()}: {value}")
