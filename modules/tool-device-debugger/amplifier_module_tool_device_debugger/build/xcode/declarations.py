"""Reads what an app's sources declare: entitlements, usage descriptions and data models."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ...core.call import Call
from ...core.documents import map_text
from ...core.errors import DebuggerError
from ...core.text import counted
from ...tools.xcode.build_settings import expand
from ...tools.xcode.project_files import read_plist, read_text, read_xml
from ...tools.xcode.xcodebuild import TargetSettings
from ..freshness import files_under
from ..models import InspectReply
from ..products import product_path, read_bundle

Entity = dict[str, Any]
_MODEL_CLASS = re.compile(
    r"@Model\b(?>[^{};]{0,1000}?\bclass\s+(\w+)(?:\s*:\s*(\w+))?)[^{]{0,1000}+\{"
)
_PROPERTY = re.compile(
    r"(?P<before>(?:(?:@\w+|static|class|public|private|internal|fileprivate|weak|final)\b"
    r"(?:\((?:[^()]|\([^()]*\))*\))?\s+){0,12})"
    r"\b(?:var|let)\s+(?P<name>\w+)(?:\s*:\s*(?P<type>[^=\n{};]+))?(?P<computed>\s*\{)?"
)
_BRACE = re.compile("[{}]")
_NOT_OWN = re.compile(r"\..*|Pods|Carthage|node_modules|DerivedData|SourcePackages|build|.*Tests")
# An unclosed comment or string matches too. Otherwise the search would take quadratic time.
_COMMENT_OR_STRING = re.compile(
    r'""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL
)
_USAGE = "UsageDescription"
_GENERATED = "INFOPLIST_KEY_"
_VARIABLE = re.compile(r"\$[({](\w+)")
_FROM_SIGNING = {"AppIdentifierPrefix", "TeamIdentifierPrefix", "CFBundleIdentifier"}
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


def capabilities(call: Call, settings: dict[str, str], unread: Sequence[Path] = ()) -> InspectReply:
    """List the entitlements and usage descriptions, and check them against the built app."""
    folder = Path(settings.get("SRCROOT") or call.project.root)
    findings = [
        f"{call.project.relative(file)} could not be read, so the settings in it are unknown."
        for file in dict.fromkeys(unread)
    ]
    entitlements = _declared(folder, settings, "CODE_SIGN_ENTITLEMENTS", findings)
    info = {
        key.removeprefix(_GENERATED): value
        for key, value in settings.items()
        if key.startswith(_GENERATED) and settings.get("GENERATE_INFOPLIST_FILE") == "YES"
    } | _declared(folder, settings, "INFOPLIST_FILE", findings)
    is_partial = bool(findings)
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
    url_schemes = [
        str(scheme)
        for kind in _items(info, "CFBundleURLTypes")
        for scheme in _items(kind, "CFBundleURLSchemes")
    ]
    if unknown := set(_VARIABLE.findall(str([entitlements, usage, url_schemes]))) - _FROM_SIGNING:
        findings.append(f"These variables could not be resolved: {', '.join(sorted(unknown))}.")
    count = counted(len(entitlements), "entitlement")
    if is_partial:
        count = f"At least {count}" if entitlements else "Entitlements unknown or none"
    basis = "checked against the built app" if is_built else "as declared: there is no built app"
    return InspectReply(
        summary=f"{count}, "
        f"{counted(len(usage), 'usage description')} and {counted(len(findings), 'finding')}, "
        f"{basis}.{' Some files could not be read: see findings.' if is_partial else ''}",
        entitlements=to_jsonable_python(entitlements, bytes_mode="base64", fallback=str),
        usage_descriptions=usage,
        background_modes=list(map(str, _items(info, "UIBackgroundModes"))),
        url_schemes=url_schemes,
        findings=findings,
    )


def _items(holder: Any, key: str) -> list[Any]:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, list) else []


def _declared(
    folder: Path, settings: dict[str, str], key: str, findings: list[str]
) -> dict[str, Any]:
    name = expand(settings.get(key, ""), settings).strip('"')
    if name and (folder / name).is_file():
        return dict(map_text(read_plist(folder / name), lambda text, _: expand(text, settings)))
    if name:
        findings.append(f"{key} names {name}, which was not found, so its keys are unknown.")
    return {}


def _lacks(usage: dict[str, str], needed: tuple[str, ...]) -> bool:
    return not any(f"{key}{_USAGE}" in usage for key in needed)


def _lost_entitlements(declared: dict[str, Any], settings: dict[str, str]) -> list[str]:
    """Compare with the build's .xcent file, since a simulator app's signature lists none."""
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
    undescribed = {
        re.compile(rf"\b(?:{pattern})\b"): needed
        for pattern, needed in _NEEDED_BY_CODE.items()
        if _lacks(usage, needed)
    }
    findings = {}
    for file in _own_files(call, folder, ".swift", ".m", ".mm"):
        code = code_of(file)
        for pattern, needed in undescribed.items():
            if needed[0] not in findings and (found := pattern.search(code)):
                line = code.count("\n", 0, found.start()) + 1
                findings[needed[0]] = (
                    f"{call.project.relative(file)}:{line} uses {found[0].partition('(')[0]}; "
                    f"if that is in the app, it needs {needed[0]}{_USAGE}."
                )
    return list(findings.values())


def entities_under(call: Call, folder: Path) -> list[Entity]:
    """List the Core Data entities, and the SwiftData @Model classes found in the source text."""
    found: list[Entity] = []
    classes: list[Entity] = []
    for file in _own_files(call, folder, ".xcdatamodel/contents", ".swift"):
        if file.suffix == ".swift":
            place = {"file": call.project.relative(file)}
            classes += (entity | place for entity in swift_data_entities(code_of(file)))
        elif _is_current(file.parent):
            place = {"file": call.project.relative(file.parent)}
            found += (entity | place for entity in core_data_entities(file))
    names = {entity["name"] for entity in classes}
    return found + [_with_relationships(entity, names) for entity in classes]


def _is_current(version: Path) -> bool:
    marker = version.parent / ".xccurrentversion"
    return not marker.is_file() or read_plist(marker).get("_XCCurrentVersionName") == version.name


def core_data_entities(contents: Path) -> Iterator[Entity]:
    for entity in read_xml(contents).findall("entity"):
        yield {
            "name": entity.get("name", ""),
            "kind": "Core Data",
            "parent": entity.get("parentEntity"),
            "attributes": {
                each.get("name", ""): each.get("attributeType", "Undefined")
                + ("?" if each.get("optional") == "YES" else "")
                for each in entity.findall("attribute")
            },
            "relationships": {
                each.get("name", ""): {
                    "destination": each.get("destinationEntity"),
                    "to_many": each.get("toMany") == "YES",
                }
                for each in entity.findall("relationship")
            },
        }


def swift_data_entities(code: str) -> Iterator[Entity]:
    for found in _MODEL_CLASS.finditer(code):
        yield {
            "name": found[1],
            "kind": "SwiftData",
            "parent": found[2],
            "attributes": {
                each["name"]: (each["type"] or "inferred").strip()
                for each in _PROPERTY.finditer(_own_level(code, found.end()))
                if not each["computed"] and not re.search("@Transient|static|class", each["before"])
            },
        }


def _own_level(code: str, start: int) -> str:
    """Return the class body that starts here, without the contents of nested braces."""
    depth, parts = 0, []
    for brace in _BRACE.finditer(code, start):
        if depth == 0:
            parts.append(code[start : brace.end()])
        depth += 1 if brace[0] == "{" else -1
        start = brace.end()
        if depth < 0:
            break
    return "".join(parts)


def _with_relationships(entity: Entity, models: set[str]) -> Entity:
    attributes: dict[str, str] = entity["attributes"]
    links = {
        name: {"destination": kind.strip("[]?! "), "to_many": kind.startswith("[")}
        for name, kind in attributes.items()
        if kind.strip("[]?! ") in models
    }
    return entity | {
        "parent": entity["parent"] if entity["parent"] in models else None,  # else a protocol
        "attributes": {name: kind for name, kind in attributes.items() if name not in links},
        "relationships": links,
    }


def _own_files(call: Call, folder: Path, *endings: str) -> Iterator[Path]:
    """List the project's files, without its dependencies and its tests."""
    for file in sorted(files_under(folder, lambda name: bool(_NOT_OWN.fullmatch(name)))):
        if file.endswith(endings):
            call.scope.check("reading the project's files")
            yield Path(file)


def code_of(file: Path) -> str:
    """Read Swift or Objective-C without its comments and strings. Line numbers stay the same."""
    with contextlib.suppress(DebuggerError):  # a dangling link, or too large to be source
        return _COMMENT_OR_STRING.sub(lambda found: "\n" * found[0].count("\n"), read_text(file))
    return ""
