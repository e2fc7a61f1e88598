"""Signing identities in the keychain, and provisioning profiles."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ...core.documents import MISSHAPEN, parse_plist, typed
from ...core.errors import DebuggerError
from ...core.files import read_user_file
from ...core.programs import find_program, run_program
from ...core.scope import Scope
from .project_files import own_projects, read_text, readable_projects

# Xcode 16 moved profiles from the second folder to the first.
_PROFILE_FOLDERS = (
    "Library/Developer/Xcode/UserData/Provisioning Profiles",
    "Library/MobileDevice/Provisioning Profiles",
)
_MAX_PROFILE_BYTES = 2**20
# A revoked or expired identity is listed with its reason after the name.
_IDENTITY = re.compile(r'^[ \t]*\d+\) [0-9A-Fa-f]{40} "(.+)"\s*$', re.MULTILINE)
_NO_IDENTITY = re.compile(r"\b0 valid identities found")
_TEAM = re.compile(r'DEVELOPMENT_TEAM(?:\[[^]\n]{0,80}\])?"?[ \t]*=[ \t]*"?([^\s";/]+)')
_FOR_DEVELOPMENT = ("Apple Development", "iPhone Developer", "iOS Developer")


@dataclass(frozen=True)
class Profile:
    app_id: str  # a bundle id, which may end in *
    expires: datetime
    is_free: bool
    devices: list[str]
    team: str = ""


def development_identities(scope: Scope) -> list[str]:
    names = _IDENTITY.findall(_list_identities(scope))
    return [name for name in dict.fromkeys(names) if name.startswith(_FOR_DEVELOPMENT)]


def has_no_identity(scope: Scope) -> bool:
    """Whether the keychain reports no signing identity. A listed one may still be locked."""
    with contextlib.suppress(DebuggerError):
        return bool(find_program("security") and _NO_IDENTITY.search(_list_identities(scope)))
    return False


def _list_identities(scope: Scope) -> str:
    argv = ["security", "find-identity", "-v", "-p", "codesigning"]
    return run_program(scope, argv, timeout_s=20).stdout


def teams_named(container: Path, build_args: Sequence[str]) -> set[str]:
    """Return the teams that the arguments name, or else the project and its .xcconfig files."""
    if stated := _TEAM.findall("\n".join(build_args)):
        return set(stated)
    named = [path for project in readable_projects(container) for path in project.references]
    named += map(container.parent.joinpath, build_args)
    # A file that is only included, such as an ignored Local.xcconfig, usually lies beside these.
    folders = {path.parent for path in named if path.suffix == ".xcconfig"}
    files = [file for folder in folders for file in folder.glob("*.xcconfig")]
    teams: set[str] = set()
    for file in [*files, *(project / "project.pbxproj" for project in own_projects(container))]:
        with contextlib.suppress(DebuggerError, OSError):
            teams.update(_TEAM.findall(re.sub(r"(?m)^[ \t]*//.*", "", read_text(file))))
    return teams


def local_profiles() -> list[Profile]:
    found = []
    for folder in _PROFILE_FOLDERS:
        for file in (Path.home() / folder).glob("*.mobileprovision"):
            with contextlib.suppress(DebuggerError, OSError):
                found.append(read_profile(read_user_file(file, _MAX_PROFILE_BYTES)))
    return [profile for profile in found if profile]


def read_profile(signed: bytes) -> Profile | None:
    """Parse a profile, whose property list is plain text inside the signed data."""
    start, end = signed.find(b"<?xml"), signed.find(b"</plist>")
    with contextlib.suppress(*MISSHAPEN):
        facts = parse_plist(signed[start:end] + b"</plist>")
        return Profile(
            app_id=facts["Entitlements"]["application-identifier"].partition(".")[2],
            team=facts["Entitlements"]["application-identifier"].partition(".")[0],
            expires=facts["ExpirationDate"].replace(tzinfo=UTC),
            is_free=bool(facts.get("LocalProvision")) or facts.get("TimeToLive") == 7,
            devices=[typed(udid, str) for udid in facts.get("ProvisionedDevices", [])],
        )
    return None
