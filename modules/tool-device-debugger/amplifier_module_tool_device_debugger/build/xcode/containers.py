"""Finds the Xcode project or workspace that a call means."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.project import CONTAINER_SUFFIXES, absolute
from ...tools.git import repository_of
from ...tools.xcode.project_files import is_foreign_folder, own_projects, read_text

_MAX_DEPTH = 3
_MAX_FOLDERS = 2000
# For each generator: its files, a word that they hold, and its command.
_GENERATORS = {
    "Tuist": (
        ("Workspace.swift", "Project.swift"),
        "ProjectDescription",
        "tuist generate --no-open",
    ),
    "XcodeGen": (("project.yml",), "name:", "xcodegen generate"),
    "Expo": (("package.json",), '"expo"', "npx expo prebuild --platform ios"),
}


def has_xcode_project(call: Call) -> bool:
    """Say whether there is a project, or the settings say how to generate one."""
    settings = call.settings
    if call.project.container or settings.workspace or settings.pre_build or _nearest(call):
        return True
    # These say what the repository is about, and a project further down is then only a sample.
    is_about_another = settings.bundle_id or settings.program or settings.app_path
    is_package = any((folder / "Package.swift").is_file() for folder in folders_upwards(call))
    return not is_about_another and not is_package and bool(_further_down(call))


def find_container(call: Call) -> Path:
    """Find the project or workspace. A Podfile means the workspace, even before it exists."""
    project = call.project
    if project.container:
        return project.container
    if call.settings.workspace:
        return _from_settings(absolute(call.settings.workspace, project.root))
    candidates = _nearest(call) or _further_down(call)
    if len(candidates) > 1:
        raise DebuggerError(
            "ambiguous",
            f"{os.path.commonpath(candidates)} holds {len(candidates)} Xcode projects or "
            "workspaces.",
            "Pass project as one of the candidates, or set workspace in .device-debugger.json.",
            candidates=[str(path) for path in candidates[:10]],
        )
    if candidates:
        return candidates[0]
    raise DebuggerError(
        "not_found",
        f"There is no .xcworkspace or .xcodeproj in {project.start}, above it or below it.",
        generator_hint(call)
        or "Pass project, or set pre_build to the command that generates it (xcodegen, tuist).",
    )


def generator_hint(call: Call) -> str | None:
    """Say how to generate the project, if a generator's own file is there."""
    for folder in (
        *folders_upwards(call),
        *(f for top in _tops(call) for f in _folders_under(top)),
    ):
        for generator, (names, word, command) in _GENERATORS.items():
            for file in filter(os.path.isfile, (folder / name for name in names)):
                with contextlib.suppress(DebuggerError):
                    if word in read_text(file):
                        return (
                            f"{generator} generates it from {call.project.relative(file)}: run "
                            f"`{command}` in that folder, or set pre_build to do so."
                        )
    return None


def folders_upwards(call: Call) -> Iterator[Path]:
    start = call.project.start
    top = repository_of(start) or call.project.root
    for folder in (start, *start.parents):
        yield folder
        if folder == top:
            break


def _nearest(call: Call) -> list[Path]:
    for folder in folders_upwards(call):
        if found := _candidates_in(folder) or _candidates_in(folder / "ios"):
            return found
    return []


def _tops(call: Call) -> list[Path]:
    """List the folders to search under. A home folder holds other people's projects too."""
    start = call.project.start
    tops = dict.fromkeys([start, repository_of(start) or call.project.root])
    return [top for top in tops if not Path.home().is_relative_to(top)]


def _further_down(call: Call) -> list[Path]:
    """Search below the working directory, and then in the rest of the repository."""
    for top in _tops(call):
        found = [path for folder in _folders_under(top) for path in _candidates_in(folder)]
        listed = {p for path in found if path.suffix == ".xcworkspace" for p in own_projects(path)}
        # Flutter and React Native keep a Mac app beside the iOS one.
        twins = {path.parent.with_name("macos") for path in found if path.parent.name == "ios"}
        if found := [path for path in found if path not in listed and path.parent not in twins]:
            return found
    return []


def _folders_under(top: Path) -> list[Path]:
    """List folders, the shallowest first, without dependencies and other repositories."""
    folders = [top]
    for folder in folders:
        if len(folder.parts) - len(top.parts) == _MAX_DEPTH or len(folders) > _MAX_FOLDERS:
            break
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
            folders += [
                folder / name
                for name in names
                if not is_foreign_folder(name) and not os.path.lexists(folder / name / ".git")
            ]
    return folders


def _candidates_in(folder: Path) -> list[Path]:
    found = _containers_in(folder)
    workspaces = [path for path in found if path.suffix == ".xcworkspace"]
    projects = [path for path in found if path.suffix == ".xcodeproj"]
    if found and (folder / "Podfile").is_file():
        return workspaces or [path.with_suffix(".xcworkspace") for path in projects]
    # Only the workspace knows the packages and other projects that its project needs.
    chosen = (_workspace_of(project, workspaces) or project for project in projects)
    return list(dict.fromkeys(chosen)) or workspaces


def _workspace_of(project: Path, workspaces: list[Path]) -> Path | None:
    listing = [workspace for workspace in workspaces if project in own_projects(workspace)]
    listing = [workspace for workspace in listing if workspace.stem == project.stem] or listing
    return listing[0] if len(listing) == 1 else None


def _containers_in(folder: Path) -> list[Path]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if entry.suffix in CONTAINER_SUFFIXES)
    except OSError:
        return []
    # A branch switch can leave an empty project that holds only ignored user data.
    empty = [entry for entry in entries if [e.name for e in entry.glob("*")] == ["xcuserdata"]]
    is_inner = folder.suffix == ".xcodeproj"
    return [e for e in entries if e.is_dir() and e not in empty and not is_inner]


def _from_settings(named: Path) -> Path:
    spellings = [named, *(Path(f"{named}{suffix}") for suffix in CONTAINER_SUFFIXES)]
    for path in spellings:
        if path.suffix in CONTAINER_SUFFIXES and path.is_dir():
            return path
    if named.suffix == ".xcworkspace" and (named.parent / "Podfile").is_file():
        return named
    raise DebuggerError(
        "not_found",
        f"The workspace setting names {named}, which is no .xcworkspace or .xcodeproj.",
        "Correct it in the project's settings file; it is relative to that file.",
    )
