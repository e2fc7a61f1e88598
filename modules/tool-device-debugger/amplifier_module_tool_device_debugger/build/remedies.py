"""The next step for each cause of failure."""

import os
import re

from ..tools.build_report import Report

_USUAL = {
    "compile": "Fix the first error; later ones often follow from it.",
    "link": "Add the library or source file that defines the symbols to the target, and check "
    "that it is built for this platform and architecture.",
    "script": "Fix what the script phase reports. It runs without your shell's PATH.",
    "signing": "Set signing_team to your team id, with that account signed in to Xcode. "
    "Simulator builds need no identity.",
    "destination": "Choose a target that the scheme supports (inspect what=destinations), or "
    "install the missing platform with xcodebuild -downloadPlatform iOS.",
    "package-resolution": "Check the package's version rule, Package.resolved, the network and "
    "access to its repository.",
    "macro-trust": "Have the user approve it once in Xcode. If they trust the package, pass "
    "build_args -skipMacroValidation (for a plugin, -skipPackagePluginValidation).",
    "pods": "Run pod install beside the Podfile, with --repo-update if a version is not found, "
    "and build the workspace, not the project.",
    "scheme": "inspect what=schemes lists the schemes, and what=scheme their tests and plans.",
    "locked": "Another build, perhaps Xcode's, is using this DerivedData. Let it finish, or "
    "leave derived_data unset.",
    "test": "Fix the failed tests; only_testing runs one again as Bundle/Suite/test.",
    "test-runner": "The tests' host app did not start. Look at crashes, then shut the simulator "
    "down and try again.",
    "no-tests": "Check the filters against inspect what=tests. They start with the test bundle, "
    "and a Swift Testing function ends with ().",
}
_SPECIFIC = {
    r"errSecInternalComponent|User interaction is not allowed": "codesign cannot reach the signing "
    "key: the login keychain is locked, as it is over SSH. The user must run security "
    "unlock-keychain in the session that builds, or build from the Mac's own desktop.",
    r"conflicting provisioning settings": "Automatic signing cannot be combined with one named "
    "identity or profile. Remove that setting, or leave signing_team unset.",
    r"cannot be registered to your development team": "Another team owns that bundle id. Give the "
    "app one of your own.",
    r"No signing certificate": "Have the user add an Apple account in Xcode's settings (a free one "
    "will do), and create an Apple Development certificate under Manage Certificates.",
    r"No Accounts?\b": "Have the user sign in to that team under Xcode > Settings > Accounts.",
    r"No profiles for|doesn't include the currently selected device|has expired": "Set "
    "signing_team, which lets Xcode register the device and renew the profile (a free one lasts "
    "7 days). The account must be signed in to Xcode.",
    r"requires Xcode": "Only the Command Line Tools are selected. Set DEVELOPER_DIR to Xcode.app.",
    r"agreed to the Xcode.* license": "Have the user run sudo xcodebuild -license accept.",
    r"Sandbox: .* deny": "Declare the script's input and output files, or pass build_args "
    "ENABLE_USER_SCRIPT_SANDBOXING=NO.",
}
_OVER_SSH = " Over SSH the keychain must also be unlocked, with security unlock-keychain."


def remedy_for(report: Report, is_live: bool) -> str:
    if report.cause not in ("compile", "test"):
        evidence = "\n".join([*(error.message for error in report.errors), report.output or ""])
        for pattern, remedy in _SPECIFIC.items():
            if re.search(pattern, evidence):
                return remedy
    if report.cause == "link" and report.duplicate_symbols:
        return "Keep one definition of each symbol: a file or a library is linked in twice."
    remedy = _USUAL.get(report.cause or "", "The output and the full log show what went wrong.")
    is_remote = is_live and report.cause == "signing" and "SSH_CONNECTION" in os.environ
    return remedy + _OVER_SSH if is_remote else remedy
