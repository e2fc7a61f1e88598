"""Decides whether the last build can be reused, without running the build system.

It compares fingerprints of the sources: git's commits, plus every file that may differ from them.
Any doubt means building again.
"""

import contextlib
import hashlib
import itertools
import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import DebuggerError
from ..core.store import short_hash
from ..core.text import counted
from ..tools import git
from .plan import UNKNOWN, BuildContext, Plan
from .react_native import served_scripts
from .sources import DOCUMENTS, NEVER_READ, SETTLED_NS

_ABSENT = "absent"
_HASHED_BYTES = 16 * 2**20
_MAX_FOLDER_FILES = 200_000
_ITEMISED_FILES = 200
_IGNORED_OUTPUT = re.compile(
    r"(?:.*/)?(?:venv|\.dart_tool|\.expo|coverage|test_output|vendor/bundle|[^/]*\.log)/?"
    r"|(?:ios/|android/(?:app/)?)?build/"
)
_INSTALL_MARKERS = (".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".modules.yaml")


@dataclass
class Fingerprint:
    commits: dict[str, str] = field(default_factory=dict)  # by repository
    files: dict[str, list[str]] = field(default_factory=dict)  # [contents, metadata] by path
    doubt: str | None = None  # why it cannot be relied on


@dataclass(frozen=True)
class LastBuild:
    choices: dict[str, Any]
    fingerprint: Fingerprint
    edited_meanwhile: list[str]
    app_path: str
    product: str  # its product_stamp
    build: dict[str, Any]  # the reply's `build` field


@dataclass
class Freshness:
    last: LastBuild | None
    needs_pod_install: bool
    reasons: list[str]  # why a build is needed
    files: list[str] = field(default_factory=list)

    @property
    def reusable(self) -> LastBuild | None:
        return None if self.reasons else self.last


def assess(context: BuildContext, plan: Plan) -> Freshness:
    pods, last = plan.pod_install_reason(context), last_build(context, plan)
    found = Freshness(last, bool(pods), [pods] if pods else [])
    if last is None:
        found.reasons.append("there is no finished build to reuse")
        return found
    for name, value in plan.choices(context).items():
        if last.choices.get(name) != value:
            found.reasons.append(f"the {'project' if value is UNKNOWN else name} changed")
    product = Path(last.app_path)
    if product_stamp(product, *plan.loaded_by(product)) != last.product:
        found.reasons.append("the built app was deleted or altered")
    now = take_fingerprint(context, plan, last.fingerprint)
    if doubt := now.doubt or last.fingerprint.doubt:
        found.reasons.append(f"changes cannot be tracked: {doubt}")
        return found
    changed = _for_the_build(plan, last, changed_files(context, plan, last.fingerprint, now))
    edited = _for_the_build(plan, last, last.edited_meanwhile)
    if changed:
        found.reasons.append(f"{counted(len(changed), 'file')} changed")
    if edited:
        found.reasons.append("files were edited during the last build")
    found.files = sorted({*changed, *edited})
    return found


def last_build(context: BuildContext, plan: Plan) -> LastBuild | None:
    record = context.read(_record_name(plan)) or {}
    try:
        return LastBuild(fingerprint=Fingerprint(**record.pop("fingerprint")), **record)
    except (KeyError, TypeError):
        return None


def remember_build(context: BuildContext, plan: Plan, build: LastBuild) -> None:
    context.write(_record_name(plan), asdict(build))


def forget_build(context: BuildContext, plan: Plan) -> None:
    """Drop the record. Call this before building, so that a killed build is never reused."""
    context.record_file(_record_name(plan)).unlink(missing_ok=True)


def _record_name(plan: Plan) -> str:
    return f"build-{short_hash(f'{plan.output_folder} {plan.platform}{plan.variant}')}"


def take_fingerprint(context: BuildContext, plan: Plan, earlier: Fingerprint | None) -> Fingerprint:
    """Fingerprint the inputs. Files that are unchanged since `earlier` are not read again."""
    repository = git.repository_of(plan.container.parent)
    folders = [] if repository else plan.source_folders()
    if not repository and not folders:
        return Fingerprint(doubt="the project is not in a git repository")
    scan = _Scan(context, plan, earlier.files if earlier else {})
    try:
        if repository:
            scan.add_repository(repository)
        for path in plan.other_inputs(context, repository) if repository else folders:
            scan.add(path)
    except DebuggerError as error:
        context.scope.check("looking for changes")
        return Fingerprint(doubt=error.message.rstrip("."))
    return scan.found


def changed_files(
    context: BuildContext, plan: Plan, old: Fingerprint, new: Fingerprint
) -> list[str]:
    changed = {
        path
        for path in old.files.keys() | new.files.keys()
        if old.files.get(path, [None])[0] != new.files.get(path, [None])[0]
    }
    for repository in old.commits.keys() | new.commits.keys():
        before, after = old.commits.get(repository, ""), new.commits.get(repository, "")
        if before != after:
            try:
                between = git.changed_between(context.scope, Path(repository), before, after)
                changed.update(f"{repository}/{name}" for name in between if _may_be_read(name))
            except DebuggerError:  # the old commit is gone, or there was none
                context.scope.check("looking for changes")
                changed.add(repository)
    return _without_documents(plan, changed)


def touched_since(
    context: BuildContext, plan: Plan, fingerprint: Fingerprint, moment_ns: int
) -> list[str]:
    """List the tracked files written since then, even those whose edit was undone."""
    touched = set()
    for repository in fingerprint.commits:
        for name in git.index(context.scope, Path(repository)).files:
            with contextlib.suppress(OSError):
                if Path(repository, name).stat().st_ctime_ns > moment_ns and _may_be_read(name):
                    touched.add(f"{repository}/{name}")
    return _without_documents(plan, touched)


def _for_the_build(plan: Plan, last: LastBuild, paths: list[str]) -> list[str]:
    """Drop the scripts that a React Native app gets from Metro, and not from its build."""
    top = git.repository_of(plan.container.parent) if paths else None
    if top is None:
        return paths
    relative = {path: path.removeprefix(f"{top}/") for path in paths}
    served = served_scripts(plan.container, Path(last.app_path), top, relative.values())
    served -= plan.resources_among(served) if served else set()
    return [path for path in paths if relative[path] not in served]


def _may_be_read(relative: str) -> bool:
    return not any(map(NEVER_READ.fullmatch, relative.split("/")))


def _without_documents(plan: Plan, paths: set[str]) -> list[str]:
    """Drop READMEs and the like, unless the project copies them into its product."""
    top = f"{git.repository_of(plan.container.parent) or plan.container.parent}/"
    documents = set(filter(DOCUMENTS.fullmatch, (path.removeprefix(top) for path in paths)))
    ignored = documents and documents - plan.resources_among(documents)
    return sorted(path for path in paths if path.removeprefix(top) not in ignored)


class _Scan:
    """Collects one fingerprint."""

    def __init__(self, context: BuildContext, plan: Plan, earlier: dict[str, list[str]]) -> None:
        self.found = Fingerprint()
        self._context = context
        self._earlier = earlier
        self._ours = tuple(
            f"{path.resolve()}/" for path in (plan.output_folder, context.store.root)
        )

    def add_repository(self, repository: Path) -> None:
        status = git.status(self._context.scope, repository)
        self.found.commits[str(repository)] = status.head
        index = self._index(repository)
        submodules, unwatched = index["submodules"], index["unwatched"]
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
        self._context.scope.check("looking for changes")
        walk = itertools.islice(files_under(path, NEVER_READ.fullmatch), _MAX_FOLDER_FILES)
        files = list(walk)
        if len(files) == _MAX_FOLDER_FILES:
            self.found.doubt = f"{path} holds too many files to check"
        files = [file for file in files if not file.startswith(self._ours)]
        if len(files) > _ITEMISED_FILES:
            self.found.files[str(path)] = [_digest_of(files), ""]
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
            metadata == _ABSENT or time.time_ns() - int(metadata.split("-")[0]) > SETTLED_NS
        )
        self.found.files[path] = [contents_of(Path(path)), metadata if is_settled else ""]

    def _index(self, repository: Path) -> dict[str, Any]:
        """List the submodules and the files whose edits `git status` does not report."""

        def read() -> dict[str, Any]:
            index = git.index(self._context.scope, repository)
            return {"submodules": index.submodules, "unwatched": index.unwatched}

        basis = metadata_of(git.index_file(repository))
        return self._context.cached(f"index-{short_hash(str(repository))}", basis, read)


def is_covered(path: Path, repository: Path) -> bool:
    """Say whether scanning the repository would notice a change to this path."""
    if not path.is_relative_to(repository):
        return False
    relative = path.relative_to(repository).as_posix()
    folders = itertools.accumulate(f"{part}/" for part in relative.split("/"))
    return _may_be_read(relative) and not any(map(_IGNORED_OUTPUT.fullmatch, folders))


def product_stamp(*parts: Path) -> str:
    """Return a text that changes whenever any file of a built product does."""
    files = (files_under(part) if part.is_dir() else [str(part)] for part in parts)
    return _digest_of(itertools.chain.from_iterable(files))


def metadata_of(path: str | Path) -> str:
    """Return a file's times and size. The change time is included as no tool can set it back."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a hot path)
    except OSError:
        return _ABSENT
    return f"{status.st_ctime_ns}-{status.st_mtime_ns}-{status.st_size}"


def contents_of(path: Path) -> str:
    """Hash a file, so that rewriting it with the same contents is no change."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return "not a file"
        if status.st_size > _HASHED_BYTES:
            return metadata_of(path)
        return hashlib.sha256(path.read_bytes()).hexdigest()[:20] + f"-{status.st_mode & 0o111}"
    except OSError:
        return metadata_of(path)


def _digest_of(files: Iterable[str]) -> str:
    text = "\n".join(f"{file} {metadata_of(file)}" for file in sorted(files))
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:20]


def files_under(
    folder: str | Path, skips: Callable[[str], object] = lambda _: False
) -> Iterator[str]:
    """Walk a folder, leaving out the names that `skips` accepts and links to folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not skips(name)]
        yield from (f"{parent}/{name}" for name in names if not skips(name))
