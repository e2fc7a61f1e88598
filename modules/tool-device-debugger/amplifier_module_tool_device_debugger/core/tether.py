"""Ending a short-lived program when its caller is killed, which runs none of the caller's code."""

import contextlib
import math
import subprocess
from collections.abc import Callable, Iterator

from .processes import StopPolicy, signal_name

# A line names the program. The input ends only if we die, since otherwise we end the watcher first.
_WATCHER = """
read -r pid || exit 0
read -r _
kill -s "$1" -- "$2$pid" || exit 0
left=$3
while [ "$left" -gt 0 ]; do
    sleep 0.1
    kill -s 0 -- "$2$pid" || exit 0
    left=$((left - 1))
done
[ -z "$4" ] || kill -s "$4" -- "$2$pid"
"""


@contextlib.contextmanager
def tether(policy: StopPolicy) -> Iterator[Callable[[int], None]]:
    """Yields a way to name one child, which leads its own group. Leave as soon as it has ended."""
    words = [
        signal_name(policy.signal).removeprefix("SIG"),
        "-" if policy.whole_group else "",
        str(math.ceil(policy.grace_s * 10)),
        "KILL" if policy.then_kill else "",
    ]
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, "device-debugger-tether", *words],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": "/bin:/usr/bin"},
        start_new_session=True,
    )

    def tie(pid: int) -> None:
        assert watcher.stdin
        with contextlib.suppress(BrokenPipeError):
            watcher.stdin.write(b"%d\n" % pid)

    with watcher:
        try:
            yield tie
        finally:
            watcher.kill()
