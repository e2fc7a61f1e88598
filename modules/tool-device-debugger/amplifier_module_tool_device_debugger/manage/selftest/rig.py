"""What the checks work with: one simulator, a scratch folder, and the probe app."""

import platform
import plistlib
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import Argv, run_program
from ...core.text import one_line
from ...targets.simulator.listing import data_folder
from ...targets.target import Target
from ...tools.simctl.runner import Simctl
from .transcript import Transcript

T = TypeVar("T")
_REPLY_BYTES = 32_000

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


@dataclass(frozen=True)
class Options:
    output: Path
    groups: tuple[str, ...] = ()
    project: Path | None = None
    scheme: str | None = None
    device_type: str | None = None
    runtime: str | None = None
    wait_s: float = 30


@dataclass
class Rig:
    call: Call
    options: Options
    folder: Path
    transcript: Transcript
    simulator: Target
    # What one check leaves for those that need it.
    seen: dict[str, Any] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def udid(self) -> str:
        return self.simulator.id

    @property
    def disk(self) -> Path:
        return data_folder(self.simulator)

    @property
    def simctl(self) -> Simctl:
        return Simctl.of(self.call)

    def reply(self, operation: str, **parameters: Any) -> dict[str, Any]:
        """Run an operation and return its reply. The target defaults to our simulator."""
        aim = {} if "capture" in parameters else {"target": self.udid}
        raw = {"operation": operation, "max_bytes": _REPLY_BYTES, **aim, **parameters}
        raw = {key: value for key, value in raw.items() if value is not None}
        reply = self.call.invoke(raw)
        self.transcript.operation(raw, reply)
        self.call.scope.check_cancelled()
        return reply

    def ok(self, operation: str, **parameters: Any) -> dict[str, Any]:
        reply = self.reply(operation, **parameters)
        if error := reply.get("error"):
            raise DebuggerError(error["code"], error["message"], error["hint"])
        return reply

    def eventually(self, look: Callable[[], T], interval_s: float = 0.1) -> T:
        """Poll `look` and return its first true value, or its last value on timeout."""
        for _ in self.call.scope.within(self.options.wait_s).polls(interval_s):
            if found := look():
                break
        return found


def app_in(folder: Path) -> Path:
    return folder / f"{NAME}.app"


def build(call: Call, folder: Path) -> None:
    # Linked outside the bundle, since -g puts the dSYM beside the program.
    """Build Probe.swift into a simulator app, with no Xcode project."""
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
