"""Compiling, signing and cleaning."""

import contextlib
import fcntl
import os
import plistlib
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from support import counters, standins

from .model import Failure, destination_rows, package_of, simulators, targets_of

_SDK_NAMES = {"iphonesimulator": "iPhoneSimulator", "iphoneos": "iPhoneOS", "macosx": "MacOSX"}


class Build:
    def __init__(self, command, target, state):
        self.command, self.target, self.state = command, target, state
        is_package = package_of(command.container)
        self.folder = command.container / "Sources" if is_package else command.container.parent
        self.is_app = targets_of(command.container)[target] == "application"
        values = command.values
        destination = values["-destination"]
        udid = destination.partition("id=")[2]
        if "Simulator" in destination and udid and udid not in simulators():
            raise Failure(
                70,
                "Unable to find a destination matching the provided destination specifier:\n"
                f"\t\t{{ platform:iOS Simulator, id:{udid} }}\n\n"
                f'\tAvailable destinations for the "{target}" scheme:\n{destination_rows()}',
            )
        usual = "macosx" if destination == "platform=macOS" else "iphoneos"
        self.sdk = values.get("-sdk", "iphonesimulator" if "Simulator" in destination else usual)
        # Like the real one, it passes over a configuration that does not exist.
        self.configuration = "Release" if values.get("-configuration") == "Release" else "Debug"
        self.derived = Path(values["-derivedDataPath"])
        name = f"{self.configuration}-{self.sdk}".removesuffix("-macosx")
        self.products = self.derived / "Build/Products" / name
        self.temp = (
            self.derived / f"Build/Intermediates.noindex/{self.products.name}/{target}.build"
        )
        self.product = self.products / f"{target}.{'app' if self.is_app else 'framework'}"
        self.bundle_id = command.settings.get(
            "PRODUCT_BUNDLE_IDENTIFIER", f"com.example.{target.lower()}"
        )
        self.entitlements = self.folder / target / f"{target}.entitlements"

    def settings(self):
        own = {
            "BUILT_PRODUCTS_DIR": str(self.products),
            "CONFIGURATION": self.configuration,
            "FULL_PRODUCT_NAME": self.product.name,
            "INFOPLIST_FILE": f"{self.target}/Info.plist",
            "PLATFORM_NAME": self.sdk,
            "PRODUCT_BUNDLE_IDENTIFIER": self.bundle_id,
            "SRCROOT": str(self.folder),
            "TARGET_TEMP_DIR": str(self.temp),
            "WRAPPER_EXTENSION": self.product.suffix[1:],
        }
        if self.entitlements.exists():
            own["CODE_SIGN_ENTITLEMENTS"] = str(self.entitlements.relative_to(self.folder))
        first = own | {"FULL_PRODUCT_NAME": "Support.framework", "WRAPPER_EXTENSION": "framework"}
        return [
            {"action": "build", "target": name, "buildSettings": values | self.command.settings}
            for name, values in (("Support", first), (self.target, own))
        ]

    @contextlib.contextmanager
    def database(self):
        self.derived.mkdir(parents=True, exist_ok=True)
        with (self.derived / "build.db").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Failure(65, "unable to attach DB: database is locked") from None
            yield

    def clean(self):
        shutil.rmtree(self.products, ignore_errors=True)
        return True

    def compile(self):
        if not (self._are_pods_in_sync() and self._has_team() and self._run_script_phase()):
            return False
        sources = {f: f.read_text() for f in sorted((self.folder / self.target).rglob("*.swift"))}
        self._step("SwiftCompile normal arm64")
        with standins.state("xcodebuild") as saved:
            saved["pid"] = os.getpid()
        while self.state.get("gate") and not Path(self.state["gate"]).exists():
            time.sleep(0.02)
        if imitation := self.state.get("imitation"):
            texts = {file.name: text for file, text in sources.items()}
            sources = {self.folder / self.target: f"SOURCES = {texts!r}\n{imitation}"}
        if not all([_check(file, text) for file, text in sources.items()]):  # noqa: C419 (all print)
            return False
        self._link("\n".join(sources.values()))
        asked = map(self.command.settings.get, ("ENABLE_CODE_COVERAGE", "CLANG_COVERAGE_MAPPING"))
        if set(asked) == {"YES"} and (clang := self.state.get("clang")):
            files = sorted((self.folder / self.target).glob("*.swift"))
            counters.compile_outline(clang, files, self.product / f"{self.target}.debug.dylib")
        if self.sdk == "iphoneos" and self.state.get("keychain_locked"):
            self._step(f"CodeSign {self.product}")
            print(f"{self.product}: errSecInternalComponent")
            print("Command CodeSign failed with a nonzero exit code")
            return False
        return True

    def _step(self, title):
        print(f"{title} (in target '{self.target}' from project '{self.command.container.stem}')")
        print("    cd " + str(self.folder).replace(" ", "\\ ") + "\n", flush=True)

    def _are_pods_in_sync(self):
        lock, manifest = self.folder / "Podfile.lock", self.folder / "Pods/Manifest.lock"
        if not lock.exists() or (manifest.exists() and manifest.read_text() == lock.read_text()):
            return True
        self._step(r"PhaseScriptExecution [CP]\ Check\ Pods\ Manifest.lock /tmp/Script.sh")
        print("error: The sandbox is not in sync with the Podfile.lock. Run 'pod install'.")
        return False

    def _run_script_phase(self):
        if not (script := self.state.get("script_phase")):
            return True
        self._step(r"PhaseScriptExecution Run\ Script /tmp/Script.sh")
        (self.derived / "Build/Products").mkdir(parents=True, exist_ok=True)
        env = os.environ | {"BUILD_DIR": str(self.derived / "Build/Products")}
        if failed := subprocess.run(["/bin/sh", "-c", script], env=env).returncode:
            print("Command PhaseScriptExecution failed with a nonzero exit code")
        return not failed

    def _has_team(self):
        if self.sdk != "iphoneos" or "DEVELOPMENT_TEAM" in self.command.settings:
            return True
        project = self.command.container.with_suffix(".xcodeproj")
        if re.search(r"DEVELOPMENT_TEAM = \w", (project / "project.pbxproj").read_text()):
            return True
        print(f'{project}: error: Signing for "{self.target}" requires a development team.')
        return False

    def _link(self, code):
        is_for_mac = self.sdk == "macosx"
        contents = self.product / "Contents" if is_for_mac else self.product
        executable = (contents / "MacOS" if is_for_mac else contents) / self.target
        for folder in (executable.parent, self.temp):
            folder.mkdir(parents=True, exist_ok=True)
        runtime = str(Path(standins.__file__).parents[1])
        executable.unlink(missing_ok=True)
        executable.write_text(
            f"#!{sys.executable}\nimport sys; sys.path.insert(0, {runtime!r})\n"
            f"from app_runtime import *\nCONFIGURATION = {self.configuration!r}\n{code}\n"
        )
        executable.chmod(0o755)
        stated = self.folder / self.target / "Info.plist"
        info = plistlib.loads(stated.read_bytes()) if stated.exists() else {}
        info |= {
            "CFBundleIdentifier": self.bundle_id,
            "CFBundleExecutable": self.target,
            "CFBundleName": self.target,
            "CFBundleShortVersionString": self.command.settings.get("MARKETING_VERSION", "1.0"),
            "CFBundleVersion": "1",
            "CFBundleSupportedPlatforms": [_SDK_NAMES[self.sdk]],
            "DTPlatformName": self.sdk,
        }
        (contents / "Info.plist").write_bytes(plistlib.dumps(info, fmt=plistlib.FMT_BINARY))
        if self.entitlements.exists() and self.command.settings.get("CODE_SIGNING_ALLOWED") != "NO":
            suffix = "-Simulated" if self.sdk == "iphonesimulator" else ""
            shutil.copy(self.entitlements, self.temp / f"{self.product.name}{suffix}.xcent")


def _check(file, text):
    """Print what the compiler would: #warning and #error are Swift's, and comments to Python."""
    lines = text.split("\n")
    problems = [
        (number, 1, found[1], found[2])
        for number, line in enumerate(lines, 1)
        if (found := re.match(r'#(warning|error)\("(.*)"\)', line))
    ]
    try:
        compile(text, file, "exec")
    except SyntaxError as error:
        problems.append((error.lineno, error.offset, "error", error.msg))
    for number, column, level, message in problems * 2:  # once more for the module
        print(f"{file}:{number}:{column}: {level}: {message}\n{lines[number - 1]}\n{'^':>{column}}")
    return all(level != "error" for _, _, level, _ in problems)
