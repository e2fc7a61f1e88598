"""Works out which scheme, destination and plan a call's parameters and settings mean."""

import re
from pathlib import Path

from ...capture.lookup import target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.project import absolute
from ...core.text import one_line
from ...targets.abilities.apps import Launcher
from ...targets.choice import ambiguous, last_used, preferred_simulator
from ...targets.target import HOST_ID, Target
from ...targets.tiers import list_tiers
from ...tools.xcode.xcodebuild import signing_args
from ..models import BuildOptions, ProductOptions
from ..plan import default_derived_data
from ..products import platform_of
from ..runs import context_for
from .plan import XcodePlan
from .platforms import MAC, SchemePlatforms, scheme_platforms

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
_SETS_THE_SDK = re.compile(r"-sdk$|-xcconfig$|SDKROOT=|SUPPORTED_PLATFORMS=")
_ACTIONS = ("build", "clean", "test", "archive", "install", "analyze")
# With these xcodebuild exits 0 and builds nothing, so the old product would pass for a new one.
_NO_BUILD = re.compile(
    r"-(?:n|dry-run|list|version|usage|help|license|showsdks|showdestinations|showTestPlans"
    r"|showBuildSettings(?:ForIndex)?|resolvePackageDependencies|enumerate-tests)"
    r"|test-without-building|installsrc"
)


def is_mac_scheme(call: Call, container: Path, scheme: str | None) -> bool:
    """Say whether a scheme builds only for macOS. None means the setting's, or the default."""
    platforms = scheme_platforms(context_for(call, container))
    return platforms.systems_of(scheme or call.settings.scheme) == {MAC}


def make_plan(
    call: Call, container: Path, options: ProductOptions, target: Target | None
) -> XcodePlan:
    settings = call.settings
    build_args = settings.build_args if options.build_args is None else options.build_args
    _check_build_args(build_args)
    if isinstance(options, BuildOptions) and options.product:
        raise DebuggerError(
            "invalid_input",
            "product names a product of a Swift package, and this build is Xcode's.",
            "Pass scheme instead, or project as the folder that holds Package.swift.",
        )
    if target and target.traits.needs_signing and settings.signing_team:
        build_args = [*signing_args(settings.signing_team), *build_args]
    pods = options.install_pods if isinstance(options, BuildOptions) else False
    platforms = scheme_platforms(context_for(call, container))
    scheme = options.scheme or settings.scheme
    system = _other_system(platforms.systems_of(scheme)) or "iOS"
    platform = platform_of(target) if target else f"{system} Simulator"
    if not any(map(_SETS_THE_SDK.match, build_args)):
        scheme = _scheme_for(platforms, scheme, platform)
    return XcodePlan(
        root=call.project.root,
        container=container,
        scheme=scheme,
        configuration=options.configuration or settings.configuration,
        platform=platform,
        target_id=target.id if target else None,
        output_folder=_derived_data(call, container, options.derived_data),
        build_args=build_args,
        install_pods=settings.install_pods if pods is None else pods,
        bundle_id=settings.bundle_id,
    )


def _scheme_for(platforms: SchemePlatforms, named: str | None, platform: str) -> str | None:
    """Choose a scheme that suits the platform. None leaves the choice to `choose_scheme`."""
    system = platform.removesuffix(" Simulator")
    scheme = named or platforms.instead_of_default(system)
    if system != MAC and platforms.systems_of(scheme) == {MAC}:
        others = platforms.apps_for(system)
        name = one_line(scheme or platforms.default or platforms.container.name, 80)
        raise DebuggerError(
            "mismatch",
            f"{name} builds only for macOS, and the target needs a build for {platform}.",
            "Pass target=host" + (", or scheme as one of the candidates." if others else "."),
            candidates=others[:10],
        )
    return scheme


def _other_system(systems: set[str]) -> str | None:
    """Name the system of a scheme that is for a watch, a TV or a headset, and not for iOS."""
    return None if "iOS" in systems else min(systems - {MAC}, default=None)


def choose_destination(
    call: Call,
    container: Path,
    named: str | None,
    must_run: bool = False,
    scheme: str | None = None,
) -> Target | None:
    """Choose a target as launch would, or else the last one used. None means any simulator."""
    if named:
        return target_for(call, Launcher, named)
    platforms = scheme_platforms(context_for(call, container))
    systems = platforms.systems_of(scheme or call.settings.scheme)
    # A scheme in the call outranks a target in the settings.
    if systems == {MAC} and (scheme or not call.settings.target):
        return target_for(call, Launcher, HOST_ID)
    if call.settings.target:
        return target_for(call, Launcher, None)
    if system := _other_system(systems):
        return _simulator_of(call, system, must_run)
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
        if preferred := preferred_simulator(usable):
            return preferred
        if error.code == "ambiguous":
            raise
        raise DebuggerError(
            "not_found",
            "There is no simulator to run the tests on.",
            "Pass target, or make one with create_sim; doctor says what is missing.",
        ) from None


def _simulator_of(call: Call, system: str, must_run: bool) -> Target | None:
    listed = list_tiers(call, ["simulator"])[0]
    usable = [target for target in listed if not target.problem and target.os.startswith(system)]
    running = [target for target in usable if target.is_running]
    candidates = running or [t for t in usable if t.id == last_used(call)] or usable
    if len(candidates) == 1 or not must_run:
        return candidates[0] if len(candidates) == 1 else None
    if candidates:
        raise ambiguous(f"{len(candidates)} {system} simulators could run the tests.", candidates)
    raise DebuggerError(
        "not_found",
        f"There is no {system} simulator to run the tests on.",
        "Pass target, or make one with create_sim; doctor says what is missing.",
    )


def _derived_data(call: Call, container: Path, named: str | None) -> Path:
    folder = named_output_folder(call, container, named)
    return folder or default_derived_data(call.store, container)


def named_output_folder(call: Call, container: Path, named: str | None) -> Path | None:
    """Return the folder that `derived_data` names, in the call or the settings."""
    if named:
        folder = call.project.path(named)
    elif call.settings.derived_data:
        folder = absolute(call.settings.derived_data, call.project.root)
    else:
        return None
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
