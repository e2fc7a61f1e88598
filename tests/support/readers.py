"""Each parser with its specimens. `read(agent, file)` goes through an operation where one reads
such a file, and otherwise calls the parser. Settings and flows are read and never acted on.
"""

from collections.abc import Callable
from dataclasses import dataclass

from amplifier_module_tool_device_debugger.build import bundles, data_model
from amplifier_module_tool_device_debugger.core.contract import reply_size
from amplifier_module_tool_device_debugger.core.settings.layers import load_settings
from amplifier_module_tool_device_debugger.flows.document import Document
from amplifier_module_tool_device_debugger.flows.flow import read_flow
from amplifier_module_tool_device_debugger.operations.registry import operations
from amplifier_module_tool_device_debugger.tools import (
    cocoapods,
    device_syslog,
    provisioning,
    unified_log,
    usb,
    xcode_files,
    xcodebuild,
)
from amplifier_module_tool_device_debugger.tools.devicectl import apps as phone_apps
from amplifier_module_tool_device_debugger.tools.devicectl import console, devices, envelope
from amplifier_module_tool_device_debugger.tools.simctl import apps, inventory, processes
from support import specimens as s
from support.xcode_project import _PROJECT, _SCHEME


@dataclass(frozen=True)
class Reader:
    file: str
    read: Callable
    specimens: list

    def __call__(self, agent, data):
        file = agent.project / self.file
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return self.read(agent, file)

    @property
    def sound(self):
        return [text.encode() if isinstance(text, str) else text for text in self.specimens]


def through(*calls):
    def read(agent, file):
        replies = [agent(name, path=str(file), max_bytes=1500, **more) for name, more in calls]
        assert all(reply_size(reply) <= 1500 for reply in replies), replies
        return replies

    return read


def of_text(parse):
    return lambda _, file: parse(file.read_bytes().decode("utf-8", "replace"))


def _simulators(text):
    listed = inventory.parse_inventory(text)
    return listed, [simulator.os for simulator in listed.simulators]


def _xcodebuild(text):
    x = xcodebuild
    parsers = (x.parse_listing, x.parse_settings, x.parse_sdks, x.parse_tests)
    return list(filter(None, (x.answer_in(text, parse) for parse in parsers)))


def _devicectl(_, file):
    if not (found := envelope.read_envelope(file.read_bytes())):
        return None
    process = phone_apps.read_process(found.result.get("process"))
    listed = devices.read_devices(found.result)
    return found, found.fault("Phone"), listed, process, console.termination_in(found)


def _console(_, file):
    text = console.ConsoleText("com.example.weather")
    return [text.feed(file.read_bytes()), text.termination]


def _unified_log(_, file):
    records = list(map(unified_log.LogParser().parse, file.read_bytes().splitlines()))
    return [(r, r.text, r.kind) for r in records if isinstance(r, unified_log.Record)]


def _usb(_, file):
    buses = usb.read_buses(file.read_bytes())
    return [(device, device.udid) for bus in buses for device in usb.devices_on(bus)]


def _lock_file(_, file):
    lock = cocoapods.read_lockfile(file)
    return lock, lock.local_paths


def _podspec(_, file):
    globs = cocoapods.source_globs(file)
    return globs and cocoapods.glob_pattern(globs).fullmatch("Sources/Deep/Down/Rain.m")


def _flow(_, file):
    return len(read_flow(Document(file, file.name), operations(), {}).steps)


_explain = through(("explain", {}))
_localization = through(("audit", {"what": "localization"}))
_tree = through(
    ("ui_dump", {"detail": "full"}),
    ("find", {"selector": "Pay"}),
    ("audit", {"what": "accessibility"}),
    ("audit", {"what": "layout"}),
)
_TARGET = "T = {isa = PBXNativeTarget; name = Weather; buildConfigurationList = LIST; };"

READERS = {
    "build log": Reader("build.log", _explain, [s.BUILD_LOG, s.TEST_LOG]),
    "xcresult": Reader("r.json", _explain, [s.RESULT_TESTS, s.RESULT_SUMMARY, s.RESULT_BUILD]),
    "crash report": Reader("a.ips", through(("crashes", {})), [s.IPS, s.JETSAM, s.CRASH_TEXT]),
    "sample": Reader("sample.txt", _explain, [s.SAMPLE, s.SPINDUMP]),
    "tree": Reader("tree.txt", _tree, [s.NESTED_TREE, s.FLAT_TREE, s.WDA_JSON, s.WDA_XML]),
    "strings": Reader("a/en.lproj/A.strings", _localization, [s.STRINGS]),
    "stringsdict": Reader("b/en.lproj/A.stringsdict", _localization, [s.STRINGSDICT]),
    "string catalog": Reader("c/A.xcstrings", _localization, [s.CATALOG]),
    "Info.plist": Reader(
        "Weather.app/Info.plist",
        lambda _, file: (apps.read_bundle(file.parent), bundles.read_bundle(file.parent)),
        [s.XML_PLIST, s.BINARY_PLIST],
    ),
    "profile": Reader("p", lambda _, f: provisioning.read_profile(f.read_bytes()), [s.PROFILE]),
    "usb": Reader("usb.plist", _usb, [s.USB]),
    "lock file": Reader("Podfile.lock", _lock_file, [s.LOCK_FILE]),
    "podspec": Reader("Rain.podspec", _podspec, [s.PODSPEC]),
    "workspace": Reader(
        "W.xcworkspace/contents.xcworkspacedata",
        lambda _, file: xcode_files.workspace_members(file.parent),
        [s.WORKSPACE],
    ),
    "project": Reader(
        "W.xcodeproj/project.pbxproj",
        lambda _, file: xcode_files.read_project(file.parent),
        [_PROJECT.format(ids="T, ", objects=_TARGET)],
    ),
    "scheme": Reader(
        "W.xcscheme",
        lambda _, file: xcode_files.read_scheme(file),
        [_SCHEME.format(product="", target="Weather")],
    ),
    "data model": Reader(
        "contents", lambda _, file: list(data_model.core_data_entities(file)), [s.DATA_MODEL]
    ),
    "xcodebuild": Reader("out", of_text(_xcodebuild), s.XCODEBUILD_ANSWERS),
    "simctl list": Reader("out", of_text(_simulators), [s.SIMCTL_LIST]),
    "simctl listapps": Reader("out", of_text(apps.parse_apps), [s.SIMCTL_APPS]),
    "launchctl": Reader("out", of_text(processes.parse_running_apps), [s.LAUNCHCTL]),
    "devicectl": Reader("out", _devicectl, [s.DEVICECTL]),
    "console": Reader("out", _console, [s.CONSOLE]),
    "unified log": Reader("out", _unified_log, [s.LOG_JSON, s.LOG_TEXT]),
    "syslog": Reader("out", of_text(lambda t: list(device_syslog.read_records(t))), [s.SYSLOG]),
    "settings": Reader(
        "settings.json", lambda _, f: load_settings({}, f, {}), [s.SETTINGS, s.PLAIN_SETTINGS]
    ),
    "flow": Reader("a.flow.yaml", _flow, [s.FLOW, s.JSON_FLOW]),
}
