"""Sending files with rsync, over the link's connection. It is never asked to delete."""

import os
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.programs import run_program
from ..core.scope import Scope
from ..core.text import one_line
from .layout import FOLDER, MARK

_LIMIT_S = 3600
_VANISHED = 24  # a file went while it was being sent; the next call sees to it
# rsync's remote shell. A login shell's banner would corrupt rsync's protocol, so all that comes
# before our mark is dropped. `read` takes a pipe byte by byte, which leaves the rest for `cat`.
_SHELL = """shift
{ssh} "cd && test ! -L {folder} && mkdir -p {folder} && echo {mark} && $*" | {{
  while IFS= read -r line; do case $line in *{mark}) exec cat;; esac; done
}}
"""


def copy_files(
    scope: Scope,
    ssh_argv: Sequence[str],
    source: Path,
    names: Sequence[str],
    destination: str,
    env: Mapping[str, str] | None = None,
    by_content: bool = False,
) -> None:
    """`names` are relative to `source`; `destination`, a name of ours, is relative to our folder.

    Times are not kept: the Mac's clock may differ, and its build tools go by time.
    """
    folder = f"{FOLDER}/{destination}"
    with tempfile.TemporaryDirectory() as scratch:
        script = _SHELL.format(ssh=shlex.join(ssh_argv), folder=folder, mark=MARK)
        Path(scratch, "shell").write_text(script)
        Path(scratch, "names").write_bytes(b"".join(os.fsencode(f"./{n}\0") for n in names))
        argv = ["rsync", "-lp", "-c" if by_content else "-I", "--from0", "--files-from=names"]
        argv += ["-e", "sh shell", f"{str(source).rstrip('/')}/", f"mac:{folder}/"]
        done = run_program(scope, argv, timeout_s=_LIMIT_S, cwd=Path(scratch), env=env)
    if done.exit_code not in (0, _VANISHED):
        raise DebuggerError(
            "tool_failed",
            f"rsync could not send the files: {one_line(done.stderr, 300)}",
            "Check that both machines have rsync, that the Mac has room, and that "
            f"~/{folder} there is not a link. ssh_exclude leaves files out.",
        )
