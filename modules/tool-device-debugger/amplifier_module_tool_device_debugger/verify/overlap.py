"""Noticing when two commands provoke one app at once, so that neither takes the other's lines."""

import contextlib
from collections.abc import Callable, Iterator

import psutil

from ..capture.record import Capture
from ..core.errors import DebuggerError
from ..core.jobs.job import Job, find_job

_FOLDER = "commands"
_SHARED = ".shared"


@contextlib.contextmanager
def provoking(capture: Capture, shell: Job) -> Iterator[Callable[[], bool]]:
    """Around a command's window. Yields a way to ask whether another has overlapped it.

    Each signs in before it looks for the others, so of any two, at least one sees the other.
    """
    folder = capture.job.folder / _FOLDER
    folder.mkdir(exist_ok=True)
    mine = folder / shell.id
    mine.touch()
    try:
        for other in list(folder.iterdir()):
            if other != mine and not other.suffix and _is_rival(shell, other.name):
                for entry in (mine, other):
                    entry.with_suffix(_SHARED).touch()
        yield mine.with_suffix(_SHARED).exists
    finally:
        mine.unlink(missing_ok=True)
        mine.with_suffix(_SHARED).unlink(missing_ok=True)


def _is_rival(shell: Job, job_id: str) -> bool:
    """False for what a killed caller left, and for a command of which this call is a part."""
    try:
        meta = find_job(shell.store, job_id).meta()
    except DebuggerError:
        return False
    ancestors = [parent.pid for parent in psutil.Process().parents()]
    return meta.state != "ended" and meta.supervisor.pid not in ancestors
