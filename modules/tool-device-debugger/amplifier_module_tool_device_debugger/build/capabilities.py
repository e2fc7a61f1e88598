"""What an app is entitled to and must explain, compared with what was built."""

import re
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ..core.call import Call
from ..core.text import counted
from ..tools.xcode_files import read_plist
from ..tools.xcodebuild import TargetSettings
from .bundles import product_path, read_bundle
from .models import InspectReply
from .sources import code_of, own_files

_USAGE = "UsageDescription"
_GENERATED = "INFOPLIST_KEY_"
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")
# Any one of the descriptions will do.
_NEEDED_BY_ENTITLEMENT = {
    "com.apple.developer.healthkit": ("NSHealthShare", "NSHealthUpdate"),
    "com.apple.developer.homekit": ("NSHomeKit",),
    "com.apple.developer.nfc.readersession.formats": ("NFCReader",),
}
_NEEDED_BY_CODE = {
    r"AVCaptureDeviceInput|ARSession|DataScannerViewController": ("NSCamera", "NSMicrophone"),
    r"requestAccess\(for: *\.video": ("NSCamera",),
    r"AVAudioRecorder|requestRecordPermission|requestAccess\(for: *\.audio": ("NSMicrophone",),
    r"requestWhenInUseAuthorization": ("NSLocationWhenInUse",),
    r"requestAlwaysAuthorization": ("NSLocationAlwaysAndWhenInUse",),
    r"PHPhotoLibrary|UIImageWriteToSavedPhotosAlbum": ("NSPhotoLibrary", "NSPhotoLibraryAdd"),
    r"CNContactStore": ("NSContacts",),
    r"requestFullAccessToEvents": ("NSCalendarsFullAccess",),
    r"requestFullAccessToReminders": ("NSRemindersFullAccess",),
    r"CBCentralManager|CBPeripheralManager": ("NSBluetoothAlways",),
    r"CMPedometer|CMMotionActivityManager": ("NSMotion",),
    r"SFSpeechRecognizer": ("NSSpeechRecognition",),
    r"requestTrackingAuthorization": ("NSUserTracking",),
    r"deviceOwnerAuthenticationWithBiometrics": ("NSFaceID",),
}


def capabilities(call: Call, settings: dict[str, str]) -> InspectReply:
    folder = Path(settings.get("SRCROOT") or call.project.root)
    findings: list[str] = []
    entitlements = _declared(folder, settings, "CODE_SIGN_ENTITLEMENTS", findings)
    info = {
        key.removeprefix(_GENERATED): value
        for key, value in settings.items()
        if key.startswith(_GENERATED) and settings.get("GENERATE_INFOPLIST_FILE") == "YES"
    } | _declared(folder, settings, "INFOPLIST_FILE", findings)
    app = product_path(TargetSettings("", settings))
    if is_built := app.is_absolute() and app.is_dir():
        declared, info = info, read_bundle(app).info
        findings += [
            f"{key} is declared, but is not in the built app."
            for key in declared
            if key.endswith(_USAGE) and key not in info
        ]
        findings += _lost_entitlements(entitlements, settings)
    usage = {key: str(value) for key, value in info.items() if key.endswith(_USAGE)}
    findings += [f"{key} is empty." for key, text in usage.items() if not text.strip()]
    for entitlement, needed in _NEEDED_BY_ENTITLEMENT.items():
        if entitlement in entitlements and _lacks(usage, needed):
            findings.append(f"The entitlement {entitlement} needs {needed[0]}{_USAGE}.")
    findings += _unexplained_uses(call, folder, usage)
    basis = "checked against the built app" if is_built else "as declared: there is no built app"
    return InspectReply(
        summary=f"{counted(len(entitlements), 'entitlement')}, "
        f"{counted(len(usage), 'usage description')} and {counted(len(findings), 'finding')}, "
        f"{basis}.",
        entitlements=to_jsonable_python(entitlements, bytes_mode="base64", fallback=str),
        usage_descriptions=usage,
        background_modes=list(map(str, _items(info, "UIBackgroundModes"))),
        url_schemes=[
            str(scheme)
            for kind in _items(info, "CFBundleURLTypes")
            for scheme in _items(kind, "CFBundleURLSchemes")
        ],
        findings=findings,
    )


def _items(holder: Any, key: str) -> list[Any]:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, list) else []


def _declared(
    folder: Path, settings: dict[str, str], key: str, findings: list[str]
) -> dict[str, Any]:
    name = _VARIABLE.sub(lambda found: settings.get(found[1], found[0]), settings.get(key, ""))
    if name and (folder / name).is_file():
        return read_plist(folder / name)
    if name:
        findings.append(f"{key} names {name}, which was not found, so its keys are unknown.")
    return {}


def _lacks(usage: dict[str, str], needed: tuple[str, ...]) -> bool:
    return not any(f"{key}{_USAGE}" in usage for key in needed)


def _lost_entitlements(declared: dict[str, Any], settings: dict[str, str]) -> list[str]:
    """A simulator app's signature shows none, so read what the build put into it."""
    suffix = "-Simulated" if settings.get("PLATFORM_NAME", "").endswith("simulator") else ""
    name = f"{settings['FULL_PRODUCT_NAME']}{suffix}.xcent"
    file = Path(settings.get("TARGET_TEMP_DIR", ""), name)
    if not file.is_file():
        why = "it may have been built with CODE_SIGNING_ALLOWED=NO"
        return [f"The build left no record of the app's entitlements: {why}."] if declared else []
    built = read_plist(file)
    return [
        f"{key} is declared, but is not in the built app." for key in declared if key not in built
    ]


def _unexplained_uses(call: Call, folder: Path, usage: dict[str, str]) -> list[str]:
    open_questions = {
        re.compile(rf"\b(?:{pattern})\b"): needed
        for pattern, needed in _NEEDED_BY_CODE.items()
        if _lacks(usage, needed)
    }
    findings = {}
    for file in own_files(call, folder, ".swift", ".m", ".mm"):
        code = code_of(file)
        for pattern, needed in open_questions.items():
            if needed[0] not in findings and (found := pattern.search(code)):
                line = code.count("\n", 0, found.start()) + 1
                findings[needed[0]] = (
                    f"{call.project.relative(file)}:{line} uses {found[0].partition('(')[0]}; "
                    f"if that is in the app, it needs {needed[0]}{_USAGE}."
                )
    return list(findings.values())
