"""Reads a built app's Info.plist, and finds the app among a scheme's products."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import DebuggerError
from ..tools.xcode_files import APPLICATION, read_plist
from ..tools.xcodebuild import TargetSettings

_PLATFORMS = {
    "iphonesimulator": "iOS Simulator",
    "iphoneos": "iOS",
    "macosx": "macOS",
    "appletvsimulator": "tvOS Simulator",
    "appletvos": "tvOS",
    "watchsimulator": "watchOS Simulator",
    "watchos": "watchOS",
    "xrsimulator": "visionOS Simulator",
    "xros": "visionOS",
}


@dataclass(frozen=True)
class Bundle:
    path: Path
    bundle_id: str
    platform: str | None
    executable: Path
    info: dict[str, Any]

    @property
    def version(self) -> str | None:
        short, number = (
            self.info.get(f"CFBundle{key}") for key in ("ShortVersionString", "Version")
        )
        return f"{short} ({number})" if short and number else str(short or number or "") or None


def read_bundle(path: Path) -> Bundle:
    if not path.exists():
        raise DebuggerError("not_found", f"There is no app at {path}.", "Check the path, or build.")
    is_for_mac = (path / "Contents/Info.plist").is_file()
    file = path / ("Contents/Info.plist" if is_for_mac else "Info.plist")
    if not file.is_file():
        raise _no_app(path, "it has no Info.plist")
    info = read_plist(file)
    bundle_id = info.get("CFBundleIdentifier")
    if not isinstance(bundle_id, str) or not bundle_id or "$" in bundle_id:
        raise _no_app(path, "its Info.plist gives no final bundle id")
    supported = info.get("CFBundleSupportedPlatforms")
    stated = supported[0] if isinstance(supported, list) and supported else None
    platform = _PLATFORMS.get(str(stated or info.get("DTPlatformName")).lower())
    folder = path / "Contents/MacOS" if is_for_mac else path
    executable = folder / str(info.get("CFBundleExecutable") or path.stem)
    return Bundle(path, bundle_id, "macOS" if is_for_mac else platform, executable, info)


def _no_app(path: Path, why: str) -> DebuggerError:
    return DebuggerError(
        "invalid_input",
        f"{path} is not a built app: {why}.",
        "Name an .app folder that Xcode built.",
    )


def app_settings(
    targets: list[TargetSettings], scheme: str, platform: str, bundle_id: str | None
) -> TargetSettings | None:
    """Pick the scheme's app from among its frameworks, extensions, clips and watch apps."""
    apps = list(
        {t.target: t for t in targets if t.values.get("WRAPPER_EXTENSION") == "app"}.values()
    )
    for key, wanted in (("PRODUCT_BUNDLE_IDENTIFIER", bundle_id), ("PRODUCT_TYPE", APPLICATION)):
        apps = [app for app in apps if wanted and app.values.get(key) == wanted] or apps
    native = [a for a in apps if _PLATFORMS.get(a.values.get("PLATFORM_NAME", "")) == platform]
    apps = native or apps
    apps = [app for app in apps if app.target == scheme] or apps
    if len(apps) > 1:
        raise DebuggerError(
            "ambiguous",
            f"The scheme {scheme} builds {len(apps)} apps.",
            "Set bundle_id in .device-debugger.json to the one you mean, or pass another scheme.",
            candidates=[app.values.get("PRODUCT_BUNDLE_IDENTIFIER", app.target) for app in apps],
        )
    return apps[0] if apps else None


def product_path(app: TargetSettings) -> Path:
    folder = app.values.get("BUILT_PRODUCTS_DIR") or app.values.get("TARGET_BUILD_DIR", "")
    return Path(folder, app.values.get("FULL_PRODUCT_NAME", ""))
