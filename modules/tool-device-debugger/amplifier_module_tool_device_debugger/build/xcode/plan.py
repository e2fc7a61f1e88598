"""The plan of an Xcode build, and the choice of its scheme. Jobs import this: no pydantic.

xcodebuild is asked for the schemes once, and again only when the project changes.
"""

import contextlib
import itertools
import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from ...core.errors import DebuggerError, nearest
from ...core.programs import find_program
from ...core.store import short_hash
from ...core.text import one_line
from ...tools.llvm_cov import XCODE_SETTINGS
from ...tools.xcode.build_settings import with_includes
from ...tools.xcode.project_files import (
    APPLICATION,
    local_dependencies,
    own_projects,
    read_scheme,
    readable_projects,
    scheme_files,
    workspace_members,
)
from ...tools.xcode.xcodebuild import Listing, Selection, Xcodebuild
from ..freshness import contents_of, is_covered, metadata_of
from ..plan import UNKNOWN, BuildContext, Plan, default_derived_data
from .pods import local_pods, pod_state

_SHOWN = 20


@dataclass(frozen=True)
class XcodePlan(Plan):
    scheme: str | None  # None: the default, which choose_scheme finds
    configuration: str | None
    target_id: str | None  # None: any device of the platform, which is enough to build
    build_args: list[str]
    install_pods: bool
    bundle_id: str | None

    @property
    def title(self) -> str:
        return self.scheme or self.container.stem

    @property
    def destination(self) -> str:
        if self.platform == "macOS":
            return "platform=macOS"
        if self.target_id:
            return f"platform={self.platform},id={self.target_id}"
        return f"generic/platform={self.platform}"

    def selection(self) -> Selection:
        assert self.scheme, "the scheme is chosen first"
        return Selection(
            self.container,
            self.scheme,
            self.configuration,
            self.destination,
            self.output_folder,
            self.build_args,
        )

    def with_counters(self) -> Self:
        build_args = [*XCODE_SETTINGS, *self.build_args]
        return replace(self, output_folder=self.coverage_folder, build_args=build_args)

    def choices(self, context: BuildContext) -> dict[str, Any]:
        schemes = None if self.scheme else _stored_schemes(context)
        scheme = self.scheme or (schemes.default(self.container) if schemes else None)
        # A private scheme picks the configuration too, but the fingerprint skips xcuserdata.
        file = scheme_files(self.container).get(scheme or "")
        return {
            "scheme": scheme or UNKNOWN,
            "private scheme": contents_of(file) if file and "xcuserdata" in file.parts else None,
            "configuration": self.configuration,
            "destination": self.destination,
            "bundle_id setting": self.bundle_id,
            "list of build_args": short_hash(json.dumps(self.build_args)),  # they may hold secrets
            "Xcode version": xcodebuild(context).identity(),
        }

    def other_inputs(self, context: BuildContext, repository: Path) -> list[Path]:
        container = self.container

        def uncovered(paths: list[Path]) -> list[Path]:
            missed = {path for path in paths if not is_covered(path, repository)}
            return sorted(path for path in missed if missed.isdisjoint(path.parents))

        def find() -> dict[str, Any]:
            projects = readable_projects(container)
            named = [path for each in projects for path in each.references]
            with contextlib.suppress(DebuggerError):
                named += workspace_members(container)
            named += [podspec.parent for podspec in local_pods(container.parent).values()]
            xcconfigs = {file for each in projects for file in each.xcconfigs}
            patterns = ("Package.swift", "*/Package.swift")
            manifests = {
                f for p in named if not p.suffix for each in patterns for f in p.glob(each)
            }
            found = {"paths": uncovered(named), "xcconfigs": xcconfigs, "manifests": manifests}
            return {name: sorted(map(str, paths)) for name, paths in found.items()}

        files = [*project_files(container), container.parent / "Podfile.lock"]
        record = context.cached("inputs", list(map(metadata_of, files)), find)
        pairs = itertools.pairwise(self.build_args)
        given = [self.root / value for flag, value in pairs if flag == "-xcconfig"]
        # What these files name can change while the project file does not.
        indirect = with_includes([*map(Path, record["xcconfigs"]), *given])
        indirect += local_dependencies(list(map(Path, record["manifests"])))
        return [*map(Path, record["paths"]), *given, *uncovered(indirect)]

    def resources_among(self, documents: set[str]) -> set[str]:
        text = project_text(self.container)
        return {
            path
            for path in documents
            if any(os.fsencode(f"/* {name} in Resources */") in text for name in path.split("/"))
        }

    def pod_install_reason(self, context: BuildContext) -> str | None:
        return pod_state(context).reason if self.install_pods else None


def xcodebuild(context: BuildContext) -> Xcodebuild:
    return Xcodebuild(context.scope, context.env)


def project_text(container: Path) -> bytes:
    """Return the unparsed text of the container's own projects, for a quick search."""
    return b"".join(file.read_bytes() for file in project_files(container)[:-1] if file.is_file())


def project_files(container: Path) -> list[Path]:
    """List each project's file, and then the workspace's."""
    files = [project / "project.pbxproj" for project in own_projects(container)]
    return [*files, container / "contents.xcworkspacedata"]


@dataclass(frozen=True)
class Schemes:
    names: list[str]
    apps: list[str]  # the ones that build an app
    configurations: list[str]

    def default(self, container: Path) -> str | None:
        """Return the scheme named after the container or its one project, or else the one app."""
        beside = [path for path in own_projects(container) if path.parent == container.parent]
        for path in (container, *(beside if len(beside) == 1 else [])):
            if path.stem in self.names:
                return path.stem
        candidates = self.apps or self.names
        return candidates[0] if len(candidates) == 1 else None


def _stored_schemes(context: BuildContext) -> Schemes | None:
    record = context.read("schemes")
    return Schemes(**record["schemes"]) if record and record["basis"] == _basis(context) else None


def list_schemes(context: BuildContext, derived_data: Path | None = None) -> Schemes:
    """Ask xcodebuild for the schemes. Without it, read them from the project's files."""
    context.scope.progress("Listing schemes")
    projects = readable_projects(context.container)
    apps = {t.name for p in projects for t in p.targets if t.product_type == APPLICATION}
    files = scheme_files(context.container, projects)
    if can_ask := find_program("xcodebuild"):
        derived_data = derived_data or default_derived_data(context.store, context.container)
        listing = xcodebuild(context).listing(context.container, derived_data)
    else:
        listing = Listing("", sorted({*files, *apps}), [], [])
    for name, file in files.items():
        with contextlib.suppress(DebuggerError):
            scheme = read_scheme(file)
            (apps.add if scheme.is_for_an_app else apps.discard)(name)
            # A target and the scheme that runs it are one app.
            if not can_ask and scheme.is_for_an_app and scheme.target not in files:
                apps.discard(scheme.target or "")
    configurations = listing.configurations or [c for p in projects for c in p.configurations]
    schemes = Schemes(
        listing.schemes,
        [name for name in listing.schemes if name in apps],
        list(dict.fromkeys(configurations)),
    )
    if can_ask:
        context.write("schemes", {"basis": _basis(context), "schemes": asdict(schemes)})
    return schemes


def choose_scheme(
    context: BuildContext,
    named: str | None,
    configuration: str | None,
    derived_data: Path | None = None,
) -> str:
    schemes = _stored_schemes(context)
    if schemes is None or (named and named not in schemes.names):
        schemes = list_schemes(context, derived_data)
    # xcodebuild would quietly build the default configuration instead.
    if configuration and schemes.configurations and configuration not in schemes.configurations:
        raise _unknown(context, "configuration", configuration, schemes.configurations)
    if named and named not in schemes.names:
        raise _unknown(context, "scheme", named, schemes.apps + schemes.names)
    if chosen := named or schemes.default(context.container):
        return chosen
    if not schemes.names:
        raise DebuggerError(
            "not_found",
            f"{context.container.name} has no schemes.",
            "In Xcode, tick Shared under Product > Scheme > Manage Schemes.",
        )
    candidates = schemes.apps or schemes.names
    raise DebuggerError(
        "ambiguous",
        f"{len(candidates)} schemes of {context.container.name} could be meant.",
        "Pass scheme as one of the candidates, or set it in .device-debugger.json.",
        candidates=candidates[:_SHOWN],
    )


def _unknown(context: BuildContext, kind: str, name: str, known: list[str]) -> DebuggerError:
    spelled = {each.lower(): each for each in known}
    close = nearest(name, spelled)
    return DebuggerError(
        "not_found",
        f"{context.container.name} has no {kind} {one_line(name, 80)}.",
        (f"Did you mean {spelled[close]}? " if close else "") + "inspect lists them all.",
        candidates=list(dict.fromkeys(known))[:_SHOWN],
    )


def _basis(context: BuildContext) -> list[Any]:
    files = [*project_files(context.container), *scheme_files(context.container).values()]
    return [[file.name, contents_of(file)] for file in files]
