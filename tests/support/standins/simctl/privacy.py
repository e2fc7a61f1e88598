from support.standins.simctl import world

_SERVICES = (
    "all calendar camera contacts-limited contacts location location-always photos-add photos "
    "media-library microphone motion reminders siri"
)


def main(argv):
    world.need(len(argv) == 4)
    udid, action, service, bundle_id = argv
    world.need(action in ("grant", "revoke", "reset") and service in _SERVICES.split())
    with world.device(udid) as device:
        device.setdefault("privacy", {})[f"{bundle_id} {service}"] = action
        if not service.startswith("location"):
            world.kill_app(device, bundle_id)
