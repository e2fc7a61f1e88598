"""Finding the workspace or project that a call is about."""

from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.project import CONTAINER_SUFFIXES, absolute
from ..tools.git import repository_of


def find_container(call: Call) -> Path:
    """With a Podfile it is the workspace, even one that `pod install` has yet to make."""
    project = call.project
    if project.container:
        return project.container
    if call.settings.workspace:
        return _from_settings(absolute(call.settings.workspace, project.root))
    if found := nearest_containers(call):
        return _choose(found)
    raise DebuggerError(
        "not_found",
        f"There is no .xcworkspace or .xcodeproj in {project.start}, above it or in ios/.",
        "Pass project, or set pre_build to the command that generates it (xcodegen, tuist).",
    )


def nearest_containers(call: Call) -> list[Path]:
    start = call.project.start
    top = repository_of(start) or call.project.root
    for folder in (start, *start.parents):
        if found := _containers_in(folder) or _containers_in(folder / "ios"):
            return found
        if folder == top:
            break
    return []


def _containers_in(folder: Path) -> list[Path]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if entry.suffix in CONTAINER_SUFFIXES)
    except OSError:
        return []
    # A branch switch can leave a shell that holds only ignored user data.
    hollow = [entry for entry in entries if [e.name for e in entry.glob("*")] == ["xcuserdata"]]
    is_inner = folder.suffix == ".xcodeproj"
    return [e for e in entries if e.is_dir() and e not in hollow and not is_inner]


def _choose(found: list[Path]) -> Path:
    workspaces = [path for path in found if path.suffix == ".xcworkspace"]
    projects = [path for path in found if path.suffix == ".xcodeproj"]
    if (found[0].parent / "Podfile").is_file():
        candidates = workspaces or [path.with_suffix(".xcworkspace") for path in projects]
    else:
        candidates = projects or workspaces
    if len(candidates) > 1:
        raise DebuggerError(
            "ambiguous",
            f"{found[0].parent} holds {len(candidates)} Xcode projects or workspaces.",
            "Pass project as one of the candidates, or set workspace in .device-debugger.json.",
            candidates=[str(path) for path in candidates[:10]],
        )
    return candidates[0]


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
