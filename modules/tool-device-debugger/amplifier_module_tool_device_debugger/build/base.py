"""The commit that a change is compared with. Hooks import this, so it must not import pydantic."""

from dataclasses import dataclass
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.scope import Scope
from ..core.text import one_line
from ..tools import git
from .sources import Sources, differences

# Where a branch may have started.
_TRUNKS = ("main", "master", "origin/HEAD", "origin/main", "origin/master")
_NAME_ONE = "Pass base: the last commit before the change, such as HEAD~1."
_DEEPEN = "This clone is shallow: git fetch --unshallow brings the older commits."


@dataclass(frozen=True)
class Base:
    name: str  # as a person would say it: "HEAD", or "the merge base with main"
    commit: str
    top: Path  # the repository
    changed: list[str]  # the sources that differ from it now, relative to `top`

    @property
    def sources(self) -> Sources:
        return Sources(str(self.top), self.commit)

    @property
    def label(self) -> str:
        short = self.commit[:7]
        return short if self.commit.startswith(self.name) else f"{self.name} ({short})"


def resolve_base(scope: Scope, now: Sources, named: str | None) -> Base:
    """Return the named commit, else HEAD if sources are uncommitted, else the branch's merge base.

    `now` is the working tree's fingerprint. Raises if no source differs from that commit.
    """
    base = find_base(scope, now, named)
    if not base.changed:
        hint = f"Make the change first, unless it is already committed. {_NAME_ONE}"
        raise DebuggerError(
            "invalid_input",
            f"No source differs from {base.name}, so there is no change to compare.",
            f"{hint} {_DEEPEN}" if git.is_shallow(scope, base.top) else hint,
        )
    return base


def find_base(scope: Scope, now: Sources, named: str | None) -> Base:
    """Choose the commit as `resolve_base` does, even if no source differs from it."""
    top = Path(now.top)
    _require_commits(scope, now)
    if named:
        name, commit = one_line(named, 60), _commit_of(scope, top, named)
    elif operation := git.unfinished_operation(top):
        raise DebuggerError(
            "not_ready",
            f"A {operation} is in progress, so HEAD may not be the code before your change.",
            f"Finish or abort the {operation}, or pass base.",
        )
    else:
        name, commit = "HEAD", str(now.commit)
    changed = differences(scope, Sources(now.top, commit), now)
    if not (changed or named) and (fork := _fork_point(scope, top, commit)):
        name, commit = fork
        changed = differences(scope, Sources(now.top, commit), now)
    return Base(name, commit, top, changed)


def _require_commits(scope: Scope, now: Sources) -> None:
    if now.commit:
        return
    top = Path(now.top)
    problem = f"{top} is not in a git repository, or git ignores it"
    if repository := git.repository_of(top):
        head, _ = git.uncommitted(scope, repository)  # raises if git is missing, or refuses
        problem = problem if head else f"{repository} has no commit yet"
    raise DebuggerError(
        "unsupported",
        f"{problem}, so there is no old code to compare with.",
        "Commit the code as it was before the change. Without git, verify before and after it.",
    )


def _commit_of(scope: Scope, top: Path, named: str) -> str:
    if commit := git.commit_named(scope, top, named):
        return commit
    raise DebuggerError(
        "not_found",
        f"There is no commit {one_line(named, 60)} here.",
        _DEEPEN if git.is_shallow(scope, top) else "Pass base as a commit, a branch or a tag.",
    )


def _fork_point(scope: Scope, top: Path, head: str) -> tuple[str, str] | None:
    """Find where HEAD left the trunk. On the trunk itself, that is the last commit pushed."""
    found: tuple[str, str] | None = None
    for trunk in _TRUNKS:
        fork = git.merge_base(scope, top, head, trunk)
        # A local trunk may be ahead of the remote one, or behind it. The later fork is right.
        if fork and fork != head and (not found or _is_later(scope, top, fork, found[1])):
            found = f"the merge base with {trunk}", fork
        if fork == head and trunk.startswith("origin/"):
            return None  # every commit is on the trunk already
    return found


def _is_later(scope: Scope, top: Path, commit: str, other: str) -> bool:
    return commit != other and git.merge_base(scope, top, commit, other) == other
