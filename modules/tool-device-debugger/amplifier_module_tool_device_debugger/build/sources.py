"""What counts as a source, and fingerprints that say which sources differ between two moments.

A fingerprint is a git commit plus the sources whose contents differ from it, by git's own blob
ids. Without git there is no commit, and every source is listed. Hooks import this module, so it
must not import pydantic.
"""

import contextlib
import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.scope import Scope
from ..core.store import Store
from ..tools import git

# Names of files and folders that no build reads.
NEVER_READ = re.compile(
    r"\.git|\.DS_Store|xcuserdata|DerivedData|\.build|\.swiftpm|__pycache__|\.venv|\.idea|\.vscode"
    r"|\.github|\.gitignore|\.gradle|\.amplifier|\.claude|\.(?:pytest|mypy|ruff)_cache|node_modules"
    r"|\.device-debugger\.json|\.xcodebug\.json|.*\.(?:xcresult|xcuserstate|swp|flow\.yaml)"
)
DOCUMENTS = re.compile(
    r"(?:.*/)?(?:README|CHANGELOG|CONTRIBUTING|AGENTS|CLAUDE)(?:\.(?:md|markdown|rst|txt))?"
    r"|LICEN[CS]E(?:\.txt)?|(?:docs?/.*|[^/]*)\.(?:md|markdown|rst|adoc)",
    re.IGNORECASE,
)
# How our own reports are recognised, within their first bytes.
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MARKDOWN_REPORT = re.compile(
    "## (Passed|Failed|Inconclusive|Proved|Not discriminating|Not fixed|Regressed): `"
)
_OUTPUT = re.compile(
    r"venv|flow-reports|nohup\.out|\.codex|\.coverage|.*~"
    r"|.*\.(?:images|dSYM|log|pid|o|pyc|profraw|profdata)|.*\.(?:db|sqlite3?)-(?:wal|shm|journal)"
)
# What a project with git would have told it to ignore.
_USUALLY_IGNORED = re.compile(r"(?:ios/)?(?:build|Pods)|dist|target|coverage|\.dart_tool|\.expo")
_COMPILED = "c cc cpp cxx m mm swift rs go zig s h hh hpp"
_INTERPRETED = "py js mjs cjs jsx ts tsx rb sh php pl lua dart java kt cs metal storyboard xib"
COMPILED_SUFFIXES = tuple(f".{suffix}" for suffix in _COMPILED.split())
_CODE_SUFFIXES = (*COMPILED_SUFFIXES, *(f".{suffix}" for suffix in _INTERPRETED.split()))
_BINARY_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # then Mach-O, thin and fat
_HASHED_BYTES = 16 * 2**20
_MAX_FILES = 50_000
_WALK_S = 3.0
# Timestamps are coarse: a file this new could be written again and keep the same ones.
SETTLED_NS = 2 * 10**9
_CACHE_VERSION = 1


@dataclass(frozen=True)
class Sources:
    """A fingerprint of a project's sources. The field names are a stored format."""

    top: str  # the repository, or without one the project. Names are relative to it
    commit: str | None = None
    # "mode blob-id" for each source that differs from the commit, or "" for a deleted one.
    files: dict[str, str] = field(default_factory=dict)
    doubt: str | None = None  # why the sources are unknown, if they are

    def path(self, name: str) -> Path:
        return Path(self.top, name)


def is_source(name: str) -> bool:
    """Say whether a path, relative to the top, can affect what the app does."""
    return not (any(map(_is_skipped, name.split("/"))) or DOCUMENTS.fullmatch(name))


def is_code(name: str) -> bool:
    """Say whether a source is written by a programmer, and so is no data that an app wrote."""
    return name.lower().endswith(_CODE_SUFFIXES)


def is_binary(path: Path) -> bool:
    return _start_of(path).startswith(_BINARY_STARTS)


def is_report(path: Path) -> bool:
    start = _start_of(path).decode(errors="replace")
    return REPORT_POLICY in start or bool(_MARKDOWN_REPORT.match(start))


def fingerprint(scope: Scope, store: Store, root: Path) -> Sources:
    """Fingerprint a project's sources as they are now. A failure becomes its `doubt`."""
    try:
        repository = git.repository_of(root)
        if repository and _is_tracked_by(scope, repository, root):
            with contextlib.suppress(DebuggerError):  # git is missing, or refuses this repository
                return _from_git(scope, store, repository)
        return _from_folder(scope, store, root)
    except (DebuggerError, OSError) as error:
        scope.check_cancelled()
        return Sources(str(root), doubt=str(error).rstrip("."))


def fingerprint_of_commit(scope: Scope, root: Path, revision: str) -> Sources:
    """Fingerprint a revision such as HEAD or a branch, without checking it out."""
    repository = git.repository_of(root)
    commit = git.commit_named(scope, repository, revision) if repository else None
    if commit is None:
        raise DebuggerError(
            "not_found",
            f"There is no commit {revision} here." if repository else f"{root} is not in git.",
            "Name a commit, branch or tag of the project's git repository.",
        )
    return Sources(str(repository), commit)


def commit_changes(scope: Scope, olds: Iterable[Sources], new: Sources) -> dict[str, git.Changes]:
    """Ask git once for what `differences` needs to compare many fingerprints with `new`."""
    commits = sorted({old.commit for old in olds if old.commit and old.commit != new.commit})
    with contextlib.suppress(DebuggerError):  # one has gone, so each is asked for by itself
        if commits and new.commit:
            return git.tree_changes(scope, Path(new.top), commits, new.commit)
    return {}


def differences(
    scope: Scope, old: Sources, new: Sources, known: dict[str, git.Changes] | None = None
) -> list[str]:
    """Name the sources whose contents differ. Committing them changes nothing.

    Raises if either fingerprint has a doubt, or if git no longer has one of the commits.
    `known` is the result of `commit_changes`.
    """
    if doubt := old.doubt or new.doubt:
        hint = "Work in the project's own folder, best a git repository."
        raise DebuggerError("unsupported", f"The sources are unknown: {doubt}.", hint)
    before, after = old.files, new.files
    if old.commit and new.commit and old.commit != new.commit:
        if not known or old.commit not in known:
            known = git.tree_changes(scope, Path(new.top), [old.commit], new.commit)
        if old.commit not in known:
            raise DebuggerError("not_found", f"Git no longer has {old.commit}.", "Verify again.")
        was, became = known[old.commit]
        before, after = was | before, became | after
    elif old.commit != new.commit:
        before, after = _tree(scope, replace(old, top=new.top)) | before, _tree(scope, new) | after
        # Both sides are now listed in full, so a deleted file is simply one that is not there.
        before, after = ({n: s for n, s in side.items() if s} for side in (before, after))
    names = {name for name, _ in before.items() ^ after.items()}
    return sorted(name for name in names if is_source(name) and not _is_our_report(new.path(name)))


def with_files_of(base: Sources, other: Sources, names: Iterable[str]) -> Sources:
    """Return `base` with these files as they are in `other`, if both have the same commit."""
    if base.commit != other.commit:
        return base
    taken = set(names)
    kept = {name: state for name, state in base.files.items() if name not in taken}
    return replace(base, files=kept | {n: other.files[n] for n in taken & other.files.keys()})


def source_names(scope: Scope, sources: Sources) -> list[str]:
    """List every source in a fingerprint."""
    files = _tree(scope, sources) | sources.files
    return [name for name, state in files.items() if state and is_source(name)]


def _tree(scope: Scope, sources: Sources) -> dict[str, str]:
    return git.tree(scope, Path(sources.top), sources.commit) if sources.commit else {}


def _is_skipped(part: str) -> bool:
    return bool(NEVER_READ.fullmatch(part) or _OUTPUT.fullmatch(part))


def _is_our_report(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".md") and is_report(path)


def _is_product(path: Path) -> bool:
    """Say whether a file that git does not track is a report of ours, or a built program."""
    is_program = path.suffix in ("", ".out") and ".framework/" not in str(path)
    return is_binary(path) if is_program else _is_our_report(path)


def _start_of(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        if path.is_file():  # opening a pipe would hang
            with path.open("rb") as file:
                return file.read(400)
    return b""


def _is_tracked_by(scope: Scope, repository: Path, root: Path) -> bool:
    if repository == root:
        return True
    # A repository in the home folder is for dotfiles, and listing all that it lacks takes minutes.
    with contextlib.suppress(DebuggerError):
        return repository != Path.home().resolve() and not git.is_ignored(scope, repository, root)
    return False


def _from_git(scope: Scope, store: Store, repository: Path) -> Sources:
    commit, committed = git.uncommitted(scope, repository)
    ours = f"{store.root.resolve()}/"
    states: dict[str, str] = {}
    for name in filter(is_source, committed):
        path = repository / name
        if f"{path}/".startswith(ours) or (not committed[name] and _is_product(path)):
            continue
        if os.path.lexists(path / ".git") and not path.is_symlink():
            inner = _from_git(scope, store, path)
            states[name] = f"{git.SUBMODULE_MODE} {inner.commit}"
            states |= {f"{name}/{each}": state for each, state in inner.files.items()}
        else:
            states[name] = _state_of(path, "sha256" if len(commit or "") > 40 else "sha1")
    if converted := [name for name in states if _has_crlf(repository / name, states[name])]:
        # Git may store these with other line ends, and committing them must change nothing.
        for name, blob in git.blob_ids(scope, repository, converted).items():
            states[name] = f"{states[name].split()[0]} {blob}"
    files = {name: state for name, state in states.items() if state != committed.get(name)}
    return Sources(str(repository), commit, files)


def _has_crlf(path: Path, state: str) -> bool:
    return state.startswith("100") and "-" not in state and b"\r\n" in _start_of(path)


def _from_folder(scope: Scope, store: Store, root: Path) -> Sources:
    if Path.home().resolve().is_relative_to(root):
        return Sources(str(root), doubt=f"{root} holds your whole home folder")
    cache_file = store.project_folder(root) / "source_hashes.json"
    cached = (read_record(cache_file, _CACHE_VERSION) or {}).get("files", {})
    found: dict[str, list[str]] = {}
    limit, doubt = scope.renewed(_WALK_S), None
    for name, status in _walk(root, str(store.root.resolve())):
        if len(found) > _MAX_FILES or not limit.remaining_s:
            doubt, found = f"{root} is too large to track without git", cached | found
            break
        stamp = _stamp(status)
        if name in cached and cached[name][1] == stamp:
            found[name] = cached[name]
        else:
            state = "" if _is_product(root / name) else _state_of(root / name, "sha1")
            found[name] = [state, stamp if time.time_ns() - status.st_ctime_ns > SETTLED_NS else ""]
    if found != cached:
        with contextlib.suppress(OSError):  # it only saves time
            write_record(cache_file, _CACHE_VERSION, {"files": found})
    files = {} if doubt else {name: state for name, (state, _) in found.items() if state}
    return Sources(str(root), None, files, doubt)


def _walk(root: Path, store: str) -> Iterator[tuple[str, os.stat_result]]:
    pending = [""]
    while pending:
        prefix = pending.pop()
        with contextlib.suppress(OSError), os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                name = prefix + entry.name
                if _is_skipped(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if entry.path != store and not _USUALLY_IGNORED.fullmatch(name):
                        pending.append(f"{name}/")
                elif not DOCUMENTS.fullmatch(name):
                    with contextlib.suppress(FileNotFoundError):
                        yield name, entry.stat(follow_symlinks=False)


def _state_of(path: Path, algorithm: str) -> str:
    """Describe a file as git would. One that is huge or unreadable goes by its times and size."""
    try:
        status = path.lstat()
    except OSError:
        return ""
    is_link = stat.S_ISLNK(status.st_mode)
    if not (is_link or stat.S_ISREG(status.st_mode)):
        return ""
    mode = "120000" if is_link else "100755" if status.st_mode & stat.S_IXUSR else "100644"
    if status.st_size <= _HASHED_BYTES:
        with contextlib.suppress(OSError):
            data = os.fsencode(path.readlink()) if is_link else path.read_bytes()
            blob = hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data))
            return f"{mode} {blob.hexdigest()}"
    return f"{mode} {_stamp(status)}"


def _stamp(status: os.stat_result) -> str:
    """Return a file's times and size. The change time is included as no tool can set it back."""
    return f"{status.st_ctime_ns}-{status.st_mtime_ns}-{status.st_size}"
