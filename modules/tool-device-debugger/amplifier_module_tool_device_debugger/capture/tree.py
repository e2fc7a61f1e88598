"""Following the processes that a host program starts. It runs in the capture's supervisor."""

import contextlib
import os
import re
import threading
import time
from collections import OrderedDict, deque
from dataclasses import dataclass, field, replace

import psutil

from ..core.exits import exit_watch
from ..core.jobs import supervisor
from ..core.jobs.meta import JOB_VARIABLE
from ..core.processes import ProcessId, signal_name
from .state import LONG_LIFE_S, ChildExit, Descendant, ExitStatus, TreeState

_MIN_INTERVAL_S = 0.02
_CPU_SHARE = 0.015  # of one core; on a crowded machine the looks are further apart
_AVERAGED_LOOKS = 8
_EXEC_S = 1.0  # a new process has its parent's name until it has called exec
_FORKS_REREAD = 4
_ROUNDS = 2  # after this many short lives of one length, another is routine
_LIVES_KEPT = 4
_EXITS_KEPT = 50
_ROLES_KEPT = 200

# A depth in the tree, and a hash of a command line. Processes with one role do the same work.
_Role = tuple[int, int]


@dataclass
class _Member:
    process: ProcessId
    depth: int
    parent: int = 0
    name: str = "a process"
    command: int = 0
    seen_at: float = field(default_factory=time.time)
    is_detached: bool = False
    is_supervisor: bool = False  # the app has called this tool, whose jobs have their own leases

    @property
    def role(self) -> _Role:
        return self.depth, self.command

    def follows(self, first: float, last: float) -> bool:
        """Whether this came after a process that lived then, and was not its sibling."""
        return self.seen_at > (first + last) / 2

    def read_name(self) -> None:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(self.process.pid)
            self.name = process.name()
            if words := process.cmdline():  # a zombie has none
                # Workers differ in their numbers: a descriptor, a port, an index.
                self.is_supervisor = supervisor.__name__ in " ".join(words)
                self.command = hash(re.sub(r"\d+", "", " ".join(words)))


class ProcessTree:
    """The app's descendants, found by looking at each new pid, and how they ended."""

    def __init__(self, root: ProcessId, job_id: str) -> None:
        self._root, self._job_id = root, job_id
        self._lock = threading.Lock()
        self._watch = exit_watch()
        self._watch.add(root.pid, 0)
        self._app = _Member(root, 0)
        self._members: dict[int, _Member] = {}
        self._forks: deque[_Member] = deque(maxlen=_FORKS_REREAD)  # found since the last look
        self._lives: OrderedDict[_Role, tuple[tuple[float, float], ...]] = OrderedDict()
        self._exits: list[tuple[_Role, ChildExit]] = []
        self._missed_at: float | None = None
        self._pids = {root.pid}
        # An orphan is handed to init, or to an ancestor that has asked for orphans.
        self._adopters = {1, *(parent.pid for parent in psutil.Process().parents())}
        self._cost_s = 0.0
        self._next_look = self._next_glance = 0.0

    def look(self, is_urgent: bool = False) -> bool:
        """Find new processes and ended ones. Returns False if it is too soon to look again."""
        if not is_urgent and time.monotonic() < self._next_look:
            self._reread_forks()
            return False
        with self._lock:
            began = time.thread_time()
            self._forks.clear()
            self._discover()
            exits, has_missed = self._watch.poll()
            now = time.time()
            self._missed_at = now if has_missed else self._missed_at
            # Children first: a wrapper only passes on how its child ended.
            for member in [m for pid, m in reversed(self._members.items()) if pid in exits]:
                self._record_exit(member, exits[member.process.pid], now)
            for member in self._members.values():
                self._review(member, now)
            # Averaged, so that one costly look at many new processes leaves no long blind spell.
            self._cost_s += (time.thread_time() - began - self._cost_s) / _AVERAGED_LOOKS
            self._next_look = time.monotonic() + max(_MIN_INTERVAL_S, self._cost_s / _CPU_SHARE)
        return True

    def glance(self) -> None:
        """Find new processes as output arrives: its writer may be about to end."""
        if time.monotonic() >= self._next_glance and self._lock.acquire(blocking=False):
            try:
                self._discover()
                self._next_glance = time.monotonic() + self._cost_s / _CPU_SHARE
            finally:
                self._lock.release()

    def state(self) -> TreeState:
        with self._lock:
            detached = [
                Descendant(m.process, m.name) for m in self._members.values() if m.is_detached
            ]
            exits = tuple(ended for _, ended in self._exits)
            return TreeState(exits, tuple(detached), self._missed_at)

    def _reread_forks(self) -> None:
        """Catch an exec between two looks, or a brief helper would be taken for a worker."""
        with self._lock:
            for member in filter(self._is_fork, self._forks):
                member.read_name()

    def _discover(self) -> None:
        pids = set(psutil.pids())
        new, self._pids = sorted(pids - self._pids - {0}), pids
        found = []
        while new:  # again, since a child may have a lower pid than its parent
            ours = [pid for pid in new if self._adopt(pid)]
            found += ours
            new = [pid for pid in new if pid not in ours] if ours else []
        for pid in found:
            self._members[pid].read_name()
        if found:
            self._app.read_name()
            self._forks += filter(self._is_fork, (self._members[pid] for pid in found))

    def _adopt(self, pid: int) -> bool:
        """Start to watch a process, if it is the app's."""
        try:
            process = psutil.Process(pid)
            parent = process.ppid()
            above = self._members.get(parent)
            is_child = parent == self._root.pid or (above and not above.is_supervisor)
            if not (
                is_child or os.getsid(pid) == self._root.pid or self._is_orphan(process, parent)
            ):
                return False
        except (psutil.Error, OSError):
            return False
        self._watch.add(pid, parent)
        self._members[pid] = _Member(ProcessId.of(pid), above.depth + 1 if above else 1, parent)
        return True

    def _is_orphan(self, process: psutil.Process, parent: int) -> bool:
        """Whether this is a daemon of the app's, whose parent ended before it was seen."""
        if parent not in self._adopters or process.pid == os.getpid():
            return False
        is_later = ProcessId.of(process.pid).started >= self._root.started
        return is_later and process.environ().get(JOB_VARIABLE) == self._job_id

    def _review(self, member: _Member, now: float) -> None:
        if now - member.seen_at < _EXEC_S:
            member.read_name()
            for at, (role, ended) in enumerate(self._exits):
                if role == member.role and member.follows(ended.seen_at, ended.status.time):
                    self._exits[at] = role, replace(ended, is_replaced=True)
        with contextlib.suppress(OSError):
            is_outside = os.getsid(member.process.pid) != self._root.pid
            member.is_detached = is_outside and not member.is_supervisor

    def _record_exit(self, member: _Member, code: int | None, now: float) -> None:
        del self._members[member.process.pid]
        role, life_s = member.role, now - member.seen_at
        lives = self._lives.pop(role, ())
        self._lives[role] = (*lives, (member.seen_at, now))[-_LIVES_KEPT:]
        if len(self._lives) > _ROLES_KEPT:
            self._lives.popitem(last=False)
        if code == 0 or (code is None and member.name == "sleep"):
            return
        signal = signal_name(-code) if code and code < 0 else None
        status = ExitStatus(None if signal else code, signal, now, None)
        forerunners = tuple(life for life in lives if member.follows(*life))
        ended = ChildExit(member.process.pid, member.name, status, member.seen_at, forerunners)
        ended = replace(ended, is_worker=self._is_worker(member, len(forerunners) < len(lives)))
        if any(m.role == role and m.follows(member.seen_at, now) for m in self._members.values()):
            ended = replace(ended, is_replaced=True)
        self._exits.append((role, ended))
        if (
            life_s < LONG_LIFE_S
            and sum(_is_alike(b - a, life_s) for a, b in forerunners) >= _ROUNDS
        ):
            self._mark_routine(role, life_s)
        if len(self._exits) > _EXITS_KEPT:
            # A stream of failing helpers must not push out the death of a worker.
            older = self._exits[: -_EXITS_KEPT // 2]
            self._exits.remove(
                min(older, key=lambda each: (not each[1].is_routine, each[1].life_s))
            )

    def _is_worker(self, member: _Member, has_lost_sibling: bool) -> bool:
        if self._parent_of(member) is None or not member.command:
            return False
        has_sibling = any(m.role == member.role for m in self._members.values())
        return self._is_fork(member) or has_sibling or has_lost_sibling

    def _is_fork(self, member: _Member) -> bool:
        parent = self._parent_of(member)
        return parent is not None and member.command == parent.command

    def _parent_of(self, member: _Member) -> _Member | None:
        return self._app if member.parent == self._root.pid else self._members.get(member.parent)

    def _mark_routine(self, role: _Role, life_s: float) -> None:
        for at, (its_role, ended) in enumerate(self._exits):
            if its_role == role and _is_alike(ended.life_s, life_s):
                self._exits[at] = role, replace(ended, is_routine=True)


def _is_alike(earlier_s: float, life_s: float) -> bool:
    """Whether an earlier life was no longer than this one, allowing for when each was seen."""
    return earlier_s <= life_s * 1.5 + 0.05
