"""The scratch copy of the base, in which the old side is built and run.

It holds the base's files, the check's files as they are now, and copies of what git ignores and
the app may need. Nothing in it links to the user's files, so no build can write through to them.
"""

import contextlib
import json
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...build import sources as tracking
from ...build.base import Base
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.project import Project
from ...core.store import short_hash
from ...core.text import decode_saved, one_line
from ...tools import git
from ...tools.git_checkout import check_out

AREA = "old_trees"
_DEPENDENCIES = re.compile("node_modules|Pods|Carthage|[Vv]endor|third_party|.*\\.(?:xc)?framework")
# A copy of one of these would be the new code, or would say that nothing needs building.
_PRODUCTS = re.compile(
    r"[Bb]uild(?:[-_].*)?|_build|cmake-build-.*|CMakeFiles|CMakeCache\.txt|dist|out|obj|target"
    r"|\.next|\.nuxt|\.cache|\.tox|\.dart_tool|\.expo|coverage|flow-reports"
    r"|.*\.(?:o|a|d|so|dylib|pyc|class|app|dSYM|log|pid|tsbuildinfo|profraw|profdata)"
)
_BY_PRODUCTS = re.compile(r"\.cache|coverage|flow-reports|.*\.(?:pyc|log|pid|profraw|profdata)")
_MAX_INPUT_BYTES = 500 * 2**20  # for each ignored file or folder that is no known dependency
_TEXT_BYTES = 2**20
_ABSOLUTE_PATH = re.compile(r"""(?<![\w./~-])~?/[^\s'"`:;=,|&<>()]+""")
_NOT_MOVED = ("PWD", "OLDPWD", "_")


def ignored_inputs(call: Call, top: Path) -> list[Path]:
    """List what git ignores, apart from build products, caches and Python's environments."""
    return [path for path in _ignored(call, top) if _is_input(call, path)]


def has_products(call: Call, top: Path) -> bool:
    """Say whether git ignores something built, which the app may need and the old tree lacks."""
    return any(
        (_PRODUCTS.fullmatch(path.name) or tracking.is_binary(path))
        and not _BY_PRODUCTS.fullmatch(path.name)
        for path in _ignored(call, top)
    )


def _ignored(call: Call, top: Path) -> list[Path]:
    repositories, found = [top], []
    for repository in repositories:
        found += [repository / name for name in git.status(call.scope, repository).ignored]
        if (repository / ".gitmodules").exists():
            inner = [repository / name for name in git.index(call.scope, repository).submodules]
            repositories += [folder for folder in inner if (folder / ".git").exists()]
    return found


def is_built(file: Path, base: Base) -> bool:
    """Say whether a file is a product of the new code, of which the old side makes its own."""
    if not file.is_relative_to(base.top):
        return False
    name = file.relative_to(base.top)
    is_output = str(name) not in base.changed and any(map(_PRODUCTS.fullmatch, name.parts))
    return is_output or tracking.is_binary(file)


def is_dependency(path: Path) -> bool:
    return bool(_DEPENDENCIES.fullmatch(path.name))


def files_in(call: Call, entry: Path) -> Iterator[Path]:
    """Yield the files and links that a copy of an ignored input takes."""
    pending, is_whole = [entry], is_dependency(entry)
    while pending:
        path = pending.pop()
        if path.is_symlink() or path.is_file():
            yield path
        elif path.is_dir():
            call.scope.check("copying what git ignores")
            with contextlib.suppress(OSError):
                pending += [each for each in path.iterdir() if is_whole or _is_input(call, each)]


def _is_input(call: Call, path: Path) -> bool:
    if is_dependency(path):
        return True
    if _PRODUCTS.fullmatch(path.name) or tracking.NEVER_READ.fullmatch(path.name):
        return False
    is_ours = path.resolve() == call.store.root.resolve()
    return not (is_ours or _is_venv(path) or tracking.is_binary(path))


def _is_venv(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg")  # noqa: PTH110 (never raises)


@dataclass
class OldTree:
    call: Call  # in the user's project
    new: Path  # the user's repository
    old: Path
    warnings: list[str] = field(default_factory=list)

    def path(self, path: Path) -> Path:
        """Return the old tree's counterpart of a path. A virtual environment has none."""
        if not path.is_relative_to(self.new) or path.is_relative_to(self.call.store.root):
            return path
        inside = path.relative_to(self.new)
        if any(_is_venv(self.new / folder) for folder in (inside, *inside.parents)):
            return path
        return self.old / inside

    def moved(self, text: str) -> str:
        """Make each mention of the repository, also through a link, lead to the old tree."""
        plain = str(self.new)
        spellings = {plain, plain.replace(" ", "\\ "), json.dumps(plain)[1:-1]}
        for word in _ABSOLUTE_PATH.findall(text)[:200]:
            for folder in (Path(word), *Path(word).parents):
                if os.path.realpath(os.path.expanduser(folder)) == str(self.new):  # noqa: PTH111 (never raises)
                    spellings.add(str(folder))
        either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))

        def move(found: re.Match[str]) -> str:
            rest = found[1] or ""
            stays = not self.path(Path(f"{self.new}{rest}")).is_relative_to(self.old)
            return found[0] if stays else f"{self.old}{rest}"

        return re.sub(rf"""(?<![\w./~-])(?:{either})(?![\w.-])(/[^\s'":;]*)?""", move, text)

    def bring(self, file: Path, to: Path | None = None, moves_paths: bool = False) -> Path:
        """Copy one of the user's files, or delete its counterpart if they have deleted it."""
        copy = to or self.path(file)
        if copy == file:
            return file
        if not copy.parent.resolve().is_relative_to(self.old.parent):
            return copy  # a link in the base leads out of the tree
        if copy.is_symlink() or copy.is_file():
            copy.unlink()
        if copy.exists() or not (file.is_symlink() or file.is_file()):
            return copy
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink() and to is None:
            leads_to = Path(os.path.normpath(file.parent / file.readlink()))
            copy.symlink_to(self.path(leads_to))
            return copy
        shutil.copy2(file, copy)
        if moves_paths and file.stat().st_size <= _TEXT_BYTES and not tracking.is_binary(file):
            text = decode_saved(file.read_bytes())
            if (changed := self.moved(text)) != text:
                copy.chmod(copy.stat().st_mode | stat.S_IWUSR)
                copy.write_bytes(changed.encode())
        return copy

    def bring_inputs(self, entries: Iterable[Path]) -> None:
        for entry in entries:
            files, name = list(files_in(self.call, entry)), os.path.relpath(entry, self.new)
            try:
                size = 0 if is_dependency(entry) else sum(file.lstat().st_size for file in files)
                if size > _MAX_INPUT_BYTES:
                    self.warnings.append(
                        f"The old side lacks {one_line(name, 80)}: it is too large."
                    )
                    continue
                for file in files:
                    self.call.scope.check("copying what git ignores")
                    if not os.path.lexists(self.path(file)):  # the base may track it
                        self.bring(file)
            except OSError as error:
                self.warnings.append(f"The old side lacks {one_line(name, 80)}: {error.strerror}.")

    def bring_local_state(self, changed: list[str]) -> None:
        """Add what git does not show: empty folders, and edits that it was told to overlook."""
        names = set(changed)
        for name in git.index(self.call.scope, self.new).unwatched:
            file = self.new / name
            if name not in names and file.is_file() and not file.is_symlink():
                self.bring(file)
        of_change = {folder for name in changed for folder in (self.new / name).parents}
        pending = [self.new / name for name in git.untracked_folders(self.call.scope, self.new)]
        for folder in pending:
            self.call.scope.check("copying what git ignores")
            is_left_out = folder.is_symlink() or is_dependency(folder) or folder in of_change
            copy = self.path(folder)
            if is_left_out or not _is_input(self.call, folder):
                continue
            if copy.resolve().is_relative_to(self.old):  # a link in the base may lead out
                with contextlib.suppress(OSError):
                    copy.mkdir(parents=True, exist_ok=True)
                    pending += filter(Path.is_dir, folder.iterdir())

    def project(self) -> Project:
        """Return the user's project as it is in the old tree, with today's settings."""
        own = self.call.project
        start = self.path(own.start)
        start.mkdir(parents=True, exist_ok=True)
        return Project(
            self.path(own.root),
            start,
            own.container and self.path(own.container),
            own.settings_file and self.bring(own.settings_file, moves_paths=True),
        )

    def variables(self) -> dict[str, str]:
        """Return the variables that lead into the project, such as PATH, as the old side needs."""
        inherited = {**os.environ, **self.call.caller.variables}
        moved = {
            name: self.moved(text)
            for name, text in inherited.items()
            if str(self.new) in text and name not in _NOT_MOVED
        }
        if editable := self._editable_installs():
            rest = moved.get("PYTHONPATH") or inherited.get("PYTHONPATH")
            moved["PYTHONPATH"] = os.pathsep.join([*editable, *filter(None, [rest])])
        return {**self.call.caller.variables, **moved}

    def _editable_installs(self) -> list[str]:
        """Find the old tree's folders for packages that `pip install -e` points at the new one."""
        places = {self.new, self.call.project.root}
        venvs = {folder / name for folder in places for name in (".venv", "venv", "env")}
        venvs |= {Path(active) for active in [os.environ.get("VIRTUAL_ENV")] if active}
        folders: list[Path] = []
        for packages in (each for venv in venvs for each in venv.glob("lib/*/site-packages")):
            for file in packages.glob("*.pth"):
                folders += map(Path, decode_saved(file.read_bytes()).splitlines())
            for file in packages.glob("__editable__*_finder.py"):
                mapping = re.search(r"^MAPPING\b.*", decode_saved(file.read_bytes()), re.MULTILINE)
                named = re.findall("'(/[^']+)'", mapping[0]) if mapping else []
                folders += [Path(package).parent for package in named]
        return sorted({str(self.path(each)) for each in folders if self.path(each) != each})

    def caller_of(self, call: Call) -> Call:
        """Return a call whose invocations run in the old tree, on behalf of the same owner."""
        project = self.project()
        caller = replace(
            call.caller,
            owner=call.owner,
            project=project,
            variables=self.variables(),
            copy_of=(str(self.old), str(self.new)),
        )
        return replace(call, project=project, caller=caller)


@contextlib.contextmanager
def old_tree(call: Call, base: Base) -> Iterator[OldTree]:
    """Check out the base in the store. The path is always the same, so build caches stay warm."""
    folder = call.store.without_spaces().area(AREA).resolve() / f"o{short_hash(str(base.top))}"
    with _lock(call, folder):
        _remove(folder)  # a call that was killed leaves one
        try:
            tree = OldTree(call, base.top, folder / re.sub(r"[^\w.-]", "-", base.top.name))
            call.scope.progress(f"Checking out {base.label}")
            files = check_out(call.scope, base.top, base.commit, tree.old)
            for name in (name for name, state in files.items() if state.startswith("120000")):
                _repoint(tree, name)
            yield tree
        finally:
            _remove(folder)


def try_to_hold(call: Call, folder: Path, held: contextlib.ExitStack) -> bool:
    """Lock a tree until `held` closes, unless a proof is using it."""
    with contextlib.suppress(DebuggerError):
        held.enter_context(_lock(call.with_scope(call.scope.within(0)), folder))
        return True
    return False


def _lock(call: Call, folder: Path) -> contextlib.AbstractContextManager[None]:
    return call.store.lock(f"old tree {folder.name}", call.scope, "running the old side of a proof")


def _repoint(tree: OldTree, name: str) -> None:
    """Make a committed link lead where it would if the base were checked out in place."""
    link = tree.old / name
    if link.is_symlink():
        meant = tree.path(Path(os.path.normpath((tree.new / name).parent / link.readlink())))
        if meant != Path(os.path.normpath(link.parent / link.readlink())):
            link.unlink()
            link.symlink_to(meant)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some tools make their folders read-only
        for parent, folders, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in folders):
                with contextlib.suppress(OSError):
                    if not inner.is_symlink():
                        inner.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
