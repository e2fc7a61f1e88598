from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 3 and not argv[1].startswith("-") and not argv[2].startswith("-"))
    udid, bundle_id, which = argv
    with world.device(udid) as device:
        app = device["apps"].get(bundle_id, {})
    path = app.get(which) if which in ("app", "data") else app.get("groups", {}).get(which)
    if not path:
        text = "The operation couldn’t be completed. No such file or directory"
        world.fail("NSPOSIXErrorDomain", 2, text)
    print(path)
