"""What the stand-in knows of a project, read from its files, and of the simulators."""

import re

from support import standins


class Failure(Exception):
    def __init__(self, exit_code, text):
        self.exit_code, self.text = exit_code, text


def targets_of(container):
    """Product types by target name."""
    text = (container.with_suffix(".xcodeproj") / "project.pbxproj").read_text()
    return dict(re.findall(r'name = "([^"]+)"; productType = "com.apple.product-type.(.+?)"', text))


def schemes_of(container):
    """The target of each scheme: the shared ones, or else one made up for each target."""
    shared = container.with_suffix(".xcodeproj").glob("xcshareddata/xcschemes/*.xcscheme")
    schemes = {
        f.stem: re.search(r'BlueprintName="(.+?)"', f.read_text())[1] for f in sorted(shared)
    }
    made_up = {name: name for name, kind in targets_of(container).items() if "test" not in kind}
    return schemes or made_up


def simulators():
    with standins.state("simctl") as saved:
        return dict(saved.get("devices", {}))


def destination_rows():
    rows = [
        "platform:iOS, id:dvtdevice-DVTiPhonePlaceholder-iphoneos:placeholder, name:Any iOS Device"
    ]
    rows += [
        f"platform:iOS Simulator, arch:arm64, id:{udid}, OS:26.5, name:{device.get('name')}"
        for udid, device in simulators().items()
    ]
    return "\n".join(f"\t\t{{ {row} }}" for row in rows)
