"""A fingerprint of what a build reads: git's commits, and every file that git cannot vouch for."""

import contextlib
import itertools
import os
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.store import short_hash
from ..tools import git
from ..tools.xcode_files import own_projects, readable_projects, workspace_members
from .plan import Plan, Workshop
from .pods import local_pods
from .stamps import ABSENT, contents_of, digest_of, files_under, metadata_of

_VERSION = 1
_MAX_FOLDER_FILES = 200_000
_ITEMISED_FILES = 200
# Timestamps are coarse, so those of a file that has just changed do not stand for its contents.
_SETTLED_NS = 2 * 10**9
_NEVER_READ = re.compile(
    r"\.git|\.DS_Store|xcuserdata|DerivedData|\.build|\.swiftpm|__pycache__|\.venv|\.idea|\.vscode"
    r"|\.github|\.gitignore|\.gradle|\.amplifier|\.claude|\.(?:pytest|mypy|ruff)_cache|node_modules"
    r"|\.device-debugger\.json|\.xcodebug\.json|.*\.(?:xcresult|xcuserstate|swp|flow\.yaml)"
)
_IGNORED_OUTPUT = re.compile(
    r"(?:.*/)?(?:venv|\.dart_tool|\.expo|coverage|test_output|vendor/bundle|[^/]*\.log)/?"
    r"|(?:ios/|android/(?:app/)?)?build/"
)
_INSTALL_MARKERS = (".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".modules.yaml")
_NOTES = re.compile(
    r"(?:.*/)?(?:README|CHANGELOG|CONTRIBUTING|AGENTS|CLAUDE)(?:\.(?:md|markdown|rst|txt))?"
    r"|LICEN[CS]E(?:\.txt)?|(?:docs?/.*|[^/]*)\.(?:md|markdown|rst|adoc)",
    re.IGNORECASE,
)


@dataclass
class Fingerprint:
    commits: dict[str, str] = field(default_factory=dict)  # by repository
    files: dict[str, list[str]] = field(default_factory=dict)  # [contents, metadata] by path
    doubt: str | None = None  # why it cannot be relied on


def take_fingerprint(shop: Workshop, plan: Plan, earlier: Fingerprint | None) -> Fingerprint:
    """`earlier` only saves reading files again."""
    repository = git.repository_of(plan.container.parent)
    if repository is None:
        return Fingerprint(doubt="the project is not in a git repository")
    survey = _Survey(shop, plan, earlier.files if earlier else {})
    try:
        survey.add_repository(repository)
        for path in _named_elsewhere(shop, plan, repository):
            survey.add(path)
    except DebuggerError as error:
        shop.scope.check("looking for changes")
        return Fingerprint(doubt=error.message.rstrip("."))
    return survey.found


def changed_files(shop: Workshop, old: Fingerprint, new: Fingerprint) -> list[str]:
    changed = {
        path
        for path in old.files.keys() | new.files.keys()
        if old.files.get(path, [None])[0] != new.files.get(path, [None])[0]
    }
    for repository in old.commits.keys() | new.commits.keys():
        before, after = old.commits.get(repository, ""), new.commits.get(repository, "")
        if before != after:
            try:
                between = git.changed_between(shop.scope, Path(repository), before, after)
                changed.update(f"{repository}/{name}" for name in between if _may_be_read(name))
            except DebuggerError:  # the old commit is gone, or there was none
                shop.scope.check("looking for changes")
                changed.add(repository)
    return _without_notes(shop, changed)


def touched_since(shop: Workshop, fingerprint: Fingerprint, moment_ns: int) -> list[str]:
    """Tracked files written since then, even if they were put back as they were."""
    touched = set()
    for repository in fingerprint.commits:
        for name in git.index(shop.scope, Path(repository)).files:
            with contextlib.suppress(OSError):
                if Path(repository, name).stat().st_ctime_ns > moment_ns and _may_be_read(name):
                    touched.add(f"{repository}/{name}")
    return _without_notes(shop, touched)


def _may_be_read(relative: str) -> bool:
    return not any(map(_NEVER_READ.fullmatch, relative.split("/")))


def _without_notes(shop: Workshop, paths: set[str]) -> list[str]:
    """A README is no input, unless the project copies it into the app."""
    top = f"{git.repository_of(shop.container.parent)}/"
    notes = {path for path in paths if _NOTES.fullmatch(path.removeprefix(top))}
    if notes:
        files = (project / "project.pbxproj" for project in own_projects(shop.container))
        text = b"".join(file.read_bytes() for file in files if file.is_file())
        notes = {
            path
            for path in notes
            if not any(
                os.fsencode(f"/* {name} in Resources */") in text
                for name in path.removeprefix(top).split("/")
            )
        }
    return sorted(paths - notes)


class _Survey:
    def __init__(self, shop: Workshop, plan: Plan, earlier: dict[str, list[str]]) -> None:
        self.found = Fingerprint()
        self._shop = shop
        self._earlier = earlier
        self._ours = tuple(f"{path.resolve()}/" for path in (plan.derived_data, shop.store.root))

    def add_repository(self, repository: Path) -> None:
        status = git.status(self._shop.scope, repository)
        self.found.commits[str(repository)] = status.head
        submodules, unwatched = self._blind_spots(repository)
        ignored = [name for name in status.ignored if not _IGNORED_OUTPUT.fullmatch(name)]
        for name in {*status.dirty, *ignored, *unwatched}.difference(submodules):
            if name.endswith("node_modules/"):
                for marker in _INSTALL_MARKERS:
                    self.add(repository / name / marker)
            elif _may_be_read(name):
                self.add(repository / name)
        for name in submodules:
            if (repository / name / ".git").exists():
                self.add_repository(repository / name)

    def add(self, path: Path) -> None:
        if f"{path}/".startswith(self._ours):
            return
        if not path.is_dir():
            self._add_file(str(path))
            return
        self._shop.scope.check("looking for changes")
        walk = itertools.islice(files_under(path, _is_never_read), _MAX_FOLDER_FILES)
        files = list(walk)
        if len(files) == _MAX_FOLDER_FILES:
            self.found.doubt = f"{path} holds too many files to check"
        files = [file for file in files if not file.startswith(self._ours)]
        if len(files) > _ITEMISED_FILES:
            self.found.files[str(path)] = [digest_of(files), ""]
        else:
            for file in files:
                self._add_file(file)

    def _add_file(self, path: str) -> None:
        metadata = metadata_of(path)
        known = self._earlier.get(path)
        if known and known[1] == metadata:
            self.found.files[path] = known
            return
        is_settled = (
            metadata == ABSENT or time.time_ns() - int(metadata.split("-")[0]) > _SETTLED_NS
        )
        self.found.files[path] = [contents_of(Path(path)), metadata if is_settled else ""]

    def _blind_spots(self, repository: Path) -> tuple[list[str], list[str]]:
        memory = self._shop.memory(f"index-{short_hash(str(repository))}")
        basis = metadata_of(git.index_file(repository))
        record = read_record(memory, _VERSION)
        if not record or record["basis"] != basis:
            index = git.index(self._shop.scope, repository)
            record = {"basis": basis, "submodules": index.submodules, "unwatched": index.unwatched}
            write_record(memory, _VERSION, record)
        return record["submodules"], record["unwatched"]


def _is_never_read(name: str) -> bool:
    return bool(_NEVER_READ.fullmatch(name))


def _named_elsewhere(shop: Workshop, plan: Plan, repository: Path) -> list[Path]:
    """Packages, pods and files that the project names, where git's answer does not reach."""
    container = plan.container
    sources = [project / "project.pbxproj" for project in own_projects(container)]
    sources += [container / "contents.xcworkspacedata", container.parent / "Podfile.lock"]
    basis = [metadata_of(source) for source in sources]
    record: dict[str, Any] | None = read_record(shop.memory("elsewhere"), _VERSION)
    if not record or record["basis"] != basis:
        named = [path for project in readable_projects(container) for path in project.references]
        with contextlib.suppress(DebuggerError):
            named += workspace_members(container)
        named += [podspec.parent for podspec in local_pods(container.parent).values()]
        unseen = {
            path
            for path in named
            if not path.is_relative_to(repository)
            or _is_passed_over(path.relative_to(repository).as_posix())
        }
        outermost = [path for path in unseen if unseen.isdisjoint(path.parents)]
        record = {"basis": basis, "paths": sorted(map(str, outermost))}
        write_record(shop.memory("elsewhere"), _VERSION, record)
    pairs = itertools.pairwise(plan.build_args)
    xcconfigs = [plan.root / value for flag, value in pairs if flag == "-xcconfig"]
    return [*map(Path, record["paths"]), *xcconfigs]


def _is_passed_over(relative: str) -> bool:
    folders = itertools.accumulate(f"{part}/" for part in relative.split("/"))
    return not _may_be_read(relative) or any(map(_IGNORED_OUTPUT.fullmatch, folders))
