"""Reads a built .app, checks that it suits a target, and makes the `App` to install or launch.

Jobs import this module, so it must not import pydantic, which `App` and `BuildReply` bring in.
"""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import DebuggerError
from ..core.text import one_line
from ..targets.target import Target
from ..tools.xcode.project_files import APPLICATION, read_plist
from ..tools.xcode.xcodebuild import TargetSettings
from .freshness import product_stamp

if TYPE_CHECKING:
    from ..targets.abilities.apps import App
    from .models import BuildReply

_SYSTEMS = ("watchOS", "tvOS", "visionOS")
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
class BuiltApp:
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


def read_bundle(path: Path) -> BuiltApp:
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
    return BuiltApp(path, bundle_id, "macOS" if is_for_mac else platform, executable, info)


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


def platform_of(target: Target) -> str:
    if target.traits.is_this_machine:
        return "macOS"
    system = next((name for name in _SYSTEMS if target.os.startswith(name)), "iOS")
    return f"{system} Simulator" if target.traits.is_simulated else system


def facts_of_build(reply: "BuildReply") -> dict[str, Any]:
    """Return what a launch says of its build. A failure is raised, with its reply as evidence."""
    if failure := reply.error:
        evidence = reply.model_dump(exclude={"summary", "error", "warnings", "left_out"})
        raise DebuggerError(failure.code, failure.message, failure.hint, **evidence)
    build = {key: reply.build[key] for key in reply.build if key not in ("bundle_id", "platform")}
    build |= {"warnings": reply.counts["warnings"]} if reply.counts.get("warnings") else {}
    return build | ({"notes": reply.notes} if reply.notes else {})


def app_from_build(reply: "BuildReply", target: Target) -> "App":
    build = facts_of_build(reply)
    if not reply.app_path:
        raise DebuggerError(
            "not_found",
            f"The scheme {reply.build['scheme']} builds no app.",
            "Pass scheme as one that does; inspect what=schemes lists them.",
        )
    return _app(_runnable(Path(reply.app_path), target), build)


def app_at(path: Path, target: Target) -> "App":
    """Return an app that was built elsewhere. Its build id changes when any of its files does."""
    bundle = _runnable(path, target)
    built_at = time.localtime(bundle.executable.stat().st_mtime)
    build = {
        "id": product_stamp(bundle.path)[:8],
        "version": bundle.version,
        "built_at": time.strftime("%Y-%m-%dT%H:%M:%S%z", built_at),
    }
    return _app(bundle, build)


def _runnable(path: Path, target: Target) -> BuiltApp:
    bundle, wanted = read_bundle(path), platform_of(target)
    # A Vision Pro also runs the iPhone's apps.
    if bundle.platform not in (None, wanted, wanted.replace("visionOS", "iOS")):
        kind = " device" if bundle.platform == "iOS" else ""
        raise DebuggerError(
            "mismatch",
            f"{bundle.path.name} is built for {bundle.platform}{kind}, "
            f"and {target.label} needs a build for {wanted}.",
            "Let launch build it for this target, or pass an app that was built for it.",
        )
    if not bundle.executable.is_file():
        raise DebuggerError(
            "invalid_input",
            f"{bundle.path} has no executable {bundle.executable.name}: its build did not finish.",
            "Build it again.",
        )
    return bundle


def _app(bundle: BuiltApp, build: dict[str, Any]) -> "App":
    from ..targets.abilities.apps import App

    name = one_line(bundle.path.stem, 60)
    if bundle.platform == "macOS":  # it is run by its path, and not installed under its id
        build = {"bundle_id": bundle.bundle_id, "platform": bundle.platform, **build}
        return App(name, bundle.bundle_id, str(bundle.executable), build=build)
    return App(name, bundle.bundle_id, str(bundle.path), bundle.bundle_id, build)
