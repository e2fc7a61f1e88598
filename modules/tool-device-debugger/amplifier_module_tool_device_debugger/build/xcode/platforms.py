"""Which systems each scheme builds for, going by the project's files. This runs no program."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import DebuggerError
from ...tools.xcode.build_settings import written_settings
from ...tools.xcode.project_files import (
    APPLICATION,
    ProjectFile,
    ProjectTarget,
    Scheme,
    read_scheme,
    readable_projects,
    scheme_files,
)
from ..freshness import metadata_of
from ..plan import BuildContext
from .plan import Schemes, project_files, project_text

MAC = "macOS"
_SYSTEMS = {
    "iphone": "iOS",
    "macosx": MAC,
    "appletv": "tvOS",
    "watch": "watchOS",
    "xr": "visionOS",
}
_RECORD = "platforms"


@dataclass(frozen=True)
class SchemePlatforms:
    container: Path
    systems: dict[str, list[str]]  # by scheme; empty where the files do not say
    apps: list[str]  # the schemes that build an app

    @property
    def default(self) -> str | None:
        return Schemes(list(self.systems), self.apps, []).default(self.container)

    def systems_of(self, scheme: str | None) -> set[str]:
        """Return what a scheme builds for, such as iOS and macOS. None is the default scheme."""
        chosen = scheme or self.default
        each = [self.systems.get(name, []) for name in ([chosen] if chosen else self.apps)]
        if each and all(each):
            return set().union(*each)
        text = project_text(self.container)
        is_mac_only = b"SDKROOT = macosx" in text and b"iphoneos" not in text
        is_for_others = any(system != MAC for known in self.systems.values() for system in known)
        return {MAC} if is_mac_only and not is_for_others else set()

    def apps_for(self, system: str) -> list[str]:
        return [name for name in self.apps if system in self.systems[name]]

    def instead_of_default(self, system: str) -> str | None:
        """Return the one app scheme for a system, if the default scheme is not for that system."""
        known = self.systems.get(self.default or "")
        if self.default and (not known or system in known):
            return None
        possible = [name for name in self.apps if system in (self.systems[name] or [system])]
        return possible[0] if len(possible) == 1 and self.systems[possible[0]] else None


def scheme_platforms(context: BuildContext) -> SchemePlatforms:
    """Read the project, or reuse the last reading if none of the files behind it has changed."""
    container = context.container
    own = [*project_files(container), *scheme_files(container).values()]
    record = context.read(_RECORD)
    if not record or record["basis"] != _basis([*own, *map(Path, record["files"])]):
        record = _survey(container)
        record["basis"] = _basis([*own, *map(Path, record["files"])])
        context.write(_RECORD, record)
    return SchemePlatforms(container, record["systems"], record["apps"])


def scheme_target(name: str, scheme: Scheme, projects: list[ProjectFile]) -> ProjectTarget | None:
    """Find the target that a scheme runs, or else the first that it builds."""
    wanted = scheme.target or name
    named = [t for project in projects for t in project.targets if t.name == wanted]
    # Two projects of one workspace may each have a target of this name.
    return next((t for t in named if t.project.name == scheme.project), named[0] if named else None)


def run_configuration(scheme: Scheme, target: ProjectTarget) -> str:
    """Return the configuration that a scheme builds with when it is given none."""
    stated = scheme.configurations.get("launch", "Debug")
    return stated if stated in target.layers else next(iter(target.layers), stated)


def sdk_of(platform: str) -> str:
    """Name the SDK of a platform: iphonesimulator for iOS Simulator."""
    system, _, simulator = platform.partition(" ")
    start = next(start for start, name in _SYSTEMS.items() if name == system)
    return start if system == MAC else start + (simulator.lower() or "os")


def _basis(files: list[Path]) -> list[str]:
    return [f"{file} {metadata_of(file)}" for file in files]


def _survey(container: Path) -> dict[str, Any]:
    projects = readable_projects(container)
    files = scheme_files(container, projects)
    # Xcode makes a scheme for each target that has none.
    schemes = {target.name: Scheme() for project in projects for target in project.targets}
    for name, file in files.items():
        with contextlib.suppress(DebuggerError):
            schemes[name] = read_scheme(file)
    covered = {scheme.target for scheme in schemes.values() if scheme.is_for_an_app}
    read = {*files.values(), *(project.path / "project.pbxproj" for project in projects)}
    systems: dict[str, list[str]] = {}
    apps = []
    for name, scheme in schemes.items():
        systems[name] = []
        target = scheme_target(name, scheme, projects)
        if target:
            settings = written_settings(target, run_configuration(scheme, target))
            read.update(settings.files)
            systems[name] = _systems(settings.values)
        is_app_target = target and target.product_type == APPLICATION and name not in covered
        if scheme.is_for_an_app if name in files else is_app_target:
            apps.append(name)
    return {"systems": systems, "apps": apps, "files": sorted(map(str, read))}


def _systems(settings: dict[str, str]) -> list[str]:
    sdks = (settings.get("SUPPORTED_PLATFORMS") or settings.get("SDKROOT", "")).lower()
    if "$" in sdks:
        return []
    words = [Path(word).name for word in sdks.replace('"', " ").split()]
    return [name for start, name in _SYSTEMS.items() if any(w.startswith(start) for w in words)]
