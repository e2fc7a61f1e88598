"""Building Probe.swift into a simulator app, with no Xcode project."""

import platform
import plistlib
import shutil
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.programs import Argv, run_program
from ..core.text import one_line

NAME = "SelftestProbe"
BUNDLE_ID = "dev.device-debugger.selftest"
SOURCE = "Probe.swift"
TOKEN_VARIABLE = "SELFTEST_TOKEN"
_OLDEST_IOS = "15.0"
_COMPILE_S = 900.0  # the first use of an SDK builds its module cache

_INFO = {
    "CFBundleIdentifier": BUNDLE_ID,
    "CFBundleExecutable": NAME,
    "CFBundleName": NAME,
    "CFBundlePackageType": "APPL",
    "CFBundleShortVersionString": "1.0",
    "CFBundleVersion": "1",
    "CFBundleSupportedPlatforms": ["iPhoneSimulator"],
    "DTPlatformName": "iphonesimulator",
    "MinimumOSVersion": _OLDEST_IOS,
    "NSLocationWhenInUseUsageDescription": "To check the simulated location.",
    "UIDeviceFamily": [1, 2],
    "UILaunchScreen": {},  # without one, the app is letterboxed
    "UIApplicationSceneManifest": {"UIApplicationSupportsMultipleScenes": False},
}


def app_in(folder: Path) -> Path:
    return folder / f"{NAME}.app"


def symbols_in(folder: Path) -> Path:
    return folder / f"{NAME}.dSYM"


def build(call: Call, folder: Path) -> None:
    # Linked outside the bundle, since -g puts the dSYM beside the program.
    source, program, app = folder / SOURCE, folder / NAME, app_in(folder)
    shutil.copyfile(Path(__file__).with_name(SOURCE), source)
    arch = "x86_64" if platform.machine() == "x86_64" else "arm64"
    # Swift 6 would refuse its global state.
    options = ["-parse-as-library", "-swift-version", "5", "-g"]
    options += ["-target", f"{arch}-apple-ios{_OLDEST_IOS}-simulator"]
    swiftc = ["xcrun", "--sdk", "iphonesimulator", "swiftc"]
    _run(call, "swiftc", [*swiftc, *options, source, "-o", program])
    app.mkdir()
    shutil.copy(program, app)
    (app / "Info.plist").write_bytes(plistlib.dumps(_INFO))
    _run(call, "codesign", ["codesign", "--force", "--sign", "-", app])


def _run(call: Call, name: str, argv: Argv) -> None:
    done = run_program(call.scope, argv, timeout_s=_COMPILE_S, env=call.tool_env)
    if done.exit_code:
        errors = [line for line in done.stderr.splitlines() if "error:" in line]
        said = one_line(errors[0] if errors else done.output_tail, 300)
        raise DebuggerError("tool_failed", f"{name} failed: {said}", "Please report it.")
