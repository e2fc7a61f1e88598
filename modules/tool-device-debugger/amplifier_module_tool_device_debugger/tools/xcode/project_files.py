"""Reading Xcode's own files: property lists, workspaces, projects and schemes."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...core.documents import MISSHAPEN, check_extent, parse_plist
from ...core.errors import DebuggerError
from ...core.files import read_user_file
from ...core.text import decode_saved, one_line
from ..openstep import parse_openstep

MAX_FILE_BYTES = 64 * 2**20
APPLICATION = "com.apple.product-type.application"
_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*\?>")


def unreadable(path: Path, error: object) -> DebuggerError:
    is_empty = path.is_file() and not path.stat().st_size
    return DebuggerError(
        "invalid_input",
        f"{path} cannot be read: {'it is empty' if is_empty else one_line(str(error), 120)}.",
        "Look for merge conflict markers in it, or restore it from version control.",
    )


def read_text(path: Path) -> str:
    return decode_saved(read_user_file(path, MAX_FILE_BYTES))


def read_plist(path: Path) -> dict[str, Any]:
    data = read_user_file(path, MAX_FILE_BYTES)
    if not data.startswith(b"bplist"):
        data = _XML_DECLARATION.sub("", decode_saved(data)).strip().encode()
    try:
        value = parse_plist(data)
    except ValueError as error:
        raise unreadable(path, error) from None
    if not isinstance(value, dict):
        raise unreadable(path, "it holds no dictionary")
    return value


def read_xml(path: Path) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(_XML_DECLARATION.sub("", read_text(path)))
        check_extent(root, list)
    except (ElementTree.ParseError, ValueError) as error:
        raise unreadable(path, error) from None
    return root


def workspace_members(workspace: Path) -> list[Path]:
    """The projects, packages and files that a workspace refers to."""
    return list(_members(read_xml(workspace / "contents.xcworkspacedata"), workspace.parent))


def _members(group: ElementTree.Element, base: Path, top: Path | None = None) -> Iterator[Path]:
    top = top or base
    for child in group:
        kind, _, location = child.get("location", "group:").partition(":")
        if start := {"group": base, "container": top, "absolute": Path("/")}.get(kind):
            path = Path(os.path.normpath(start / location))
            yield from [path] if child.tag == "FileRef" else _members(child, path, top)


def own_projects(container: Path) -> list[Path]:
    """A container's projects, without the one that CocoaPods generates."""
    if container.suffix == ".xcodeproj":
        return [container]
    with contextlib.suppress(DebuggerError):
        members = workspace_members(container)
        return [m for m in members if m.suffix == ".xcodeproj" and m.stem != "Pods" and m.is_dir()]
    return []


@dataclass(frozen=True)
class ProjectTarget:
    name: str
    product_type: str | None
    settings: dict[str, dict[str, Any]]  # by configuration, as written: nothing is expanded


@dataclass(frozen=True)
class ProjectFile:
    configurations: list[str]
    targets: list[ProjectTarget]
    references: list[Path]  # every file, folder and local package that it names


def read_project(project: Path) -> ProjectFile:
    file = project / "project.pbxproj"
    text = read_text(file)
    try:
        document = read_plist(file) if text.lstrip().startswith("<") else parse_openstep(text)
        return _project_from(document["objects"], document["rootObject"], project.parent)
    except MISSHAPEN as error:
        raise unreadable(file, error) from None


def _project_from(objects: dict[str, Any], root_id: str, folder: Path) -> ProjectFile:
    def settings_of(owner: dict[str, Any]) -> dict[str, dict[str, Any]]:
        listed = objects.get(owner.get("buildConfigurationList", ""), {})
        found = (objects[key] for key in listed.get("buildConfigurations", []))
        return {each["name"]: each.get("buildSettings", {}) for each in found}

    def paths_under(key: str, base: Path) -> Iterator[Path]:
        node = objects.get(key, {})
        tree = node.get("sourceTree", "<group>")
        if start := {"<group>": base, "SOURCE_ROOT": folder, "<absolute>": Path("/")}.get(tree):
            path = Path(os.path.normpath(start / node.get("path", "")))
            if "children" not in node and "path" in node:
                yield path
            for child in node.get("children", []):
                yield from paths_under(child, path)

    def every(isa: str, key: str) -> list[str]:
        return [each[key] for each in objects.values() if each.get("isa") == isa and key in each]

    root = objects[root_id]
    shared = settings_of(root)
    packages = every("XCLocalSwiftPackageReference", "relativePath")
    return ProjectFile(
        configurations=list(shared),
        targets=[
            ProjectTarget(
                target["name"],
                target.get("productType"),
                {name: shared.get(name, {}) | own for name, own in settings_of(target).items()},
            )
            for target in (objects[key] for key in root.get("targets", []))
        ],
        references=[
            *paths_under(root.get("mainGroup", ""), folder),
            *(Path(os.path.normpath(folder / package)) for package in packages),
        ],
    )


def readable_projects(container: Path) -> list[ProjectFile]:
    """Return the projects that parse. Use them only for hints: xcodebuild may read the others."""
    projects = []
    for project in own_projects(container):
        with contextlib.suppress(DebuggerError):
            projects.append(read_project(project))
    return projects


@dataclass(frozen=True)
class Scheme:
    builds: list[str] = field(default_factory=list)
    launches: str | None = None
    configurations: dict[str, str] = field(default_factory=dict)  # by action
    testables: list[str] = field(default_factory=list)
    test_plans: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)  # names only: values may be secrets


def scheme_files(container: Path) -> dict[str, Path]:
    """Return scheme files by name. Schemes that Xcode generates for a target have no file."""
    return {
        file.stem: file
        for holder in dict.fromkeys([*own_projects(container), container])
        for pattern in ("xcuserdata/*/xcschemes/*.xcscheme", "xcshareddata/xcschemes/*.xcscheme")
        for file in sorted(holder.glob(pattern))
    }


def read_scheme(file: Path) -> Scheme:
    root = read_xml(file)

    def values(path: str, attribute: str) -> list[str]:
        return [node.attrib[attribute] for node in root.findall(path) if attribute in node.attrib]

    runs = values("LaunchAction/BuildableProductRunnable/BuildableReference", "BuildableName")
    return Scheme(
        builds=values("BuildAction//BuildActionEntry/BuildableReference", "BuildableName"),
        launches=runs[0] if runs else None,
        configurations={
            action.tag.removesuffix("Action").lower(): action.attrib["buildConfiguration"]
            for action in root
            if "buildConfiguration" in action.attrib
        },
        testables=[
            reference.get("BlueprintName", "")
            for testable in root.findall("TestAction/Testables/TestableReference")
            if testable.get("skipped") != "YES"
            for reference in testable.findall("BuildableReference")
        ],
        test_plans=values("TestAction/TestPlans/TestPlanReference", "reference"),
        arguments=values("LaunchAction//CommandLineArgument[@isEnabled='YES']", "argument"),
        variables=values("LaunchAction//EnvironmentVariable[@isEnabled='YES']", "key"),
    )
