"""Ending a job's children as soon as its supervisor is killed, with no call to wait for.

The guard is a shell that reads a pipe, so it costs next to nothing until the supervisor's death
closes that pipe. Only then does it become Python, which can tell a child from a stranger.
"""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from ..errors import DebuggerError
from ..processes import ProcessId, StopPolicy, end_family, has_family
from ..programs import spawn
from ..store import Store
from .booting import main_argv
from .meta import Child

NAME = "device-debugger-guard"
# Each line lists all the children. Not meta.json, which may be damaged, deleted or out of room.
_SCRIPT = 'last="[]"; while read -r line; do last=$line; done; exec "$@" "$last"'


class Guard:
    """The supervisor's side. Its caller keeps threads apart."""

    def __init__(self, folder: Path) -> None:
        self._argv = ["/bin/sh", "-c", _SCRIPT, NAME, *main_argv(main, folder)]
        # With the reading end held here too, a dead guard brings no SIGPIPE to a new child.
        self._reading, self._writing = os.pipe()
        self._shell: subprocess.Popen[bytes] | None = None
        self._children: list[Child] = []

    def enlisting(self, stop: StopPolicy, then: Callable[[], None] | None) -> Callable[[], None]:
        """For a child to call between fork and exec.

        It holds the pipe open until then, so the guard hears of it whenever the supervisor dies.
        """
        self._post()

        def enlist() -> None:
            self._tell([*self._children, Child(ProcessId.current(), stop)])
            if then:
                then()

        return enlist

    def add(self, child: Child) -> None:
        self._children.append(child)
        self._tell(self._children)
        self.review()

    def review(self) -> None:
        """Replace a guard that was killed, and forget the pids that a stranger could now get."""
        present = [child for child in self._children if has_family(child.process, child.stop)]
        if present != self._children:
            self._children = present
            self._tell(present)
        if present:
            with contextlib.suppress(DebuggerError):  # no room for a process: try again next time
                self._post()

    def end(self, pid: int) -> None:
        """End a child now, with whatever it has left behind."""
        for child in self._children:
            if child.process.pid == pid:
                end_family(child.process, child.stop)

    def dismiss(self) -> None:
        if self._shell:
            self._shell.kill()
            self._shell.wait()

    def _post(self) -> None:
        if self._shell is None or self._shell.poll() is not None:
            self._tell(self._children)
            self._shell = spawn(self._argv, stdin=self._reading, cwd="/")

    def _tell(self, children: list[Child]) -> None:
        os.write(self._writing, json.dumps([asdict(child) for child in children]).encode() + b"\n")


def main() -> None:
    """What the guard turns into once the supervisor has died."""
    from .job import Job  # not in a supervisor, which has no use for it

    folder, listed = sys.argv[-2:]
    children = [Child.from_json(child) for child in json.loads(listed)]
    Job(Store(Path(folder).parents[1]), Path(folder)).clean_up(children)
