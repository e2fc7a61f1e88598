"""xcodebuild. It really compiles: a target's .swift files hold Python, and become its executable.

State that a test can set, in `standins.state("xcodebuild")`: `version`; `sdk`; `license` and
`first_launch` (false while outstanding); `faults` (see `XcodeProject.fault`); `gate` (a path that
a build waits for once it has read its sources); `keychain_locked`; `script_phase` (a shell
line that each build runs); `imitation` (for sources that are real Swift: the Python that the app
runs instead, which finds their texts in SOURCES).
"""

import json
import sys
import time

from support import standins

from . import building, testing
from .command import parse
from .model import Failure, destination_rows, schemes_of, targets_of

_LICENSE = (
    "You have not agreed to the Xcode license agreements. Please run 'sudo xcodebuild -license' "
    "from within a Terminal window to review and agree to the Xcode and Apple SDKs license."
)


def main(argv):
    with standins.state("xcodebuild") as saved:
        state = dict(saved)
    for fault in state.get("faults", []):
        if set(fault["words"]) <= set(argv):
            print(fault["stdout"], end="", flush=True)
            print(fault["stderr"], end="", file=sys.stderr, flush=True)
            time.sleep(300 if fault["hang"] else 0)
            return fault["exit_code"]
    if argv == ["-version"]:
        print(f"Xcode {state.get('version', '26.5')}\nBuild version 17F42")
        return 0
    if not state.get("license", True):
        print(_LICENSE, file=sys.stderr)
        return 69
    if argv == ["-checkFirstLaunchStatus"]:
        return 0 if state.get("first_launch", True) else 69
    if argv == ["-showsdks", "-json"]:
        sdk = state.get("sdk", "26.5")
        print(json.dumps([{"canonicalName": n + sdk} for n in ("iphoneos", "iphonesimulator")]))
        return 0
    if "WebDriverAgentRunner" in argv:
        from support.standins.wda.process import build_and_serve

        return build_and_serve(argv)
    try:
        return _with_project(parse(argv), state)
    except Failure as failure:
        print(f"xcodebuild: error: {failure.text}", file=sys.stderr)
        return failure.exit_code


def _with_project(command, state):
    container = command.container
    if not container.exists():
        raise Failure(66, f"'{container}' does not exist.")
    schemes = schemes_of(container)
    if command.action == "-list":
        listed = {"name": container.stem, "schemes": list(schemes)}
        if container.suffix == ".xcodeproj":
            listed |= {
                "targets": list(targets_of(container)),
                "configurations": ["Debug", "Release"],
            }
        print("Resolve Package Graph\n")
        print(json.dumps({"project" if "targets" in listed else "workspace": listed}, indent=2))
        return 0
    scheme = command.values["-scheme"]
    if scheme not in schemes:
        raise Failure(
            65, f'The project named "{container.stem}" does not contain a scheme named "{scheme}".'
        )
    if command.action == "-showdestinations":
        print(f'\n\tAvailable destinations for the "{scheme}" scheme:\n{destination_rows()}')
        return 0
    build = building.Build(command, schemes[scheme], state)
    if command.action == "-showBuildSettings":
        print(json.dumps(build.settings()))
        return 0
    print(f"Command line invocation:\n    xcodebuild {command.action}\n")
    with build.database():
        if command.action == "test":
            return testing.run(build)
        has_succeeded = build.clean() if command.action == "clean" else build.compile()
    print(f"** {command.action.upper()} {'SUCCEEDED' if has_succeeded else 'FAILED'} **\n")
    return 0 if has_succeeded else 65
