"""Works out which project, destination and plan a call's parameters and settings mean."""

import re
from pathlib import Path

from ...capture.lookup import target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.project import CONTAINER_SUFFIXES, absolute
from ...core.store import short_hash
from ...targets.abilities.apps import Launcher
from ...targets.choice import last_used
from ...targets.target import HOST_ID, Target
from ...targets.tiers import list_tiers
from ...tools.git import repository_of
from ...tools.xcode.xcodebuild import signing_args
from ..models import BuildOptions, ProductOptions
from ..plan import DERIVED_DATA_AREA
from ..products import platform_of
from .plan import XcodePlan, project_text

_OUR_FLAGS = {
    "-scheme": "scheme",
    "-target": "scheme",
    "-configuration": "configuration",
    "-destination": "target",
    "-derivedDataPath": "derived_data",
    "-project": "project",
    "-workspace": "project",
    "-resultBundlePath": "the reply's result_bundle",
}
_SOURCES = ("*.swift", "*.m", "*/*.swift", "*/*.m")
_ACTIONS = ("build", "clean", "test", "archive", "install", "analyze")
# With these xcodebuild exits 0 and builds nothing, so the old product would pass for a new one.
_NO_BUILD = re.compile(
    r"-(?:n|dry-run|list|version|usage|help|license|showsdks|showdestinations|showTestPlans"
    r"|showBuildSettings(?:ForIndex)?|resolvePackageDependencies|enumerate-tests)"
    r"|test-without-building|installsrc"
)


def has_xcode_project(call: Call) -> bool:
    """Say whether there is a project, or the settings say how to generate one."""
    stated = call.project.container or call.settings.workspace or call.settings.pre_build
    return bool(stated or _nearest_containers(call))


def find_container(call: Call) -> Path:
    """Find the project or workspace. A Podfile means the workspace, even before it exists."""
    project = call.project
    if project.container:
        return project.container
    if call.settings.workspace:
        return _from_settings(absolute(call.settings.workspace, project.root))
    if found := _nearest_containers(call):
        return _choose(found)
    raise DebuggerError(
        "not_found",
        f"There is no .xcworkspace or .xcodeproj in {project.start}, above it or in ios/.",
        "Pass project, or set pre_build to the command that generates it (xcodegen, tuist).",
    )


def _nearest_containers(call: Call) -> list[Path]:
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
    # A branch switch can leave an empty project that holds only ignored user data.
    empty = [entry for entry in entries if [e.name for e in entry.glob("*")] == ["xcuserdata"]]
    is_inner = folder.suffix == ".xcodeproj"
    return [e for e in entries if e.is_dir() and e not in empty and not is_inner]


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


def make_plan(
    call: Call, container: Path, options: ProductOptions, target: Target | None
) -> XcodePlan:
    settings = call.settings
    build_args = settings.build_args if options.build_args is None else options.build_args
    _check_build_args(build_args)
    if target and target.traits.needs_signing and settings.signing_team:
        build_args = [*signing_args(settings.signing_team), *build_args]
    pods = options.install_pods if isinstance(options, BuildOptions) else False
    return XcodePlan(
        root=call.project.root,
        container=container,
        scheme=options.scheme or settings.scheme,
        configuration=options.configuration or settings.configuration,
        platform=platform_of(target) if target else "iOS Simulator",
        target_id=target.id if target else None,
        output_folder=_derived_data(call, container, options.derived_data),
        build_args=build_args,
        install_pods=settings.install_pods if pods is None else pods,
        bundle_id=settings.bundle_id,
    )


def choose_destination(
    call: Call, container: Path, named: str | None, must_run: bool = False
) -> Target | None:
    """Choose a target as launch would, or else the last one used. None means any simulator."""
    if named or call.settings.target:
        return target_for(call, Launcher, named)
    text = project_text(container)
    if b"SDKROOT = macosx" in text and b"iphoneos" not in text:
        return target_for(call, Launcher, HOST_ID)
    try:
        return target_for(call, Launcher, None, ["simulator"])
    except DebuggerError as error:
        call.scope.check("choosing a simulator")
        usable = [t for t in list_tiers(call, ["simulator"])[0] if not t.problem]
        # Tests must not guess among several running simulators.
        if must_run and any(target.is_running for target in usable):
            raise
        found = next((target for target in usable if target.id == last_used(call)), None)
        if found or not must_run:
            return found
        if error.code == "ambiguous":
            raise
        raise DebuggerError(
            "not_found",
            "There is no simulator to run the tests on.",
            "Pass target, or make one with create_sim; doctor says what is missing.",
        ) from None


def _derived_data(call: Call, container: Path, named: str | None) -> Path:
    if named:
        folder = call.project.path(named)
    elif call.settings.derived_data:
        folder = absolute(call.settings.derived_data, call.project.root)
    else:
        return call.store.area(DERIVED_DATA_AREA) / f"x{short_hash(str(container.parent))}"
    # Edits under DerivedData do not count as changes, so it must hold no sources.
    sources = (file for pattern in _SOURCES for file in folder.glob(pattern))
    if folder.is_file() or container.is_relative_to(folder) or any(sources):
        raise DebuggerError(
            "invalid_input",
            f"derived_data {folder} is a file, or holds the project or its sources.",
            "Name a folder that is only for build products.",
        )
    return folder


def _check_build_args(words: list[str]) -> None:
    for before, word in zip(["", *words], words, strict=False):
        if _NO_BUILD.fullmatch(word):
            raise DebuggerError(
                "invalid_input",
                f"build_args cannot hold {word}: nothing would be built.",
                "Leave it out. inspect answers questions about the project.",
            )
        is_action = word in _ACTIONS and not before.startswith("-")
        if word in _OUR_FLAGS or is_action:
            raise DebuggerError(
                "invalid_input",
                f"build_args cannot hold {word}: the build and its product would disagree.",
                f"Use {_OUR_FLAGS.get(word, 'the build, test or clean operation')} instead.",
            )
