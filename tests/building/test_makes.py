"""Projects laid out as real apps are: workspaces, .xcconfig files, several platforms."""

import json
import plistlib
from types import SimpleNamespace

import pytest

from amplifier_module_tool_device_debugger.tools.xcode.build_settings import written_settings
from amplifier_module_tool_device_debugger.tools.xcode.project_files import ProjectTarget
from support.agent import Agent
from support.xcode_project import XcodeProject


@pytest.fixture
def files(project):
    """A project's folder on a machine with no xcodebuild."""

    def write(name, text):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return SimpleNamespace(write=write)


def workspace(xcode, name, *members):
    refs = "".join(f'<FileRef location="group:{member}"/>' for member in members)
    xcode.write(f"{name}.xcworkspace/contents.xcworkspacedata", f"<Workspace>{refs}</Workspace>")


def set_apps(xcode, name="Weather", files=(), **apps):
    """Write a project whose apps each have `Config/<app>.xcconfig`, and settings of their own."""
    objects = []
    for app, settings in apps.items():
        written = "".join(f"{json.dumps(k)} = {json.dumps(v)}; " for k, v in settings.items())
        objects += [
            f"{app} = {{isa = PBXNativeTarget; buildConfigurationList = L{app};",
            f'name = "{app}"; productType = "com.apple.product-type.application"; }};',
            f"L{app} = {{buildConfigurations = (D{app}, ); }};",
            f"D{app} = {{name = Debug; buildSettings = {{{written}}};",
            "baseConfigurationReferenceAnchor = CONFIG;",
            f"baseConfigurationReferenceRelativePath = {app}.xcconfig; }};",
        ]
    objects += [f'F{n} = {{path = "{file}"; }};' for n, file in enumerate(files)]
    children = "".join(f"F{n}, " for n in range(len(files)))
    xcode.write(
        f"{name}.xcodeproj/project.pbxproj",
        "{ objects = {\nROOT = {isa = PBXProject; mainGroup = MAIN; buildConfigurationList = LIST;"
        f" targets = ({''.join(f'{app}, ' for app in apps)}); }};\n"
        f"MAIN = {{children = (CONFIG, {children}); }}; CONFIG = {{path = Config; }};\n"
        "LIST = {buildConfigurations = (DEBUG, ); }; DEBUG = {name = Debug; };\n"
        + "\n".join(objects)
        + "\n}; rootObject = ROOT; }\n",
    )


def built(xcode):
    argv = xcode.runs()[-1]
    return argv[argv.index("-scheme") + 1], argv[argv.index("-destination") + 1]


def test_a_workspace_that_lists_the_project_is_preferred(agent, xcode):
    workspace(xcode, "Tools", "Elsewhere.xcodeproj")
    assert agent.ok("inspect")["container"] == "Weather.xcodeproj"

    set_apps(xcode, "Admin/Admin", Admin={})
    workspace(xcode, "Everything", "Weather.xcodeproj", "Admin/Admin.xcodeproj", "Kit")
    agent.ok("build")
    assert xcode.runs()[0][:2] == ["-workspace", str(xcode.folder / "Everything.xcworkspace")]
    assert built(xcode)[0] == "Weather"
    assert "Admin" in agent.ok("inspect")["schemes"]


@pytest.mark.parametrize("within", ["iosApp", "apps/mobile/ios"])
def test_a_project_further_down_is_found(project, stand_ins, within):
    xcode = XcodeProject(project, stand_ins, within=within)
    for other in ("node_modules/kit/ios", "apps/mobile/macos" if "/" in within else "Pods"):
        (project / other / "Other.xcodeproj").mkdir(parents=True)
    (project / "shared/src").mkdir(parents=True)
    for start in (project, project / "shared/src"):
        assert Agent(start).ok("inspect")["container"] == f"{within}/Weather.xcodeproj"
    (project / "demo/Demo.xcodeproj").mkdir(parents=True)
    assert str(xcode.container) in Agent(project).fails("ambiguous", "changes")["candidates"]


@pytest.mark.parametrize(
    ("file", "text", "command"),
    [
        ("App/Workspace.swift", "import ProjectDescription", "tuist generate"),
        ("project.yml", "name: Weather", "xcodegen generate"),
        ("package.json", '{"dependencies": {"expo": "54"}}', "expo prebuild"),
    ],
)
def test_a_project_that_is_not_generated_yet_names_its_generator(
    agent, project, file, text, command
):
    (project / file).parent.mkdir(exist_ok=True)
    (project / file).write_text(text)
    hint = agent.fails("not_found", "changes")["error"]["hint"]
    assert command in hint
    assert file in hint


def test_each_scheme_is_built_for_its_own_platform(agent, xcode, simulator):
    set_apps(xcode, Weather={}, Phone={"SDKROOT": "iphoneos"}, Wrist={"SDKROOT": "watchos"})
    xcode.write("Config/Weather.xcconfig", '#include "common/Mac.xcconfig"\n')
    common = xcode.write("Config/common/Mac.xcconfig", "// SDKROOT = iphoneos\nSDKROOT = macosx;\n")
    agent("build")
    assert built(xcode) == ("Weather", "platform=macOS")
    agent.ok("build", target=simulator.udid)
    assert built(xcode) == ("Phone", f"platform=iOS Simulator,id={simulator.udid}")
    refused = agent.fails("mismatch", "build", scheme="Weather", target=simulator.udid)
    assert refused["candidates"] == ["Phone"]
    assert "no watchOS simulator" in agent.fails("not_found", "test", scheme="Wrist")["summary"]

    common.write_text("SDKROOT = auto\nSUPPORTED_PLATFORMS = macosx iphonesimulator\n")
    agent.ok("build")
    assert built(xcode) == ("Weather", f"platform=iOS Simulator,id={simulator.udid}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("A = x // why", "x"),
        ("A = $(inherited) x\r\nA = ${A} y;", "project x y"),
        ("A = x\nA[sdk=iphone*][config=Debug] = y\nA[sdk=macosx*] = z\nA[config=Release] = z", "y"),
        ("A = https:/$()/$(B_$(CONFIGURATION))\nB_Debug = $TARGET_NAME", "https://My App"),
        ("A = $(B:rfc1034identifier:lower).$(C:default=c)\nB = $(TARGET_NAME)", "my-app.c"),
        ('#include "App.xcconfig"\n#include? "absent"\nA = $(UNKNOWN)', "$(UNKNOWN)"),
        ("A = $(B:lower)\nB = $(A:upper)", "$(B:lower)"),
    ],
)
def test_an_xcconfig_is_read_as_xcode_reads_it(tmp_path, text, value, encoding):
    (file := tmp_path / "App.xcconfig").write_bytes(text.encode(encoding))
    layers = {"Debug": [{"A": "project"}, file, {"A": "$(inherited)"}]}
    target = ProjectTarget("My App", None, tmp_path / "App.xcodeproj", layers)
    settings = written_settings(target, "Debug", "iphonesimulator")
    assert (settings.values["A"], settings.unread) == (value, [])


def test_capabilities_come_from_xcconfig_files_or_are_called_unknown(agent, files):
    set_apps(files, Weather={"SDKROOT": "iphoneos"})
    reply = agent.ok("inspect", what="capabilities")
    assert "0 entitlements" not in reply["summary"]
    assert "Config/Weather.xcconfig could not be read" in reply["findings"][0]

    files.write(
        "Config/Weather.xcconfig",
        "CODE_SIGN_ENTITLEMENTS[sdk=iphone*] = $(TARGET_NAME).entitlements\nGROUP = group.sky",
    )
    files.write("Weather.entitlements", plistlib.dumps({"groups": ["$(GROUP)", "$(PRIVATE)"]}))
    reply = agent.ok("inspect", what="capabilities")
    assert reply["entitlements"] == {"groups": ["group.sky", "$(PRIVATE)"]}
    assert reply["findings"] == ["These variables could not be resolved: PRIVATE."]


def test_nested_projects_are_listed_and_missing_ones_are_named(agent, files):
    set_apps(files, files=["Admin/Admin.xcodeproj", "Vendor/Kit.xcodeproj"], Weather={})
    set_apps(files, "Admin/Admin", files=["../Weather.xcodeproj"], Admin={})
    reply = agent.ok("inspect")
    assert (reply["schemes"], reply["scheme"]) == (["Admin", "Weather"], "Weather")
    [finding] = reply["findings"]
    assert finding.startswith("Vendor/Kit.xcodeproj is referred to and is missing")

    files.write("All.xcworkspace/contents.xcworkspacedata", "<<<<<<< HEAD")
    agent.fails("invalid_input", "inspect", project="All.xcworkspace")


def test_files_reached_from_outside_the_repository_cause_a_build(agent, xcode):
    set_apps(xcode, files=["Kit"], Weather={})
    xcode.write("Config/Weather.xcconfig", '#include? "../../Shared/Team.xcconfig"')
    xcode.write("Kit/Package.swift", 'dependencies: [.package(path: "../../Core")]')
    xcode.write("../Core/Package.swift", "")
    for outside in ("Shared/Team.xcconfig", "Core/Sources/Core.swift"):
        agent.ok("build")
        assert not agent.ok("changes")["needs_build"]
        xcode.write(f"../{outside}", "// new")
        assert agent.ok("changes")["files"] == [str(xcode.root.parent / outside)]
