"""lockdownd: values, pairing, and the table of services."""

import functools
import itertools
import subprocess

from support.fakephone import (
    accessibility,
    afc,
    installer,
    instruments,
    logs,
    setup,
    testmanager,
    tunnel,
)

PORT = 62078
_PUBLIC = ("DeviceName", "DeviceClass", "ProductType", "ProductVersion", "UniqueChipID")
_PLAIN = {
    "com.apple.afc": afc.serve_media,
    "com.apple.crashreportcopymobile": afc.serve_crash_reports,
    "com.apple.crashreportmover": afc.serve_crash_mover,
    "com.apple.mobile.house_arrest": afc.serve_container,
    "com.apple.mobile.installation_proxy": installer.serve,
    "com.apple.misagent": installer.serve_profiles,
    "com.apple.os_trace_relay": logs.serve_trace,
    "com.apple.syslog_relay": logs.serve_syslog,
    "com.apple.amfi.lockdown": setup.serve_amfi,
    "com.apple.mobile.mobile_image_mounter": setup.serve_mounter,
}
_ports = itertools.count(49152)


def services(phone, is_tunnelled):
    """What is on offer. From iOS 17 the disk image's services are only in the tunnel."""
    is_ready = phone.has_image and phone.developer_mode is True
    plain = _PLAIN | {"com.apple.accessibility.axAuditDaemon.remoteserver": accessibility.serve}
    if is_tunnelled:
        offered = {f"{name}.shim.remote": _checked_in(serve) for name, serve in plain.items()}
        offered["com.apple.mobile.lockdown.remote.trusted"] = _checked_in(_serve_trusted)
        if is_ready:
            offered["com.apple.instruments.dtservicehub"] = instruments.serve
            offered["com.apple.dt.testmanagerd.remote"] = testmanager.serve
    else:
        offered = plain
        if phone.release >= (17, 4):
            offered["com.apple.internal.devicecompute.CoreDeviceProxy"] = _serve_tunnel
        elif phone.release < (17,) and is_ready:
            offered["com.apple.instruments.remoteserver.DVTSecureSocketProxy"] = instruments.serve
            offered["com.apple.testmanagerd.lockdown.secure"] = testmanager.serve
            offered["com.apple.dt.simulatelocation"] = instruments.serve_old_location
    return {
        name: functools.partial(_use, name, service, is_tunnelled)
        for name, service in offered.items()
        if name not in phone.lacks
    }


def _use(name, service, is_tunnelled, phone, wire):
    phone.used.append(f"tunnel:{name}" if is_tunnelled else name)
    if name in phone.stalls:
        wire.wait_for_hang_up()
    else:
        service(phone, wire)


def _checked_in(service):
    def serve(phone, wire):
        assert wire.read_plist()["Request"] == "RSDCheckin"
        wire.send_plist({"Request": "RSDCheckin"})
        wire.send_plist({"Request": "StartService"})
        service(phone, wire)

    return serve


def _serve_tunnel(phone, wire):
    tunnel.serve(phone, wire, services(phone, is_tunnelled=True))


def _serve_trusted(phone, wire):
    serve(phone, wire, has_session=True)


def serve(phone, wire, has_session=False):
    for request in wire.plists():
        match request["Request"]:
            case "QueryType":
                answer = {"Type": "com.apple.mobile.lockdown"}
            case "GetValue":
                answer = _value(phone, request, has_session)
            case "StartSession":
                has_session = phone.trust == "trusted"
                answer = {"SessionID": "FAKE", "EnableSessionSSL": False}
                answer = answer if has_session else {"Error": "InvalidHostID"}
            case "Pair":
                answer = _pair(phone)
            case "StartService" if has_session:
                answer = _start(phone, request["Service"])
            case _:
                answer = {"Error": "SessionInactive"}
        wire.send_plist({"Request": request["Request"], **answer})


def _value(phone, request, has_session):
    values = {
        None: {
            "DeviceName": phone.name,
            "DeviceClass": phone.device_class,
            "ProductType": "iPhone14,5",
            "ProductVersion": phone.version,
            "BuildVersion": "20H115",
            "UniqueChipID": phone.ecid,
            "UniqueDeviceID": phone.udid,
            "WiFiAddress": "02:00:00:00:00:01",
            "PasswordProtected": phone.is_locked,
            "TimeIntervalSince1970": phone.now(),
        },
        "com.apple.security.mac.amfi": {"DeveloperModeStatus": phone.developer_mode is True},
        "com.apple.mobile.battery": {"BatteryCurrentCapacity": 81},
        "com.apple.mobile.iTunes": {"ScreenScaleFactor": 3.0},
    }.get(request.get("Domain"), {})
    if not has_session:
        values = {k: values[k] for k in (*_PUBLIC, "UniqueDeviceID", "WiFiAddress") if k in values}
    key = request.get("Key")
    if key == "DevicePublicKey":
        return {"Value": _public_key()}
    if key is None:
        return {"Value": values}
    return {"Value": values[key]} if key in values else {"Error": "MissingValue"}


@functools.cache
def _public_key():
    private = subprocess.run(["openssl", "genrsa", "2048"], capture_output=True, check=True).stdout
    argv = ["openssl", "rsa", "-RSAPublicKey_out"]
    return subprocess.run(argv, input=private, capture_output=True, check=True).stdout


def _pair(phone):
    if phone.is_locked:
        return {"Error": "PasswordProtected"}
    errors = {"pending": "PairingDialogResponsePending", "denied": "UserDeniedPairing"}
    return {"Error": errors[phone.trust]} if phone.trust in errors else {}


def _start(phone, name):
    if phone.is_locked:
        return {"Error": "PasswordProtected"}
    service = services(phone, is_tunnelled=False).get(name)
    if service is None:
        return {"Error": "InvalidService"}
    port = 49152 + next(_ports) % 10_000
    phone.ports[port] = service
    return {"Port": port, "Service": name}
