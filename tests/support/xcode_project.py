"""An Xcode project in a real git repository, for the xcodebuild stand-in to build.

Its .swift files hold Python, which may use all of `app_runtime`. The app is Weather.app, with the
bundle id com.example.weather.
"""

import subprocess

from support import standins

IDLE_APP = "print('ready', flush=True)\nidle()\n"
_PROJECT = """// !$*UTF8*$!
{{
  objectVersion = 77;
  objects = {{
    ROOT = {{isa = PBXProject; buildConfigurationList = LIST; mainGroup = MAIN;
      targets = ({ids}); }};
    MAIN = {{isa = PBXGroup; children = (); sourceTree = "<group>"; }};
    LIST = {{isa = XCConfigurationList; buildConfigurations = (DEBUG, RELEASE, ); }};
    DEBUG = {{isa = XCBuildConfiguration; buildSettings = {{SDKROOT = iphoneos; }};
      name = Debug; }};
    RELEASE = {{isa = XCBuildConfiguration; buildSettings = {{SDKROOT = iphoneos; }};
      name = Release; }};
{objects}
  }};
  rootObject = ROOT;
}}
"""
_SCHEME = """<?xml version="1.0" encoding="UTF-8"?>
<Scheme version="1.7">
  <BuildAction><BuildActionEntries><BuildActionEntry>{product}</BuildActionEntry></BuildActionEntries></BuildAction>
  <TestAction buildConfiguration="Debug">
    <TestPlans><TestPlanReference reference="container:Unit.xctestplan"/></TestPlans>
    <Testables><TestableReference skipped="NO">
      <BuildableReference BuildableName="{target}Tests.xctest" BlueprintName="{target}Tests"/>
    </TestableReference></Testables>
  </TestAction>
  <LaunchAction buildConfiguration="Debug">
    <BuildableProductRunnable>{product}</BuildableProductRunnable>
    <EnvironmentVariables>
      <EnvironmentVariable key="API_TOKEN" value="hunter2" isEnabled="YES"/>
    </EnvironmentVariables>
  </LaunchAction>
  <ArchiveAction buildConfiguration="Release"/>
</Scheme>
"""


def git(folder, *words):
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    argv = ["git", *(word for each in settings for word in ("-c", each)), "-C", folder, *words]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


class XcodeProject:
    """Installs the stand-ins, writes the project under `root/within`, and commits it."""

    def __init__(self, root, stand_ins, code=IDLE_APP, within=".", name="Weather", in_git=True):
        self.root, self.folder, self.stand_ins = root, root / within, stand_ins
        self.container = self.folder / f"{name}.xcodeproj"
        stand_ins.install("xcodebuild", "xcrun", "pod", "security")
        with standins.state("security") as keychain:
            keychain.setdefault("identities", ['"Apple Development: Test (ABCDE12345)"'])
        stand_ins.install("xcresulttool", on_path=False)
        self.set_targets({"Weather": "application", "WeatherTests": "bundle.unit-test"})
        self.source = self.write("Weather/main.swift", code)
        self.write("README.md", "# Weather\n")
        if in_git:
            git(root, "init", "-q", "-b", "main")
            self.commit()

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def edit(self, code):
        """Change what the app does."""
        self.source.write_text(code)

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-q", "-m", "Change")

    def set_targets(self, targets, more_objects=""):
        objects = "\n".join(
            f'    T{number} = {{isa = PBXNativeTarget; name = "{name}"; '
            f'productType = "com.apple.product-type.{kind}"; }};'
            for number, (name, kind) in enumerate(targets.items())
        )
        ids = "".join(f"T{number}, " for number in range(len(targets)))
        text = _PROJECT.format(ids=ids, objects=f"{objects}\n{more_objects}")
        self.write(self.container / "project.pbxproj", text)

    def share_scheme(self, name, target="Weather"):
        product = f'<BuildableReference BuildableName="{target}.app" BlueprintName="{target}"/>'
        file = self.container / f"xcshareddata/xcschemes/{name}.xcscheme"
        self.write(file, _SCHEME.format(product=product, target=target))

    def runs(self, word="build"):
        """The argv of each xcodebuild call that holds this word."""
        return [argv for argv in self.stand_ins.calls("xcodebuild") if word in argv]

    @staticmethod
    def state():
        """The stand-in's state, to read or change in a `with` block."""
        return standins.state("xcodebuild")

    def fault(self, *words, stdout="", stderr="", exit_code=65, hang=False):
        """Answer like this, instead, whenever xcodebuild's argv holds all of these words."""
        fault = {"stdout": stdout, "stderr": stderr, "exit_code": exit_code, "hang": hang}
        with self.state() as saved:
            saved.setdefault("faults", []).append(fault | {"words": words})

    def hold_builds(self):
        """Builds wait, having read their sources, until the returned path exists."""
        gate = self.stand_ins.root / "gate"
        with self.state() as saved:
            saved["gate"] = str(gate)
        return gate
