"""The documented command lines, and no others."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from support import standins

_VALUED = {
    "-project",
    "-workspace",
    "-scheme",
    "-configuration",
    "-destination",
    "-derivedDataPath",
    "-clonedSourcePackagesDirPath",
    "-resultBundlePath",
    "-xcconfig",
    "-sdk",
}
_VALUED_FOR_TESTS = {
    "-testPlan": "(?s).+",
    "-collect-test-diagnostics": "never|on-failure",
    "-parallel-testing-enabled": "YES|NO",
    "-test-enumeration-style": "flat|hierarchical",
    "-test-enumeration-format": "json|text",
}
_SWITCHES = {
    "-json",
    "-quiet",
    "-enumerate-tests",
    "-skipMacroValidation",
    "-allowProvisioningUpdates",
    "-allowProvisioningDeviceRegistration",
}
_QUESTIONS = {"-list", "-showdestinations", "-showBuildSettings"}
_DESTINATION = (
    r"generic/platform=iOS( Simulator)?|platform=iOS( Simulator)?,id=[\w-]+|platform=macOS"
)


@dataclass
class Command:
    action: str = ""
    values: dict = field(default_factory=dict)
    switches: set = field(default_factory=set)
    settings: dict = field(default_factory=dict)
    filters: dict = field(default_factory=lambda: {"only": [], "skip": []})

    @property
    def container(self):
        return Path(self.values.get("-workspace") or self.values["-project"])


def parse(argv):
    command, words = Command(), iter(argv)
    for word in words:
        if (word in _VALUED or word in _VALUED_FOR_TESTS) and word not in command.values:
            command.values[word] = next(words, "")
        elif word in _SWITCHES:
            command.switches.add(word)
        elif word in (*_QUESTIONS, "build", "clean", "test") and not command.action:
            command.action = word
        elif found := re.fullmatch(r"-(only|skip)-testing:(.+)", word, re.DOTALL):
            command.filters[found[1]].append(found[2])
        elif found := re.fullmatch(r"([A-Z_]+)=(.*)", word, re.DOTALL):
            command.settings[found[1]] = found[2]
        else:
            standins.reject(["xcodebuild", *argv], f"undocumented {word}")
    if problem := _problem(command):
        standins.reject(["xcodebuild", *argv], problem)
    return command


def _problem(command):
    values, action = command.values, command.action
    if not action or ("-project" in values) == ("-workspace" in values):
        return "needs an action and one container"
    is_package = "-workspace" in values and (command.container / "Package.swift").is_file()
    if not is_package and command.container.suffix != (
        ".xcodeproj" if "-project" in values else ".xcworkspace"
    ):
        return "the wrong flag for this container"
    if ("-json" in command.switches) != (action in ("-list", "-showBuildSettings")):
        return "-json does not go with this"
    if action == "-list":
        others = values.keys() - {"-clonedSourcePackagesDirPath"}
        return "-list takes only the container" if len(others) > 1 else None
    if "-scheme" not in values:
        return "no scheme"
    if action != "-showdestinations" and not re.fullmatch(
        _DESTINATION, values.get("-destination", "")
    ):
        return "a malformed destination"
    for flag, allowed in _VALUED_FOR_TESTS.items():
        if flag in values and (action != "test" or not re.fullmatch(allowed, values[flag])):
            return f"a misused {flag}"
    return None
