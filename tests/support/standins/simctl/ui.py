from support.standins.simctl import world

_LARGER = ["medium", "large", "extra-large", "extra-extra-large", "extra-extra-extra-large"]
_VALUES = {  # the usual one first
    "appearance": ["light", "dark"],
    "increase_contrast": ["disabled", "enabled"],
    "content_size": ["large", "extra-small", "small", *_LARGER]
    + [f"accessibility-{size}" for size in _LARGER],
}


def main(argv):
    world.need(len(argv) in (2, 3) and argv[1] in _VALUES)
    udid, option, *value = argv
    world.need(not value or value[0] in _VALUES[option])
    with world.device(udid) as device:
        if value:
            device[option] = value[0]
        else:
            print(device.get(option, _VALUES[option][0]))
