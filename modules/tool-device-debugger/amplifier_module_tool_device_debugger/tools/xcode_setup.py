"""Which Xcode is in use, and whether it has been set up."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.programs import Completed, find_program, run_program
from ..core.scope import Scope

_ASK_S = 30.0


@dataclass(frozen=True)
class XcodeSetup:
    scope: Scope
    env: Mapping[str, str]

    @property
    def stated_folder(self) -> str | None:
        """DEVELOPER_DIR, which outranks xcode-select."""
        return self.env.get("DEVELOPER_DIR") or os.environ.get("DEVELOPER_DIR") or None

    def folder(self) -> str | None:
        if self.stated_folder or not find_program("xcode-select"):
            return self.stated_folder
        done = run_program(self.scope, ["xcode-select", "-p"], timeout_s=_ASK_S)
        return None if done.exit_code else done.stdout.strip()

    def xcodebuild(self, *words: str) -> Completed:
        return run_program(self.scope, ["xcodebuild", *words], timeout_s=_ASK_S, env=self.env)


def parse_version(text: str) -> str | None:
    """As "Xcode 26.5 (17F42)", from `xcodebuild -version`."""
    found = re.search(r"^(Xcode \d.{0,100}?)\s*^Build version (\S+)", text, re.MULTILINE)
    return f"{found[1]} ({found[2]})" if found else None


def installed_xcodes() -> list[Path]:
    """Those in the usual places, with plain Xcode.app first."""
    places = (Path("/Applications"), Path.home() / "Applications")
    found = [app for place in places for app in sorted(place.glob("Xcode*.app"), reverse=True)]
    whole = [app for app in found if (app / "Contents/Developer").is_dir()]
    return sorted(whole, key=lambda app: app.name != "Xcode.app")
