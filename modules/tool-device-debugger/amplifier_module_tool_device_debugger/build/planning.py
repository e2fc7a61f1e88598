"""From a call's parameters and the settings to a plan."""

import re
from pathlib import Path

from ..capture.finding import target_for
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.project import absolute
from ..core.shell import run_build_step
from ..core.store import short_hash
from ..targets.abilities.launching import Launcher
from ..targets.recent import last_used
from ..targets.target import Target
from ..targets.tiers import list_tiers
from ..tools.xcode_files import own_projects
from ..tools.xcodebuild import require_xcodebuild, signing_args
from .discovery import find_container
from .models import BuildOptions, ProductOptions
from .plan import DERIVED_DATA_AREA, Plan, Workshop

_SYSTEMS = ("watchOS", "tvOS", "visionOS")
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


def prepared_container(call: Call) -> Path:
    """The container, after the command that may generate it."""
    require_xcodebuild()
    if call.settings.pre_build:
        run_build_step(call, call.settings.pre_build, "pre_build command")
    return find_container(call)


def workshop_for(call: Call, container: Path) -> Workshop:
    return Workshop(container, call.store, call.scope, call.tool_env)


def platform_of(target: Target) -> str:
    if target.tier == "host":
        return "macOS"
    system = next((name for name in _SYSTEMS if target.os.startswith(name)), "iOS")
    return f"{system} Simulator" if target.tier == "simulator" else system


def make_plan(call: Call, container: Path, options: ProductOptions, target: Target | None) -> Plan:
    settings = call.settings
    build_args = settings.build_args if options.build_args is None else options.build_args
    _check_build_args(build_args)
    if target and target.tier == "device" and settings.signing_team:
        build_args = [*signing_args(settings.signing_team), *build_args]
    pods = options.install_pods if isinstance(options, BuildOptions) else False
    return Plan(
        root=call.project.root,
        container=container,
        scheme=options.scheme or settings.scheme,
        configuration=options.configuration or settings.configuration,
        platform=platform_of(target) if target else "iOS Simulator",
        target_id=target.id if target else None,
        derived_data=_derived_data(call, container, options.derived_data),
        build_args=build_args,
        install_pods=settings.install_pods if pods is None else pods,
        bundle_id=settings.bundle_id,
    )


def choose_destination(
    call: Call, container: Path, named: str | None, must_run: bool = False
) -> Target | None:
    """A target as launch would choose it, else the last one used. None: any simulator."""
    if named or call.settings.target:
        return target_for(call, Launcher, named)
    if _is_for_mac_only(container):
        return target_for(call, Launcher, "host")
    try:
        return target_for(call, Launcher, None, ["simulator"])
    except DebuggerError as error:
        call.scope.check("choosing a simulator")
        usable = [t for t in list_tiers(call, ["simulator"])[0] if not t.problem]
        # Among several running simulators, tests never pick one.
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


def _is_for_mac_only(container: Path) -> bool:
    files = (project / "project.pbxproj" for project in own_projects(container))
    text = b"".join(file.read_bytes() for file in files if file.is_file())
    return b"SDKROOT = macosx" in text and b"iphoneos" not in text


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
