"""Recognising a React Native or Expo project, and which of its files Metro serves."""

import contextlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..core.documents import MISSHAPEN
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.text import decode_saved

METRO_JOB = "metro"
_MAX_MANIFEST_BYTES = 2**22
_SCRIPT = re.compile(r".*\.(?:[cm]?js|jsx|tsx?)")
# Scripts that the native build reads: settings, plugins, and the specs that code is generated from.
_FOR_THE_BUILD = re.compile(
    r"(?:.*/)?(?:[^/]*\.config\.\w+|app\.plugin\.\w+|Native[^/]*|[^/]*NativeComponent\.\w+"
    r"|[^/]*\.nitro\.ts|(?:ios|plugins?|scripts)/.*)"
)
_INSTALLERS = {"yarn.lock": "yarn", "pnpm-lock.yaml": "pnpm", "bun.lock": "bun", "bun.lockb": "bun"}


@dataclass(frozen=True)
class ScriptProject:
    root: Path  # the folder of package.json
    is_expo: bool

    @property
    def install_command(self) -> str:
        found = (tool for name, tool in _INSTALLERS.items() if self.nearest(name))
        return f"{next(found, 'npm')} install"

    @property
    def is_installed(self) -> bool:
        return bool(self.nearest("node_modules/react-native/package.json"))

    def nearest(self, relative: str) -> Path | None:
        """Find a file here or further up, where a monorepo keeps its packages."""
        paths = (folder / relative for folder in (self.root, *self.root.parents))
        return next(filter(Path.exists, paths), None)


def script_project(folders: Iterable[Path]) -> ScriptProject | None:
    """Return the first of these folders whose package.json depends on React Native."""
    for folder in folders:
        with contextlib.suppress(DebuggerError, OSError, *MISSHAPEN):
            text = decode_saved(read_user_file(folder / "package.json", _MAX_MANIFEST_BYTES))
            needs = json.loads(text)["dependencies"]
            if "react-native" in needs:
                return ScriptProject(folder, "expo" in needs)
    return None


def project_around(container: Path) -> ScriptProject | None:
    """Return the React Native project that an Xcode project is the native part of."""
    return script_project([container.parent, container.parent.parent])


def has_own_scripts(app: Path) -> bool:
    """Whether a built app holds its JavaScript. Only a Debug build for a simulator does not."""
    return any(app.glob("*.jsbundle"))


def served_scripts(container: Path, app: Path, top: Path, paths: Iterable[str]) -> set[str]:
    """Choose the paths that this app gets from Metro as it runs. They are given from `top`."""
    scripts = {
        path
        for path in paths
        if _SCRIPT.fullmatch(path)
        and not _FOR_THE_BUILD.fullmatch(path)
        and not path.startswith("/")
    }
    project = project_around(container) if scripts else None
    if not project or has_own_scripts(app):
        return set()
    is_apart = container.parent != project.root
    return {p for p in scripts if not (is_apart and (top / p).is_relative_to(container.parent))}
