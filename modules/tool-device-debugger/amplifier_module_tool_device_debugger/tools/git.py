"""What git knows about a working tree. Nothing here writes to the repository."""

import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.programs import run_program
from ..core.scope import Scope
from ..core.text import one_line

CEILING_VARIABLE = "GIT_CEILING_DIRECTORIES"  # folders where the search for a repository stops
# How many fields come before the path in each kind of porcelain v2 entry.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}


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
        (found.submodules if mode == "160000" else found.files).append(path)
        if mode == "120000" or tag.islower() or tag == "S":
            found.unwatched.append(path)
    return found


def changed_between(scope: Scope, repository: Path, old: str, new: str) -> list[str]:
    return _entries(scope, repository, "diff-tree", "-r", "--name-only", "--no-renames", old, new)


def _entries(scope: Scope, repository: Path, command: str, *words: str) -> list[str]:
    argv = ["git", "--no-optional-locks", "-C", str(repository), command, "-z", *words]
    done = run_program(scope, argv, timeout_s=120)
    if done.exit_code:
        raise DebuggerError(
            "tool_failed",
            f"git {command} failed: {one_line(done.stderr)}",
            f"Run git status in {repository} to see what is wrong.",
        )
    return [entry for entry in os.fsdecode(done.stdout_bytes).split("\0") if entry]
