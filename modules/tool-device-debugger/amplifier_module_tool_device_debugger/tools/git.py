"""What git knows about a working tree. Nothing here writes to the repository."""

import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.programs import Completed, run_program
from ..core.scope import Scope
from ..core.text import one_line

CEILING_VARIABLE = "GIT_CEILING_DIRECTORIES"  # folders where the search for a repository stops
SUBMODULE_MODE = "160000"
# How many fields come before the path in each kind of porcelain v2 entry.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}
_UNFINISHED = {"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase"}
# The "mode id", or "", of each file that differs between two commits: in the old, and in the new.
Changes = tuple[dict[str, str], dict[str, str]]


@dataclass(frozen=True)
class GitStatus:
    head: str
    dirty: list[str]  # modified, added, deleted or untracked
    ignored: list[str]  # a folder ends with a slash, and its files are not listed


@dataclass(frozen=True)
class Index:
    files: list[str]
    submodules: list[str]
    unwatched: list[str]  # symlinks, and files whose edits git was told to overlook


def repository_of(folder: Path) -> Path | None:
    ceilings = os.environ.get(CEILING_VARIABLE, "").split(os.pathsep)
    parents = takewhile(lambda above: str(above) not in ceilings, folder.parents)
    return next((above for above in (folder, *parents) if (above / ".git").exists()), None)


def index_file(repository: Path) -> Path:
    dot_git = repository / ".git"
    if dot_git.is_file():  # a worktree or a submodule
        dot_git = repository / os.fsdecode(dot_git.read_bytes()).removeprefix("gitdir:").strip()
    return dot_git / "index"


def status(scope: Scope, repository: Path) -> GitStatus:
    how = ["--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames"]
    what = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"]
    head, dirty, ignored = "", list[str](), list[str]()
    for entry in _entries(scope, repository, "status", *how, *what):
        if entry.startswith("# branch.oid "):
            head = entry.split()[2]
        elif fields := _FIELDS_BEFORE_PATH.get(entry[0]):
            (ignored if entry[0] == "!" else dirty).append(entry.split(" ", fields)[-1])
    return GitStatus(head, dirty, ignored)


def index(scope: Scope, repository: Path) -> Index:
    found = Index([], [], [])
    for entry in _entries(scope, repository, "ls-files", "--stage", "-v"):
        facts, _, path = entry.partition("\t")
        tag, mode = facts.split()[:2]
        (found.submodules if mode == SUBMODULE_MODE else found.files).append(path)
        if mode == "120000" or tag.islower() or tag == "S":
            found.unwatched.append(path)
    return found


def untracked_folders(scope: Scope, repository: Path) -> list[str]:
    """List the outermost folders that hold no tracked file, even empty or ignored ones."""
    entries = _entries(scope, repository, "ls-files", "--others", "--directory")
    return [entry for entry in entries if entry.endswith("/")]


def changed_between(scope: Scope, repository: Path, old: str, new: str) -> list[str]:
    return _entries(scope, repository, "diff-tree", "-r", "--name-only", "--no-renames", old, new)


def uncommitted(scope: Scope, repository: Path) -> tuple[str | None, dict[str, str]]:
    """Return HEAD, and each path that may differ from it with its "mode id" there, or ""."""
    how = ["--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames"]
    what = ["--untracked-files=all", "--ignore-submodules=none"]
    head, paths = None, dict[str, str]()
    for entry in _entries(scope, repository, "status", *how, *what):
        if entry.startswith("# branch.oid ") and "(initial)" not in entry:
            head = entry.split()[2]
        elif count := _FIELDS_BEFORE_PATH.get(entry[0]):
            *fields, path = entry.split(" ", count)
            # In a conflict, HEAD's side is the second of three stages.
            mode, blob = {"1": fields[3::3], "u": fields[4::4]}.get(entry[0], ("0", ""))
            path = path.removesuffix("/")  # a repository inside this one
            paths[path] = f"{mode} {blob}" if int(mode) else paths.get(path, "")
    return head, paths


def tree(scope: Scope, repository: Path, commit: str) -> dict[str, str]:
    """Return the "mode id" of each file in a commit."""
    rows = (entry.partition("\t") for entry in _entries(scope, repository, "ls-tree", "-r", commit))
    return {path: " ".join(facts.split()[::2]) for facts, _, path in rows}


def tree_changes(scope: Scope, repository: Path, olds: list[str], new: str) -> dict[str, Changes]:
    """Compare each of several commits with `new`, in one process."""
    how = ["--stdin", "--always", "-r", "--no-renames", "--ignore-submodules=none"]
    # Git takes each line for a commit and its parent, so `new` is the first side of each entry.
    pairs = "".join(f"{old} {new}\n" for old in olds).encode()
    entries = iter(_entries(scope, repository, "diff-tree", *how, stdin=pairs))
    found: dict[str, Changes] = {}
    was, became = dict[str, str](), dict[str, str]()
    for entry in entries:
        if not entry.startswith(":"):
            was, became = found[entry] = {}, {}
            continue
        fields, path = entry[1:].split(), next(entries)
        for side, (mode, blob) in ((became, fields[0:4:2]), (was, fields[1:4:2])):
            side[path] = f"{mode} {blob}" if int(mode) else ""
    return found


def blob_ids(scope: Scope, repository: Path, paths: list[str]) -> dict[str, str]:
    """Return the ids that these files would get if they were added, or {} if one has gone."""
    plain = [path for path in paths if "\n" not in path]
    listed = b"".join(b"./%b\n" % os.fsencode(path) for path in plain)
    done = _git(scope, repository, "hash-object", "--stdin-paths", stdin=listed)
    return {} if done.exit_code else dict(zip(plain, done.stdout.split(), strict=True))


def commit_named(scope: Scope, repository: Path, revision: str) -> str | None:
    words = ["--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    done = _git(scope, repository, "rev-parse", *words)
    return None if done.exit_code else done.stdout.strip()


def merge_base(scope: Scope, repository: Path, one: str, other: str) -> str | None:
    done = _git(scope, repository, "merge-base", one, other)
    return None if done.exit_code else done.stdout.strip()


def file_at(scope: Scope, repository: Path, commit: str, name: str) -> bytes:
    """Return what a file held in a commit, or nothing if it was not there. Follows submodules."""
    inner = repository_of((repository / name).parent)
    if inner and inner != repository:
        named = f"{commit}:{inner.relative_to(repository)}"
        pinned = _git(scope, repository, "rev-parse", "--verify", "--quiet", named).stdout.strip()
        path = (repository / name).relative_to(inner)
        return file_at(scope, inner, pinned, str(path)) if pinned else b""
    done = _git(scope, repository, "cat-file", "blob", f"{commit}:{name}")
    if done.exit_code and _entries(scope, repository, "ls-tree", commit, "--", name):
        raise DebuggerError(
            "tool_failed",
            f"git cannot read the old {one_line(name)}: {one_line(done.stderr)}",
            "If this is a partial clone, fetch the rest of it.",
        )
    return done.stdout_bytes


def is_shallow(scope: Scope, repository: Path) -> bool:
    return _git(scope, repository, "rev-parse", "--is-shallow-repository").stdout.strip() == "true"


def unfinished_operation(repository: Path) -> str | None:
    """Name the merge or the like that has stopped halfway, if one has."""
    folder = index_file(repository).parent
    return next((name for mark, name in _UNFINISHED.items() if (folder / mark).exists()), None)


def is_ignored(scope: Scope, repository: Path, path: Path) -> bool:
    return _git(scope, repository, "check-ignore", "--quiet", str(path)).exit_code == 0


def _git(scope: Scope, repository: Path, *words: str, stdin: bytes = b"") -> Completed:
    argv = ["git", "--no-optional-locks", "-C", str(repository), *words]
    return run_program(scope, argv, timeout_s=120, stdin=stdin)


def _entries(
    scope: Scope, repository: Path, command: str, *words: str, stdin: bytes = b""
) -> list[str]:
    done = _git(scope, repository, command, "-z", *words, stdin=stdin)
    if done.exit_code:
        raise DebuggerError(
            "tool_failed",
            f"git {command} failed: {one_line(done.stderr)}",
            f"Run git status in {repository} to see what is wrong.",
        )
    return [entry for entry in os.fsdecode(done.stdout_bytes).split("\0") if entry]
