"""Decides whether `pod install` is due. Only the Podfile beside the container counts."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import DebuggerError
from ...tools.xcode.cocoapods import glob_matcher, read_lockfile, source_globs
from ...tools.xcode.project_files import read_text
from ..freshness import contents_of, files_under
from ..plan import BuildContext

_ANY_SOURCE = ["**/*.{swift,h,hpp,m,mm,c,cc,cpp,metal,xib,storyboard,xcassets,strings,xcstrings}"]
_COMPILED = re.compile(r".*\.(?:swift|mm?|c|cc|cpp)")


@dataclass(frozen=True)
class PodState:
    reason: str | None  # why an install is due
    facts: dict[str, Any]


def local_pods(folder: Path) -> dict[str, Path]:
    """Find the podspec of each pod that is built from a folder on this machine."""
    found = {}
    with contextlib.suppress(DebuggerError):  # pod install will say what is wrong with the lock
        for name, location in read_lockfile(folder / "Podfile.lock").local_paths.items():
            place = Path(os.path.normpath(folder / Path(location).expanduser()))
            specs = (place, place / f"{name}.podspec", place / f"{name}.podspec.json")
            if podspec := next((spec for spec in specs if spec.is_file()), None):
                found[name] = podspec
    return found


def pod_state(context: BuildContext) -> PodState:
    folder = context.container.parent
    if not (folder / "Podfile").is_file():
        return PodState(None, {})
    facts = {
        "podfile": contents_of(folder / "Podfile"),
        "locks": [contents_of(folder / name) for name in ("Podfile.lock", "Pods/Manifest.lock")],
        "pods": {
            name: {"podspec": contents_of(podspec), "files": _files_of(podspec)}
            for name, podspec in local_pods(folder).items()
        },
    }
    known = context.read("pods")
    if not context.container.exists():
        return PodState(f"{context.container.name} has not been generated", facts)
    if facts == known:
        return PodState(None, facts)
    reason = _lock_mismatch(folder)
    return PodState(reason or (_change(known, facts) if known else _unlisted(folder, facts)), facts)


def remember_pods(context: BuildContext, state: PodState) -> None:
    if state.facts:
        context.write("pods", state.facts)


def _files_of(podspec: Path) -> list[str]:
    globs = source_globs(podspec)
    is_source = glob_matcher(_ANY_SOURCE if globs is None else globs)
    start = len(str(podspec.parent)) + 1
    files = files_under(podspec.parent, lambda n: n[0] == "." or n in ("node_modules", "Pods"))
    return sorted(file[start:] for file in files if is_source(file[start:]))


def _lock_mismatch(folder: Path) -> str | None:
    lock, manifest = folder / "Podfile.lock", folder / "Pods/Manifest.lock"
    if not lock.is_file() or not manifest.is_file():
        return "the pods have not been installed"
    if read_text(lock) != read_text(manifest):
        return "Podfile.lock differs from Pods/Manifest.lock"
    return None


def _change(known: dict[str, Any], facts: dict[str, Any]) -> str | None:
    if known["locks"] != facts["locks"]:  # someone ran pod install, so the Podfile is applied
        known = known | {"podfile": facts["podfile"]}
    if known["podfile"] != facts["podfile"]:
        return "the Podfile changed"
    for name, pod in facts["pods"].items():
        before = known["pods"].get(name, pod)
        if before["podspec"] != pod["podspec"]:
            return f"the podspec of {name} changed"
        if added := sorted(set(pod["files"]) - set(before["files"])):
            return f"{added[0]} was added to the local pod {name}"
        if removed := sorted(set(before["files"]) - set(pod["files"])):
            return f"{removed[0]} was removed from the local pod {name}"
    return None


def _unlisted(folder: Path, facts: dict[str, Any]) -> str | None:
    """Find a local pod's source that the Pods project lacks. Used before any install of ours."""
    generated = "".join(map(read_text, folder.glob("Pods/*.xcodeproj/project.pbxproj")))
    for name, pod in facts["pods"].items() if generated else ():
        for file in filter(_COMPILED.fullmatch, pod["files"]):
            if Path(file).name not in generated:
                return f"{file} of the local pod {name} is not in the Pods project"
    return None
