"""installation_proxy and misagent."""

import io
import plistlib
import zipfile


def serve(phone, wire):
    for request in wire.plists():
        match request["Command"]:
            case "Lookup":
                wanted = request["ClientOptions"].get("BundleIDs", phone.apps)
                records = {name: _record(app) for name, app in phone.apps.items() if name in wanted}
                wire.send_plist({"LookupResult": records, "Status": "Complete"})
            case "Install":
                _install(phone, wire, phone.media[request["PackagePath"]])
            case "Uninstall":  # it succeeds for an app that was never there
                phone.apps.pop(request["ApplicationIdentifier"], None)
                wire.send_plist({"Status": "Complete"})


def _record(app):
    data = app.folder.replace("containers/Bundle", "mobile/Containers/Data").rpartition("/")[0]
    return app.info | {"Path": app.folder, "Container": data}


def _install(phone, wire, package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        name = min((n for n in archive.namelist() if n.endswith(".app/Info.plist")), key=len)
        info = plistlib.loads(archive.read(name))
    wire.send_plist({"Status": "ExtractingPackage", "PercentComplete": 15})
    phone.on_install()
    old = phone.apps.get(info["CFBundleIdentifier"])
    if not phone.is_plugged or (old and old.pid):  # over a running app, it never finishes
        wire.wait_for_hang_up()
    elif phone.install_error:
        error, description = phone.install_error
        wire.send_plist({"Error": error, "ErrorDescription": description})
    else:
        phone.add_app(info["CFBundleIdentifier"], name.split("/")[1].removesuffix(".app"), **info)
        wire.send_plist({"Status": "Complete"})


def serve_profiles(phone, wire):
    for _ in wire.plists():
        signed = [
            b"0\x82\x1f" + plistlib.dumps(profile) + b"\xa0\x82" for profile in phone.profiles
        ]
        wire.send_plist({"Status": 0, "Payload": signed})
