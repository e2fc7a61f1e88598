"""Reading Xcode's own files: property lists, workspaces, projects and schemes."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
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
_LOCAL_PACKAGE = re.compile(r'\.package\s*\(\s*(?:name:\s*"[^"]*",\s*)?path:\s*"([^"]+)"')
_FOREIGN_FOLDER = re.compile(
    r"\..*|Pods|Carthage|node_modules|DerivedData|SourcePackages|build"
    r"|.*\.(?:app|framework|xcframework|xcarchive|xcloc|xcassets|xcodeproj|xcworkspace)"
)


def is_foreign_folder(name: str) -> bool:
    """Say whether a folder is hidden, or holds dependencies, products or Xcode's own data."""
    return bool(_FOREIGN_FOLDER.fullmatch(name))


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
    project: Path
    # By configuration: .xcconfig files and settings as written, each overriding those before it.
    layers: dict[str, list[Path | dict[str, Any]]]


@dataclass(frozen=True)
class ProjectFile:
    path: Path
    configurations: list[str]
    targets: list[ProjectTarget]
    references: list[Path]  # every file, folder and local package that it names

    @property
    def xcconfigs(self) -> set[Path]:
        layers = (layer for t in self.targets for each in t.layers.values() for layer in each)
        return {layer for layer in layers if isinstance(layer, Path)}


def read_project(project: Path) -> ProjectFile:
    file = project / "project.pbxproj"
    text = read_text(file)
    try:
        document = read_plist(file) if text.lstrip().startswith("<") else parse_openstep(text)
        return _project_from(document["objects"], document["rootObject"], project)
    except MISSHAPEN as error:
        raise unreadable(file, error) from None


def _project_from(objects: dict[str, Any], root_id: str, project: Path) -> ProjectFile:
    folder = project.parent

    def layers_of(owner: dict[str, Any]) -> dict[str, list[Path | dict[str, Any]]]:
        listed = objects.get(owner.get("buildConfigurationList", ""), {})
        found = (objects[key] for key in listed.get("buildConfigurations", []))
        return {e["name"]: [*xcconfig_of(e), dict(e.get("buildSettings", {}))] for e in found}

    def xcconfig_of(configuration: dict[str, Any]) -> list[Path]:
        # Since Xcode 16, a file in a synchronized folder is named by that folder and a path.
        key = "baseConfigurationReference"
        base = paths.get(configuration.get(key) or configuration.get(f"{key}Anchor", ""))
        return [base / configuration.get(f"{key}RelativePath", "")] if base else []

    def paths_under(key: str, base: Path) -> Iterator[tuple[str, Path]]:
        node = objects.get(key, {})
        tree = node.get("sourceTree", "<group>")
        if start := {"<group>": base, "SOURCE_ROOT": folder, "<absolute>": Path("/")}.get(tree):
            path = Path(os.path.normpath(start / node.get("path", "")))
            if "children" not in node and "path" in node:
                yield key, path
            for child in node.get("children", []):
                yield from paths_under(child, path)

    def every(isa: str, key: str) -> list[str]:
        return [each[key] for each in objects.values() if each.get("isa") == isa and key in each]

    root = objects[root_id]
    paths = dict(paths_under(root.get("mainGroup", ""), folder))
    shared = layers_of(root)
    packages = every("XCLocalSwiftPackageReference", "relativePath")
    return ProjectFile(
        path=project,
        configurations=list(shared),
        targets=[
            ProjectTarget(
                target["name"],
                target.get("productType"),
                project,
                shared | {n: shared.get(n, []) + own for n, own in layers_of(target).items()},
            )
            for target in (objects[key] for key in root.get("targets", []))
        ],
        references=[
            *paths.values(),
            *(Path(os.path.normpath(folder / package)) for package in packages),
        ],
    )


def readable_projects(container: Path) -> list[ProjectFile]:
    """Return the projects that parse, with those nested in them. xcodebuild may read others too."""
    projects, paths = [], own_projects(container)
    for path in paths:
        with contextlib.suppress(DebuggerError):
            projects.append(project := read_project(path))
            nested = {each for each in project.references if each.suffix == ".xcodeproj"}
            paths += sorted(each for each in nested.difference(paths) if each.stem != "Pods")
    return projects


def local_dependencies(manifests: list[Path]) -> list[Path]:
    """List the folders of the packages that these Package.swift files reach by path."""
    pending = list(manifests)
    for manifest in pending:
        with contextlib.suppress(DebuggerError):
            for path in _LOCAL_PACKAGE.findall(read_text(manifest)):
                found = Path(os.path.normpath(manifest.parent / path), manifest.name)
                pending += [] if found in pending else [found]
    return [manifest.parent for manifest in pending[len(manifests) :]]


@dataclass(frozen=True)
class Scheme:
    builds: list[str] = field(default_factory=list)
    launches: str | None = None
    configurations: dict[str, str] = field(default_factory=dict)  # by action
    testables: list[str] = field(default_factory=list)
    test_plans: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)  # names only: values may be secrets
    target: str | None = None  # the one that it runs, or else the first that it builds
    project: str | None = None  # the file name of that target's project

    @property
    def is_for_an_app(self) -> bool:
        # An extension's scheme launches the app that hosts it.
        first = self.builds[0] if self.builds else ""
        return (self.launches or first).endswith(".app") and not first.endswith(".appex")


def scheme_files(container: Path, nested: Sequence[ProjectFile] = ()) -> dict[str, Path]:
    """Return scheme files by name. Schemes that Xcode generates for a target have no file."""
    return {
        file.stem: file
        for holder in dict.fromkeys(
            [*(p.path for p in nested), *own_projects(container), container]
        )
        for pattern in ("xcuserdata/*/xcschemes/*.xcscheme", "xcshareddata/xcschemes/*.xcscheme")
        for file in sorted(holder.glob(pattern))
    }


def read_scheme(file: Path) -> Scheme:
    root = read_xml(file)

    def values(path: str, attribute: str) -> list[str]:
        return [node.attrib[attribute] for node in root.findall(path) if attribute in node.attrib]

    runs = values("LaunchAction/BuildableProductRunnable/BuildableReference", "BuildableName")
    # A watch app is run remotely, and its scheme builds the iPhone app too.
    places = (
        "LaunchAction/BuildableProductRunnable",
        "LaunchAction/RemoteRunnable",
        "BuildAction/",
    )
    references = (node for place in places for node in root.findall(f"{place}/BuildableReference"))
    main = next((node.attrib for node in references), {})
    return Scheme(
        target=main.get("BlueprintName"),
        project=Path(main.get("ReferencedContainer", "").partition(":")[2]).name or None,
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
