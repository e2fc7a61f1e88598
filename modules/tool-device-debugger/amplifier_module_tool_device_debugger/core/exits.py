"""Learning how a process ended when it is not our child, so that `wait` cannot tell us.

macOS gives the status through kqueue. Linux shows it while the process is a zombie and, from 6.15,
keeps it afterwards for whoever holds a pidfd. Nothing here may import pydantic.
"""

import contextlib
import fcntl
import os
import select
import struct
import sys
from abc import ABC, abstractmethod

from .processes import ProcessId

_MAX_PIDFDS = 500  # well under the usual limit on descriptors
# From linux/pidfd.h. The first version of struct pidfd_info has 64 bytes, and ends with the status.
_PIDFD_GET_INFO = 0xC040FF0B
_PIDFD_INFO_EXIT = 1 << 3
_PIDFD_INFO = struct.Struct("=Q52xi")
# Positions in /proc/PID/stat, counted from the field after the name.
_STATE, _CHILD_FAULTS, _EXIT_CODE = 0, 8, 49
_NOTE_EXITSTATUS = 0x04000000  # from sys/event.h; Python does not name it

# Each ended pid's exit code, or minus its signal, as in `subprocess`. None: it was not seen.
Exits = dict[int, int | None]


class ExitWatch(ABC):
    """Watches processes for their end, and for children that came and went without being added."""

    @abstractmethod
    def add(self, pid: int, parent: int) -> None: ...

    @abstractmethod
    def poll(self) -> tuple[Exits, bool]:
        """Return what has ended since the last poll, and whether a child was missed."""


def exit_watch() -> ExitWatch:
    if sys.platform == "darwin":
        return _KqueueWatch()
    return _PidfdWatch()


class _PidfdWatch(ExitWatch):
    def __init__(self) -> None:
        self._parents: dict[int, int] = {}
        self._pidfds: dict[int, int] = {}
        self._polled: dict[int, ProcessId] = {}  # those that have no pidfd
        # A process's count of its children's page faults grows whenever it waits for one.
        self._child_faults: dict[int, bytes] = {}
        self._due_to_wait: set[int] = set()

    def add(self, pid: int, parent: int) -> None:
        self._parents[pid] = parent
        if sys.platform == "linux" and len(self._pidfds) < _MAX_PIDFDS:
            with contextlib.suppress(OSError, AttributeError):  # an old kernel, or a sandbox
                self._pidfds[pid] = os.pidfd_open(pid)
                return
        self._polled[pid] = ProcessId.of(pid)

    def poll(self) -> tuple[Exits, bool]:
        # Read first, so that any watched child which these counts include is among the exits.
        faults = {pid: fields[_CHILD_FAULTS] for pid in self._parents if (fields := _stat(pid))}
        waited = {
            pid for pid, count in faults.items() if count != self._child_faults.get(pid, b"0")
        }
        self._child_faults = faults
        exits = {pid: self._take_status(pid) for pid in self._ended()}
        self._due_to_wait |= {self._parents.pop(pid) for pid in exits}
        has_missed = bool(waited - self._due_to_wait)
        self._due_to_wait = (self._due_to_wait - waited) & self._parents.keys()
        return exits, has_missed

    def _ended(self) -> list[int]:
        poller = select.poll()
        for pidfd in self._pidfds.values():
            poller.register(pidfd, select.POLLIN)
        ready = {pidfd for pidfd, _ in poller.poll(0)}
        ended = [pid for pid, pidfd in self._pidfds.items() if pidfd in ready]
        return ended + [pid for pid, process in self._polled.items() if not process.is_alive()]

    def _take_status(self, pid: int) -> int | None:
        fields, status = _stat(pid), None
        if len(fields) > _EXIT_CODE and fields[_STATE] in (b"Z", b"X"):
            status = int(fields[_EXIT_CODE])
        self._polled.pop(pid, None)
        if (pidfd := self._pidfds.pop(pid, None)) is not None:
            with contextlib.suppress(OSError):
                asked = _PIDFD_INFO.pack(_PIDFD_INFO_EXIT, 0)
                given, kept = _PIDFD_INFO.unpack(fcntl.ioctl(pidfd, _PIDFD_GET_INFO, asked))
                status = kept if given & _PIDFD_INFO_EXIT else status
            os.close(pidfd)
        return None if status is None else _exit_code(status)


if sys.platform == "darwin":

    class _KqueueWatch(ExitWatch):
        def __init__(self) -> None:
            self._queue = select.kqueue()
            self._gone: Exits = {}
            self._forked: set[int] = set()  # at the last poll, with no child added yet
            self._new_parents: set[int] = set()

        def add(self, pid: int, parent: int) -> None:
            self._new_parents.add(parent)
            notes = select.KQ_NOTE_EXIT | select.KQ_NOTE_FORK | _NOTE_EXITSTATUS
            flags = select.KQ_EV_ADD | select.KQ_EV_CLEAR
            try:
                self._queue.control([select.kevent(pid, select.KQ_FILTER_PROC, flags, notes)], 0)
            except ProcessLookupError:
                self._gone[pid] = None
            except OSError:  # another user's process, as under sudo, keeps its status to itself
                event = select.kevent(pid, select.KQ_FILTER_PROC, flags, select.KQ_NOTE_EXIT)
                try:
                    self._queue.control([event], 0)
                except OSError:
                    self._gone[pid] = None

        def poll(self) -> tuple[Exits, bool]:
            exits, self._gone, forked = self._gone, {}, set()
            for event in self._queue.control(None, 1000, 0):
                if event.fflags & select.KQ_NOTE_FORK:
                    forked.add(event.ident)
                if event.fflags & select.KQ_NOTE_EXIT:
                    has_status = event.fflags & _NOTE_EXITSTATUS
                    exits[event.ident] = _exit_code(event.data & 0xFFFF) if has_status else None
            has_missed = bool(self._forked - self._new_parents)
            self._forked, self._new_parents = forked - self._new_parents, set()
            return exits, has_missed


def _exit_code(status: int) -> int:
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _stat(pid: int) -> list[bytes]:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:  # noqa: PTH123 (a hot path)
            return file.read(2048).rpartition(b") ")[2].split()
    except OSError:
        return []
