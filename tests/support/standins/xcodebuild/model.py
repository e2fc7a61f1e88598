"""What the stand-in knows of a project, read from its files, and of the simulators."""

import re

from support import standins


class Failure(Exception):
    def __init__(self, exit_code, text):
        self.exit_code, self.text = exit_code, text


def projects_of(container):
    """A workspace's projects: those that it lists, and the one of its own name."""
    contents = container / "contents.xcworkspacedata"
    text = contents.read_text() if contents.is_file() else ""
    listed = [container.parent / name for name in re.findall(r'"group:(.+?\.xcodeproj)"', text)]
    paths = dict.fromkeys([container.with_suffix(".xcodeproj"), *listed])
    return [path for path in paths if (path / "project.pbxproj").is_file()]


def package_of(container):
    """A package's name and libraries, if the container is a package's folder."""
    manifest = container / "Package.swift"
    if not manifest.is_file():
        return None
    text = manifest.read_text()
    return re.search(r'name: "(.+?)"', text)[1], re.findall(r'\.library\(name: "(.+?)"', text)


def targets_of(container):
    """Product types by target name."""
    if package := package_of(container):
        return dict.fromkeys(package[1], "framework")
    text = "".join((path / "project.pbxproj").read_text() for path in projects_of(container))
    target = r'\sname = "?([^";]+)"?;[^{}]*?productType = "com.apple.product-type.(.+?)"'
    return dict(re.findall(target, text))


def schemes_of(container):
    """The target of each scheme: the shared ones, or else one made up for each target."""
    if package := package_of(container):
        name, libraries = package
        if len(libraries) == 1:
            return {name: libraries[0]}
        return {each: each for each in libraries} | {f"{name}-Package": libraries[0]}
    shared = [f for p in projects_of(container) for f in p.glob("xcshareddata/xcschemes/*")]
    schemes = {
        f.stem: re.search(r'BlueprintName ?= ?"(.+?)"', f.read_text())[1] for f in sorted(shared)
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
