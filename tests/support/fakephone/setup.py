"""Developer Mode and the disk image."""

_REVEAL, _ENABLE, _CONFIRM = range(3)


def serve_amfi(phone, wire):
    action = wire.read_plist()["action"]
    if action == _ENABLE and phone.has_passcode:
        wire.send_plist({"Error": "Device has a passcode set"})
    elif action == _ENABLE:
        phone.developer_mode = "unconfirmed"
        wire.send_plist({"success": True})
        phone.restart()
    elif action == _CONFIRM:
        phone.developer_mode = phone.developer_mode is not False
        wire.send_plist({"success": phone.developer_mode})
    elif action == _REVEAL:
        phone.is_switch_revealed = True
        wire.send_plist({"success": True})


def serve_mounter(phone, wire):
    kind = "Personalized" if phone.release >= (17,) else "Developer"
    has_upload = False
    for request in wire.plists():
        is_our_kind = request.get("ImageType") == kind
        match request["Command"]:
            case "LookupImage":
                answer = {"ImageSignature": [b"signature"] * (phone.has_image and is_our_kind)}
            case "CopyDevices":
                answer = {"EntryList": [{"DiskImageType": kind}] * phone.has_image}
            case "QueryPersonalizationManifest":
                answer = {"ImageSignature": b"ticket"}
            case "ReceiveBytes" if is_our_kind:
                wire.send_plist({"Status": "ReceiveBytesAck"})
                has_upload = bool(wire.read(request["ImageSize"]))
                answer = {"Status": "Complete"}
            case "MountImage" if has_upload:
                phone.has_image = True
                answer = {"Status": "Complete"}
            case _:
                answer = {"Error": "UnknownCommand"}
        wire.send_plist(answer)
