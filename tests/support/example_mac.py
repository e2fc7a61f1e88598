"""A Mac on which nothing has been set up, with a copy of examples/weather in a git repository.

It has Xcode and AXe, several simulators of which none is booted, no signing identity, and a phone
that is only charging. Import the fixture `example_mac` to use it; `agent` works in the copy.
"""

import shutil

import pytest

from support import standins
from support.agent import ROOT
from support.screens import install_axe
from support.xcode_phone import XcodePhone
from support.xcode_project import git

EXAMPLE = ROOT / "examples/weather"
BUG, FIX = "celsius * (9 / 5) + 32  // the bug: 9 / 5 is 1", "celsius * 9 / 5 + 32"
# Parameters of a verify that fails until the bug is fixed.
FAHRENHEIT = {
    "goal": "20 C is shown as 68 F",
    "steps": [{"operation": "tap", "selector": "Show Fahrenheit"}],
    "expect": [{"log": "showing Oslo: 68 F"}],
}
_IMITATION = (
    f"sys.path.insert(0, {str(ROOT / 'tests')!r})\n"
    "from support import weather_app\nweather_app.main(SOURCES)"
)


class ExampleMac:
    def __init__(self, folder, simulators):
        self.folder, self.stand_ins = folder, simulators.stand_ins
        shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
        git(folder, "init", "-q", "-b", "main")
        self.commit()
        self.stand_ins.install("xcodebuild", "security", "open")
        self.stand_ins.install("xcresulttool", on_path=False)
        install_axe(self.stand_ins)
        with standins.state("xcodebuild") as saved:
            saved["imitation"] = _IMITATION
        simulators.add("iPad (A16)", "Shutdown", kind="iPad-A16")
        simulators.add("iPhone 16", "Shutdown", "iOS-18-6", "iPhone-16")
        self.iphone = simulators.add("iPhone 17", "Shutdown")
        self.phone = XcodePhone(self.stand_ins)

    def count_with(self, clang):
        """Let a build that asks for coverage have real counters, made by this compiler."""
        with standins.state("xcodebuild") as saved:
            saved["clang"] = clang

    def fix(self):
        """Correct the planted bug, without committing."""
        file = self.folder / "Weather/City.swift"
        assert BUG in file.read_text()
        file.write_text(file.read_text().replace(BUG, FIX))

    def commit(self):
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "-m", "Change")


@pytest.fixture
def example_mac(project, simulators):
    mac = ExampleMac(project, simulators)
    yield mac
    mac.phone.close()
