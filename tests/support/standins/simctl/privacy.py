import plistlib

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
        if service.startswith("location"):
            _save_location(udid, action, service, bundle_id)
        else:
            _save(udid, action, service, bundle_id)
            world.kill_app(device, bundle_id)


def _save(udid, action, service, bundle_id):
    name = "AddressBook" if service == "contacts" else service.title().replace("-", "")
    row = (f"kTCCService{name}", bundle_id)
    with world.database(udid, "privacy") as privacy:
        if action != "reset":
            privacy.execute("REPLACE INTO access VALUES (?, ?, ?)", (*row, 2 * (action == "grant")))
        else:
            which = "? IN (service, 'kTCCServiceAll') AND client = ?"
            privacy.execute(f"DELETE FROM access WHERE {which}", row)


def _save_location(udid, action, service, bundle_id):
    file = world.data_path(udid) / "Library/Caches/locationd/clients.plist"
    file.parent.mkdir(parents=True, exist_ok=True)
    clients = plistlib.loads(file.read_bytes()) if file.exists() else {}
    client = clients[f"i{bundle_id}:"] = {"BundleId": bundle_id}
    if action != "reset":
        client["Authorization"] = 1 if action == "revoke" else 2 if service == "location" else 4
    file.write_bytes(plistlib.dumps(clients, fmt=plistlib.FMT_BINARY))
