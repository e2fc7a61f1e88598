"""What only an iOS launch needs: a choice among simulators and phones, and a language."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from ...build.products import read_bundle
from ...build.xcode.containers import find_container
from ...capture.lookup import nearby_captures, running_captures
from ...core.call import Call
from ...core.errors import DebuggerError
from ...targets.abilities.apps import App
from ...targets.choice import ambiguous, last_used, preferred_simulator
from ...targets.target import APP_TIERS, Target
from ...targets.tiers import list_tiers
from ...tools.xcode import signing
from .models import BUILD_PARAMETERS, Launch


def ios_target(call: Call, request: Launch, replaces: Sequence[str], notes: list[str]) -> Target:
    """Choose the running app's target, else a booted simulator, else the project's last.

    Failing those, a connected phone is chosen if the app can run there, or else an iPhone to boot.
    """
    # A restart goes where its app was, even if that has since crashed.
    replaced = [c for c in nearby_captures(call) if c.id in replaces and c.target.tier in APP_TIERS]
    in_use = {capture.target.id for capture in replaced or running_captures(call)}
    listed, failures = list_tiers(call, APP_TIERS)
    usable = [target for target in listed if not target.problem]
    up = [target for target in usable if target.is_running]
    # A watch that was booted along with its phone is not where an iOS app goes.
    up = [target for target in up if not target.os.startswith("watchOS")] or up
    booted = [target for target in up if target.traits.is_simulated]
    candidates = (
        [target for target in up if target.id in in_use]
        or booted
        or [target for target in usable if target.id == last_used(call)]
    )
    if not candidates and (simulator := preferred_simulator(usable)):
        obstacle = _why_not_on_a_phone(call, request) if up else None
        if obstacle:
            notes.append(f"Not launched on {' or '.join(t.name for t in up)}: {obstacle}.")
        if obstacle or not up:
            return simulator
    candidates = candidates or up or usable or [t for t in listed if t.state == "unpaired"]
    if len(candidates) > 1:
        state = "are running" if up else "could run the app, and none is booted"
        raise ambiguous(f"{len(candidates)} targets {state}.", candidates)
    if candidates:
        return candidates[0]
    if failures:
        raise failures[0]
    raise DebuggerError(
        "not_ready",
        "This is an iOS app, and there is no usable simulator or phone here.",
        "doctor says what is missing. To run a program on this machine instead, pass program.",
    )


def _why_not_on_a_phone(call: Call, request: Launch) -> str | None:
    """Say why a phone could not run the app. None if it could, or if that cannot be told yet."""
    settings = call.settings
    asks_to_build = not request.model_fields_set.isdisjoint(BUILD_PARAMETERS)
    if request.bundle_id and not asks_to_build and not request.app_path:
        return None  # an installed app needs no signing
    if app_path := request.app_path or (None if asks_to_build else settings.app_path):
        platform = app_path  # until build_command has made it, only Xcode's folder name tells
        with contextlib.suppress(DebuggerError):
            platform = read_bundle(call.project.path(app_path)).platform or ""
        is_for_simulator = re.search("iOS Simulator|-iphonesimulator/", platform)
        return "the app is a simulator build" if is_for_simulator else None
    try:
        container = find_container(call)
    except DebuggerError:
        if not settings.pre_build:
            return None
        container = None
    if signing.has_no_identity(call.scope):
        return "this Mac has no signing identity"
    if settings.signing_team or container is None:
        return None
    build_args = settings.build_args if request.build_args is None else request.build_args
    teams = signing.teams_named(container, build_args)
    if not teams:
        return "the project names no team, and signing_team is not set"
    # A clone of someone else's project names their team.
    ours = {profile.team for profile in signing.local_profiles()}
    if ours and teams.isdisjoint(ours) and not any("$" in team for team in teams):
        return "this Mac has no profile of the project's team, and signing_team is not set"
    return None


def with_language(args: list[str], request: Launch) -> list[str]:
    """Add the arguments that override the app's user defaults for one launch, as Xcode does."""
    language = request.language and f"({request.language})"
    for flag, value in (("-AppleLanguages", language), ("-AppleLocale", request.locale)):
        if value:
            pairs = zip(["", *args], args, strict=False)
            args = [*(word for before, word in pairs if flag not in (before, word)), flag, value]
    return args


def language_notes(app: App, language: str | None) -> list[str]:
    """Warn if the bundle lacks the language, since iOS then silently shows another."""
    if not language or not app.path:
        return []
    known = {folder.stem for folder in Path(app.path).glob("*.lproj")} - {"Base"}
    with contextlib.suppress(DebuggerError):
        info = read_bundle(Path(app.path)).info
        declared = info.get("CFBundleLocalizations")
        known |= set(map(str, declared if isinstance(declared, list) else []))
        known.add(str(info.get("CFBundleDevelopmentRegion") or "en"))
    if not known or _base(language) in map(_base, known):
        return []
    return [
        f"{app.name} has no {language} localization (it has {', '.join(sorted(known)[:12])}), "
        "so it may show another language."
    ]


def _base(language: str) -> str:
    return re.split("[-_]", language)[0].lower()
