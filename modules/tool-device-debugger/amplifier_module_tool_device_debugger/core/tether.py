"""Ending a short-lived program when its caller is killed, which runs none of the caller's code."""

import contextlib
import math
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import psutil

from .jobs.booting import main_argv
from .processes import StopPolicy, signal_name

_VARIABLE = "_DEVICE_DEBUGGER_TETHER"
# A line names the program. The input ends only if we die, since otherwise we end the watcher first.
# If we die between starting the program and naming it, `main` finds it by its variable.
_WATCHER = """
signal=$1 group=$2 left=$3 last=$4
shift 4
read -r pid || pid=$("$@")
[ -n "$pid" ] || exit 0
read -r _
kill -s "$signal" -- "$group$pid" || exit 0
while [ "$left" -gt 0 ]; do
    sleep 0.1
    kill -s 0 -- "$group$pid" || exit 0
    left=$((left - 1))
done
[ -z "$last" ] || kill -s "$last" -- "$group$pid"
"""


@dataclass(frozen=True)
class Tether:
    env: dict[str, str]  # to start the child with
    _line: IO[bytes]

    def tie(self, pid: int) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._line.write(b"%d\n" % pid)


@contextlib.contextmanager
def tether(policy: StopPolicy) -> Iterator[Tether]:
    """For one child, which leads its own session. Leave as soon as it has ended."""
    token = secrets.token_hex(8)
    words = [
        signal_name(policy.signal).removeprefix("SIG"),
        "-" if policy.whole_group else "",
        str(math.ceil(policy.grace_s * 10)),
        "KILL" if policy.then_kill else "",
    ]
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, "device-debugger-tether", *words, *main_argv(main, token)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": "/bin:/usr/bin"},
        start_new_session=True,
    )
    assert watcher.stdin
    with watcher:
        try:
            yield Tether({_VARIABLE: token}, watcher.stdin)
        finally:
            watcher.kill()


def main() -> None:
    """Print the pid of the session leader that was started with this token, if there is one."""
    for pid in filter(None, psutil.pids()):
        with contextlib.suppress(OSError, psutil.Error):
            is_leader = os.getsid(pid) == pid
            if is_leader and psutil.Process(pid).environ().get(_VARIABLE) == sys.argv[-1]:
                print(pid)
                return
