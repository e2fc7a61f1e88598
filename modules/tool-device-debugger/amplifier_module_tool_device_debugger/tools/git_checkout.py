"""A commit's files in a folder of ours. The user's repository is only read.

`git worktree add` would register the folder in that repository, and a kill would leave the entry
behind. This folder is a repository of its own, which borrows the objects.
"""

import os
import shutil
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.programs import run_program
from ..core.scope import Scope
from ..core.text import one_line
from . import git

_CHECKOUT_S = 900
# With any of these on, git would write into the user's repository, or leave files out.
_TURNED_OFF = ("core.splitIndex", "core.fsmonitor", "core.sparseCheckout", "submodule.recurse")


def check_out(scope: Scope, repository: Path, commit: str, folder: Path) -> dict[str, str]:
    """Write a commit, with the submodules that are checked out. Returns each file's "mode id"."""
    own = folder / ".git"
    _borrow_objects(scope, repository, commit, own)
    options = [word for name in _TURNED_OFF for word in ("-c", f"{name}=false")]
    options += ["-c", f"core.hooksPath={os.devnull}", f"--work-tree={folder}"]
    # The user's repository does the writing, so that its filters and line endings apply.
    _run(scope, repository, [*options, "read-tree", "--reset", "-u", commit], own / "index")
    files = git.tree(scope, repository, commit)
    for name, state in list(files.items()):
        mode, pinned = state.split()
        if mode != git.SUBMODULE_MODE or not (repository / name / ".git").exists():
            continue
        if not git.commit_named(scope, repository / name, pinned):
            raise DebuggerError(
                "not_found",
                f"The submodule {name} lacks commit {pinned[:12]}, which the base uses.",
                f"Run git fetch in {name}, with --unshallow if it is shallow.",
            )
        inner = check_out(scope, repository / name, pinned, folder / name)
        files |= {f"{name}/{each}": state for each, state in inner.items()}
    return files


def _borrow_objects(scope: Scope, repository: Path, commit: str, own: Path) -> None:
    """Make a repository whose HEAD is the commit, for builds that ask git for a version."""
    shared = repository / _run(scope, repository, ["rev-parse", "--git-common-dir"]).rstrip("\n")
    for name in ("objects/info", "refs", "info"):
        (own / name).mkdir(parents=True)
    (own / "objects/info/alternates").write_bytes(os.fsencode(shared / "objects") + b"\n")
    (own / "HEAD").write_text(f"{commit}\n")
    if len(commit) > 40:
        config = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
        (own / "config").write_text(config)
    tags = _run(
        scope, repository, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]
    )
    (own / "packed-refs").write_bytes(os.fsencode(tags))
    for name in ("shallow", "info/exclude"):
        if (shared / name).is_file():
            shutil.copyfile(shared / name, own / name)


def _run(scope: Scope, repository: Path, words: list[str], index: Path | None = None) -> str:
    argv = ["git", "--no-optional-locks", "-C", str(repository), *words]
    env = {"GIT_INDEX_FILE": str(index)} if index else {}
    done = run_program(scope, argv, timeout_s=_CHECKOUT_S, env=env)
    if done.exit_code:
        raise DebuggerError(
            "tool_failed",
            f"git could not check out the base: {one_line(done.stderr)}",
            f"Check the free disk space, and run git status in {repository}.",
        )
    return os.fsdecode(done.stdout_bytes)
