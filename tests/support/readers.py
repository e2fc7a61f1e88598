"""Each parser with its specimens. `read(agent, file)` goes through an operation where one reads
such a file, and otherwise calls the parser. Settings and flows are read and never acted on.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from amplifier_module_tool_device_debugger.build import products
from amplifier_module_tool_device_debugger.build.xcode import declarations
from amplifier_module_tool_device_debugger.core.files import movie_duration_s
from amplifier_module_tool_device_debugger.core.models import reply_size
from amplifier_module_tool_device_debugger.core.programs import Completed
from amplifier_module_tool_device_debugger.core.settings.layers import load_settings
from amplifier_module_tool_device_debugger.flows.document import Document
from amplifier_module_tool_device_debugger.flows.flow import read_flow
from amplifier_module_tool_device_debugger.manage.apps import containers
from amplifier_module_tool_device_debugger.operations.registry import operations
from amplifier_module_tool_device_debugger.tools import llvm, phone, sampler, unified_log, usb
from amplifier_module_tool_device_debugger.tools.accessibility.element import Caption, caption_tree
from amplifier_module_tool_device_debugger.tools.console.reader import last_words
from amplifier_module_tool_device_debugger.tools.devicectl import apps as phone_apps
from amplifier_module_tool_device_debugger.tools.devicectl import devices, runner
from amplifier_module_tool_device_debugger.tools.devicectl.files import files_by_folder
from amplifier_module_tool_device_debugger.tools.simctl import apps, inventory
from amplifier_module_tool_device_debugger.tools.simctl import apps as processes
from amplifier_module_tool_device_debugger.tools.simctl.runner import failure_of
from amplifier_module_tool_device_debugger.tools.xcode import (
    cocoapods,
    project_files,
    signing,
    xcodebuild,
)
from amplifier_module_tool_device_debugger.ui.images.files import read_image
from amplifier_module_tool_device_debugger.verify.line_schema import json_in
from support import specimens as s
from support import wire_readers as wire
from support import wire_specimens as w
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


def of_bytes(parse):
    return lambda _, file: parse(file.read_bytes())


def of_rows(parse, end="\n"):
    return of_text(lambda text: list(filter(None, map(parse, text.split(end)))))


def _simulators(text):
    listed = inventory.parse_inventory(text)
    return listed, [simulator.os for simulator in listed.simulators]


def _xcodebuild(text):
    x = xcodebuild
    parsers = (x.parse_listing, x.parse_settings, x.parse_sdks, x.parse_tests)
    return list(filter(None, (x.answer_in(text, parse) for parse in parsers)))


def _devicectl(_, file):
    if not (found := runner.read_envelope(file.read_bytes())):
        return None
    process = phone_apps.read_process(found.result.get("process"))
    listed = devices.read_devices(found.result)
    return found, found.fault("Phone"), listed, process, phone_apps.termination_in(found)


def _devicectl_lists(text):
    """Records reach their readers as JSON objects, and an app's has a bundle id."""
    records = [each for found in json_in(text) for each in found if isinstance(each, dict)]
    listed = [phone_apps.read_app(each) for each in records if each.get("bundleIdentifier")]
    return [*listed, *files_by_folder(records).values()]


def _defaults(data):
    return json.dumps(containers.as_json(containers.parse_defaults(data, "it")), allow_nan=False)


def _swift_data(_, file):
    return list(declarations.swift_data_entities(declarations.code_of(file)))


def _console(_, file):
    text = phone_apps.ConsoleText("com.example.weather")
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
    return globs and cocoapods.glob_matcher(globs)("Sources/Deep/Down/Rain.m")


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
        lambda _, file: (apps.read_bundle(file.parent), products.read_bundle(file.parent)),
        [s.XML_PLIST, s.BINARY_PLIST],
    ),
    "profile": Reader("p", lambda _, f: signing.read_profile(f.read_bytes()), [s.PROFILE]),
    "usb": Reader("usb.plist", _usb, [s.USB]),
    "lock file": Reader("Podfile.lock", _lock_file, [s.LOCK_FILE]),
    "podspec": Reader("Rain.podspec", _podspec, [s.PODSPEC]),
    "workspace": Reader(
        "W.xcworkspace/contents.xcworkspacedata",
        lambda _, file: project_files.workspace_members(file.parent),
        [s.WORKSPACE],
    ),
    "project": Reader(
        "W.xcodeproj/project.pbxproj",
        lambda _, file: project_files.read_project(file.parent),
        [_PROJECT.format(ids="T, ", objects=_TARGET)],
    ),
    "scheme": Reader(
        "W.xcscheme",
        lambda _, file: project_files.read_scheme(file),
        [_SCHEME.format(product="", target="Weather")],
    ),
    "data model": Reader(
        "contents", lambda _, file: list(declarations.core_data_entities(file)), [s.DATA_MODEL]
    ),
    "xcodebuild": Reader("out", of_text(_xcodebuild), s.XCODEBUILD_ANSWERS),
    "simctl list": Reader("out", of_text(_simulators), [s.SIMCTL_LIST]),
    "simctl listapps": Reader("out", of_text(apps.parse_apps), [s.SIMCTL_APPS]),
    "launchctl": Reader("out", of_text(processes.parse_running_apps), [s.LAUNCHCTL]),
    "devicectl": Reader("out", _devicectl, [s.DEVICECTL]),
    "console": Reader("out", _console, [s.CONSOLE]),
    "unified log": Reader("out", _unified_log, [s.LOG_JSON, s.LOG_TEXT]),
    "syslog": Reader("out", of_rows(phone.read_record, "\0"), [s.SYSLOG]),
    "settings": Reader(
        "settings.json", lambda _, f: load_settings({}, f, {}), [s.SETTINGS, s.PLAIN_SETTINGS]
    ),
    "flow": Reader("a.flow.yaml", _flow, [s.FLOW, s.JSON_FLOW]),
    "devicectl lists": Reader("out", of_text(_devicectl_lists), [s.DEVICECTL_LISTS]),
    "defaults": Reader("out", of_bytes(_defaults), [s.DEFAULTS, s.XML_PLIST]),
    "SwiftData": Reader("City.swift", _swift_data, [s.SWIFT_MODEL]),
    "atos": Reader("out", of_rows(llvm.read_atos_row), [s.ATOS]),
    "llvm-symbolizer": Reader("out", of_rows(llvm.read_llvm_row), [s.SYMBOLIZER]),
    "backtrace": Reader("out", of_text(sampler.read_backtrace), [s.BACKTRACE]),
    "last words": Reader("out", of_text(lambda t: last_words(t.split("\n"), False)), s.LAST_WORDS),
    "JSON in a line": Reader(
        "out", of_text(lambda t: len(json_in(t))), [f"[info] sent {s.LOG_JSON} [1]"]
    ),
    "caption": Reader(
        "out",
        of_text(lambda text: caption_tree([Caption(text, "", 7)], False).elements[1].label),
        ["Save, Dimmed, Button"],
    ),
    "simctl failure": Reader(
        "out", of_text(lambda text: failure_of("boot", Completed(0, b"", text))), [s.SIMCTL_FAILURE]
    ),
    "Xcode version": Reader(
        "out", of_text(xcodebuild.parse_version), ["Xcode 26.5\nBuild version 17F42\n"]
    ),
    "Mach-O": Reader("app", lambda _, file: llvm.slices_of(file), [w.THIN_MACHO, w.FAT_MACHO]),
    "movie": Reader("a.mp4", lambda _, file: movie_duration_s(file), w.MOVIES),
    "image": Reader("a.png", lambda _, file: read_image(file).size, w.IMAGES),
    "usbmux frames": Reader("out", of_bytes(wire.usbmux_stream), [w.usbmux_message(w.USBMUX_LIST)]),
    "usbmux list": Reader("out", of_bytes(wire.usbmux_list), [w.USBMUX_LIST]),
    "lockdown": Reader("out", of_bytes(wire.lockdown_values), [w.LOCKDOWN_VALUES]),
    "DAP frames": Reader("out", of_bytes(wire.dap_stream), [w.DAP_STREAM]),
    "DAP messages": Reader("out", of_bytes(wire.dap_lines), [w.DAP_LINES]),
    "worker answer": Reader("out", of_bytes(wire.worker_answer), w.WORKER_ANSWERS),
    "worker log": Reader("out", of_bytes(wire.worker_log), [w.WORKER_LOG]),
    "link": Reader("out", of_bytes(wire.link_events), [w.LINK_EVENTS]),
    "WebDriverAgent": Reader("out", of_bytes(wire.wda_reply), w.WDA_REPLIES),
    "WebDriverAgent refusal": Reader(
        "out", of_bytes(lambda data: wire.wda_reply(data, 404)), [w.WDA_REFUSAL]
    ),
}
