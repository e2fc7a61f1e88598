"""One small, sound example of each kind of text that the product reads."""

import json
import plistlib
from datetime import datetime

from support.pictures import cart, node
from support.reports import ips

UDID = "0A1B2C3D-0000-4000-8000-00000000ABCD"
RUNTIME = "com.apple.CoreSimulator.SimRuntime.iOS-26-5"

BUILD_LOG = """\
Command line invocation:
    xcodebuild -scheme Weather test
SwiftCompile normal arm64 Weather/Sky.swift (in target 'Weather' from project 'Weather')
Weather/Sky.swift:12:9: error: cannot find 'cloud' in scope
        cloud.drift()
        ^~~~~
Weather/Sky.swift:3:5: warning: variable 'sun' was never used
Undefined symbols for architecture arm64:
  "_rain", referenced from:
      _main in Sky.o
ld: symbol(s) not found for architecture arm64
** BUILD FAILED **

The following build commands failed:
\tSwiftCompile normal arm64 Weather/Sky.swift (in target 'Weather' from project 'Weather')
(1 failure)
"""
TEST_LOG = """\
Test Suite 'SkyTests' started at 2026-01-02 03:04:05.678.
Test Case '-[WeatherTests.SkyTests testRain]' started.
SkyTests.swift:8: error: -[WeatherTests.SkyTests testRain] : XCTAssertTrue failed
Test Case '-[WeatherTests.SkyTests testRain]' failed (0.012 seconds).
Test case 'SkyTests.testSun()' passed on 'Clone 1 of iPhone 17 - Weather (77)' (0.100 seconds)
\t Executed 2 tests, with 1 failure (0 unexpected) in 0.112 (0.113) seconds
◇ Test snow() started.
✘ Test snow() recorded an issue at SnowTests.swift:4:3: Expectation failed: 1 == 2
✘ Test snow() failed after 0.001 seconds with 1 issue.
✘ Test run with 1 test failed after 0.002 seconds with 1 issue.
Failing tests:
\tSkyTests.testRain()
** TEST FAILED **
"""
_DEVICE = {"modelName": "iPhone 17", "osVersion": "26.5"}
_MESSAGE = {"nodeType": "Failure Message", "name": "SkyTests.swift:8: wet"}
_MESSAGE |= {"sourceLocation": {"filePath": "SkyTests.swift", "lineNumber": 8}}
_CASE = {"nodeType": "Test Case", "name": "rain()", "result": "Failed", "children": [_MESSAGE]}
_BUNDLE = {"nodeType": "Unit test bundle", "name": "WeatherTests", "children": [_CASE]}
RESULT_TESTS = json.dumps({"devices": [_DEVICE], "testNodes": [_BUNDLE]})
RESULT_SUMMARY = json.dumps(
    {"totalTestCount": 3, "passedTests": 2, "failedTests": 1, "result": "Failed"}
    | {"testFailures": [{"testName": "rain()", "targetName": "Tests", "failureText": "wet"}]}
    | {"devicesAndConfigurations": [{"device": _DEVICE}]}
)
_ISSUE = {"message": "no cloud", "sourceURL": "file://Sky.swift#StartingLineNumber=11"}
RESULT_BUILD = json.dumps(
    {"errorCount": 1, "status": "failed", "errors": [_ISSUE], "warnings": [_ISSUE]}
)

IPS = ips(
    [{"symbol": "refresh", "imageOffset": 64, "sourceFile": "Sky.swift", "sourceLine": 12}],
    path="Weather.app/Weather",
    time=1_800_000_000,
    termination={"namespace": "SIGNAL", "code": 11, "reasons": ["Segmentation fault"]},
    asi={"libswiftCore.dylib": ["Sky.swift:12: Fatal error: no cloud"]},
    lastExceptionBacktrace=[{"imageIndex": 0, "imageOffset": 8}],
)
JETSAM = '{"bug_type": "298"}\n' + json.dumps(
    {"largestProcess": "Weather", "memoryStatus": {"pageSize": 16384}}
    | {"processes": [{"name": "Weather", "pid": 77, "rpages": 9, "reason": "per-process-limit"}]}
)
_IMAGES = f"""\
Binary Images:
       0x104a00000 -        0x104a0ffff Weather arm64 <{UDID}> Weather.app/Weather
"""
CRASH_TEXT = f"""\
Incident Identifier: {UDID}
Process:             Weather [77]
Path:                Weather.app/Weather
Identifier:          com.example.weather
Date/Time:           2026-01-02 03:04:05.6789 +0100
Exception Type:  EXC_BAD_ACCESS (SIGSEGV)
Exception Subtype: KERN_INVALID_ADDRESS at 0x0000000000000010
Termination Reason: SIGNAL 11 Segmentation fault: 11
Triggered by Thread:  0

Last Exception Backtrace:
(0x104a00040 0x104a00080)

Thread 0 Crashed:
0   Weather    0x0000000104a00040 refresh + 64 (Sky.swift:12)
1   Weather    0x0000000104a00080 0x104a00000 + 128

{_IMAGES}"""
SAMPLE = f"""\
Analysis of sampling Weather (pid 77) every 1 millisecond
Process:         Weather [77]
Path:            Weather.app/Weather

Call graph:
    90 Thread_1   DispatchQueue_1: com.apple.main-thread  (serial)
    + 90 main  (in Weather) + 12  [0x104a00040]  main.swift:3
    +   80 refresh  (in Weather) + 64  [0x104a00080]
    +   10 ???  (in Weather)  load address 0x104a00000 + 0x90  [0x104a00090]

{_IMAGES}"""
SPINDUMP = f"""\
Command:         Weather
Steps:           90 (10ms sampling interval)

Process:         Weather [77]
Path:            Weather.app/Weather

  Thread 0x1    DispatchQueue "com.apple.main-thread"(1)    90 samples (1-90)
  90  main + 12 (Weather + 64) [0x104a00040]
    80  refresh + 64 (Sky.swift:12 in Weather + 128) [0x104a00080]

  {_IMAGES}"""

NESTED_TREE = json.dumps([cart(node("CheckBox", "Gift", 60, 300, 60, 30) | {"AXValue": "1"})])
FLAT_TREE = json.dumps([cart() | {"children": []}, *cart()["children"]])
_RECT = {"x": 0, "y": 0, "width": 402, "height": 874}
_BUTTON = {"type": "Button", "label": "Pay", "isEnabled": "1", "rect": _RECT | {"height": 44}}
WDA_JSON = json.dumps({"value": {"type": "Application", "rect": _RECT, "children": [_BUTTON]}})
WDA_XML = """\
<?xml version="1.0" encoding="UTF-8"?>
<XCUIElementTypeApplication name="Shop" x="0" y="0" width="402" height="874" visible="true">
  <XCUIElementTypeButton name="pay" label="Pay" x="60" y="240" width="120" height="44"/>
  <XCUIElementTypeSwitch value="1" enabled="true" x="60" y="300" width="60" height="30"/>
</XCUIElementTypeApplication>
"""

STRINGS = '/* Greeting */\n"hello" = "Hi %1$@, \\U00e9 %2$d\\n";\nbye = "Bye"; // short\n'
_PLURAL = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "one": "%d day", "other": "%d"}
STRINGSDICT = plistlib.dumps({"days": {"NSStringLocalizedFormatKey": "%#@n@", "n": _PLURAL}})
_UNIT = {"stringUnit": {"state": "translated", "value": "%lld days"}}
_VARIED = {"variations": {"plural": {"one": _UNIT, "other": _UNIT}}}
_SUBSTITUTED = _UNIT | {"substitutions": {"n": {"argNum": 1, "formatSpecifier": "lld"} | _VARIED}}
_LANGUAGES = {"localizations": {"en": _UNIT, "de": _VARIED, "fr": _SUBSTITUTED}}
CATALOG = json.dumps({"sourceLanguage": "en", "strings": {"%lld days": _LANGUAGES}})

_INFO = {"CFBundleIdentifier": "com.example.weather", "CFBundleExecutable": "Weather"}
_INFO |= {"CFBundleSupportedPlatforms": ["iPhoneSimulator"], "MinimumOSVersion": "17.0"}
XML_PLIST = plistlib.dumps(_INFO | {"UIDeviceFamily": [1, 2]})
BINARY_PLIST = plistlib.dumps(_INFO, fmt=plistlib.FMT_BINARY)
PROFILE = b"0\x82signed" + plistlib.dumps(
    {"Entitlements": {"application-identifier": "TEAM.com.example.*"}, "TimeToLive": 7}
    | {"ExpirationDate": datetime(2027, 1, 2), "ProvisionedDevices": [UDID]}
)
_PHONE = {"_name": "iPhone", "vendor_id": "0x05ac (Apple)", "product_id": "0x12a8"}
USB = plistlib.dumps([{"_items": [{"_items": [_PHONE | {"serial_num": "0" * 24}]}]}])
LOCK_FILE = """\
PODS:
  - Rain (1.10):
    - Cloud (~> 2.0)
  - Cloud (2.0.1)
DEPENDENCIES:
  - Rain (from `Rain`)
EXTERNAL SOURCES:
  Rain:
    :path: Rain
COCOAPODS: 1.16.2
"""
PODSPEC = """\
Pod::Spec.new do |s| # the pod
  s.source_files = 'Sources/**/*.{h,m}', "More/[a-z]*.swift"
  s.resources = %w[Assets/*.png]
  s.resource_bundles = { 'Rain' => ['Drops/*'] }
end
"""
WORKSPACE = """\
<Workspace version="1.0"><Group location="group:Apps">
  <FileRef location="group:Weather.xcodeproj"></FileRef>
</Group></Workspace>
"""
DATA_MODEL = """\
<model><entity name="City"><attribute name="name" attributeType="String" optional="YES"/>
<relationship name="days" destinationEntity="Day" toMany="YES"/></entity></model>
"""

XCODEBUILD_ANSWERS = [
    json.dumps({"project": {"name": "Weather", "schemes": ["Weather"], "targets": ["Weather"]}}),
    json.dumps([{"target": "Weather", "buildSettings": {"SDKROOT": "iphoneos"}}]),
    json.dumps([{"canonicalName": "iphoneos26.5"}]),
    json.dumps({"errors": [], "values": [{"enabledTests": [{"identifier": "Tests/Sky/rain()"}]}]}),
]

_SIMULATOR = {"udid": UDID, "name": "iPhone 17", "state": "Booted", "isAvailable": True}
_SIMULATOR |= {"deviceTypeIdentifier": "iPhone-17", "dataPath": "data", "lastBootedAt": "2026"}
_RUNTIME = {"identifier": RUNTIME, "name": "iOS 26.5", "version": "26.5", "buildversion": "23F"}
SIMCTL_LIST = json.dumps(
    {"devices": {RUNTIME: [_SIMULATOR]}, "devicetypes": [{"identifier": "i17", "name": "17"}]}
    | {"runtimes": [_RUNTIME | {"supportedDeviceTypes": [{"identifier": "i17"}]}]}
)
SIMCTL_APPS = """\
{ "com.example.weather" = { ApplicationType = User; CFBundleIdentifier = "com.example.weather";
  CFBundleName = "M\\U00e9t\\U00e9o"; GroupContainers = { "group.a" = "file:///a/"; };
  Path = "Weather.app"; SBAppTags = (hidden); }; }
"""
LAUNCHCTL = "PID\tStatus\tLabel\n77\t0\tUIKitApplication:com.example.weather[1a2b][rb-legacy]\n"
_PROPERTIES = {"hardware": {"udid": UDID, "ecid": 12}, "state": {"name": "Phone"}}
DEVICECTL = json.dumps(
    {
        "info": {"outcome": "failed"},
        "error": {"code": 1000, "domain": "d", "userInfo": {"NSLocalizedDescription": "Gone"}},
        "result": {
            "devices": [{"identifier": UDID, "properties": _PROPERTIES}],
            "process": {"processIdentifier": 77, "executable": "file:///Weather.app/Weather"},
            "terminationResult": {"exitCode": 1},
        },
    }
)
CONSOLE = """\
Launched application with com.example.weather bundle identifier.
Waiting for the application to terminate…
ready
App terminated due to signal 6.
"""
_EVENT = {"eventType": "logEvent", "eventMessage": "ready", "messageType": "Error", "processID": 7}
LOG_JSON = json.dumps(_EVENT | {"timestamp": "2026-01-02 03:04:05.678901+0100", "subsystem": "a"})
LOG_TEXT = "2026-01-02 03:04:05.678 E  Weather[77:1a] (Sky) [com.example:net] failed\n  again\n"
SYSLOG = "Jan  2 03:04:05 Phone Weather(Sky)[77] <Notice>: ready\n  and steady\n"

SETTINGS = """\
{ // ours
  "scheme": "Weather", "settle_s": 1, "args": "--city 'Le Mans'", "env": {"A": true},
  "ready": "up|ready", "approval": "ask", /* the last */
}
"""
PLAIN_SETTINGS = json.dumps({"version": 1, "settle_s": 1, "env": {"A": "b"}, "args": ["x"]})
FLOW = """\
version: 1
goal: Paying works
variables: {CITY: Oslo}
launch: {bundle_id: com.example.weather}
steps:
  - tap: {selector: &pay {label: Pay, index: 0}}
  - type_text: {selector: *pay, text: "${CITY}"}
  - wait_for: Done
expect:
  - {log: 'paid \\d+', count: 1, schema: {required: [total]}}
settle_s: 0.5
"""
JSON_FLOW = json.dumps(
    {"version": 1, "variables": {"A": "b"}, "launch": {}, "expect": [{"log": "${A}"}]}
    | {"steps": [{"tap": "Pay"}, {"run": {"steps": [{"operation": "key", "key": "tab"}]}}]}
)

DEVICECTL_LISTS = json.dumps(
    [
        {"bundleIdentifier": "com.example.weather", "url": "file:///Weather.app/", "version": "1"},
        {
            "relativePath": "Documents/a",
            "metadata": {"size": 2, "lastModDate": "2026-01-02"},
        },
        {"name": "tmp", "resources": {"isDirectory": True}},
    ]
)
DEFAULTS = plistlib.dumps(
    {"city": "Oslo", "seen": [datetime(2026, 1, 2), {"token": b"{}"}], "count": 2, "ratio": 0.5},
    fmt=plistlib.FMT_BINARY,
)
SWIFT_MODEL = '''\
/* A "city" */ @Model final class City: Place { // saved
    @Attribute(.unique) var name: String = """
        none \\(1)"""
    @Relationship(deleteRule: .cascade) var days: [Day]
    var title: String { "\\"\\(name)" }
}
'''
ATOS = "refresh (in Weather) (/src/Sky.swift:12)\nmain (in Weather) + 64\n0x104a00040"
SYMBOLIZER = json.dumps({"Symbol": [{"FunctionName": "main", "FileName": "a.c", "Line": 12}]})
BACKTRACE = "  * @frame\t/bin/orders\tcount\t/src/orders.c\t12\n    @frame\t/lib/libc\tstart\t\t\n"
LAST_WORDS = [
    "Weather/Sky.swift:12: Fatal error: no cloud",
    "Assertion failed: (rain), function main, file sky.c, line 3.",
    "sky: sky.c:3: int main(): Assertion `rain' failed.",
    "*** Terminating app due to uncaught exception 'A'\n\t0   Weather   0x01 refresh + 64",
    "==7==ERROR: AddressSanitizer: SEGV (pc 0x1)\n    #0 0x1 in main /src/sky.c:3:1 (sky+0x1)",
    'Traceback (most recent call last):\n  File "sky.py", line 3, in main\nValueError: dry',
    'Fatal Python error: Aborted\n\nCurrent thread 0x1:\n  File "sky.py", line 3 in main',
]
SIMCTL_FAILURE = """\
An error was encountered processing the command (domain=com.apple.CoreSimulator, code=405):
Unable to lookup in current state: Shutdown
"""
