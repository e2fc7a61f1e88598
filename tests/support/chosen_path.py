"""The PATH that tests run with: one folder of links to chosen programs.

On a Mac, /usr/bin holds xcrun, xcodebuild, security, open and log beside sh and cat, so no
system folder may be on it. To add a program, call `need_program` in the test, or name it below.
"""

import contextlib
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

_SHELL_TOOLS = """
    awk basename bash cat chmod cmp cp cut date dd diff dirname echo env expr false find grep gzip
    head id kill ln ls mkdir mkfifo mktemp mv nohup printf ps pwd readlink rm rmdir sed seq
    sh sleep sort stty tail tar tee test touch tr true uname wc xargs yes
"""
# What the product, or a compiler, looks up for itself.
_DEVELOPER_TOOLS = "as cc git ld openssl rsync ssh"
_LLVM_TOOLS = "clang dsymutil ld64.lld lldb lldb-dap llvm-symbolizer"  # also as NAME-19

# These are variables so that pytest-xdist's workers, and programs that tests start, inherit them.
OUTER_VARIABLE = "TESTS_OUTER_PATH"
_FOLDER_VARIABLE = "TESTS_CHOSEN_PATH"


def chosen_path():
    """The PATH for a child that inherits none. Outside pytest, this is the ordinary PATH."""
    return os.environ.get(_FOLDER_VARIABLE) or os.environ["PATH"]


def choose(name):
    """Put one of the machine's programs on the tests' PATH. Returns its real place, or None."""
    found = shutil.which(name, path=os.environ.get(OUTER_VARIABLE))
    if found and os.sep not in name and (folder := os.environ.get(_FOLDER_VARIABLE)):
        with contextlib.suppress(FileExistsError):
            Path(folder, name).symlink_to(Path(found).absolute())
    return found


def restrict_path():
    """Give this process and its children the chosen PATH. Returns the folder, to remove later."""
    os.environ.setdefault(OUTER_VARIABLE, os.environ["PATH"])
    # rustc may be rustup's link, which finds its toolchains through the HOME that tests replace.
    os.environ.setdefault("RUSTUP_HOME", str(Path.home() / ".rustup"))
    folder = tempfile.mkdtemp(prefix="chosen-programs-")
    os.environ["PATH"] = os.environ[_FOLDER_VARIABLE] = folder
    versioned = [
        program.name
        for place in os.environ[OUTER_VARIABLE].split(os.pathsep)
        for name in _LLVM_TOOLS.split()
        for program in Path(place).glob(f"{name}-[0-9]*")
    ]
    for name in [*f"{_SHELL_TOOLS} {_DEVELOPER_TOOLS} {_LLVM_TOOLS}".split(), *versioned]:
        choose(name)
    # A script, because the machine's python3 may be a version manager's, which needs its own PATH.
    python = Path(folder, "python3")
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    return folder


@contextlib.contextmanager
def temporary_choices():
    """Forget the programs chosen inside, so that no test depends on the tests before it."""
    folder = Path(chosen_path())
    before = set(folder.iterdir())
    yield
    for link in set(folder.iterdir()) - before:
        link.unlink()


def write_profile(home):
    """Keep a login shell on the chosen PATH: /etc/profile gives it the system's folders."""
    (home / ".profile").write_text(f"PATH={shlex.quote(chosen_path())}; export PATH\n")
