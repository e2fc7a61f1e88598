import json
import sys

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 3 and not argv[1].startswith("-") and argv[2] == "-")
    data = sys.stdin.buffer.read()
    with world.device(argv[0]) as device:
        try:
            payload = json.loads(data)
        except ValueError:
            world.fail("NSCocoaErrorDomain", 3840, "The data isn’t in the correct format.")
        if len(data) > 4096:
            world.fail("NSPOSIXErrorDomain", 28, "Payload is too large")
        if "aps" not in payload:
            world.fail("NSPOSIXErrorDomain", 22, "Notification payload is missing the aps key")
        world.deliver(device, argv[1], "push", data)
    print(f"Notification sent to '{argv[1]}'")  # even to an app that is not there
