"""Identifying and ending processes. A pid alone is never trusted, because pids are reused."""

import contextlib
import functools
import os
import signal
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import psutil

_NO_REUSE_S = 5.0
_SAME_START_S = 0.5
_REAP_S = 1.0
_DETACHED_GRACE_S = 1.0


@dataclass(frozen=True)
class ProcessId:
    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> Self:
        """Identify the process that has this pid now. If none does, the id is never alive."""
        try:
            return cls(pid, _start_time(psutil.Process(pid)))
        except psutil.Error:
            return cls(pid, -1.0)

    @classmethod
    def current(cls) -> "ProcessId":
        return _own_id(os.getpid())

    def is_alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            same = abs(_start_time(process) - self.started) < _SAME_START_S
            return same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def is_suspended(self) -> bool:
        with contextlib.suppress(psutil.Error):
            return self.is_alive() and psutil.Process(self.pid).status() == psutil.STATUS_STOPPED
        return False

    def send(self, number: int) -> None:
        if self.is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


_own_id = functools.cache(ProcessId.of)  # by pid, since a fork inherits it


@dataclass(frozen=True)
class StopPolicy:
    """How a child is ended. Some of Apple's tools forward a signal; some must not be killed."""

    signal: int = signal.SIGTERM
    grace_s: float = 2.0
    then_kill: bool = True
    whole_group: bool = True
    # Also the groups that its children made for themselves, as `timeout` and `set -m` do.
    whole_session: bool = False


def end_process(process: ProcessId, policy: StopPolicy | None = None) -> bool:
    """End a process that leads its own group. True once it is gone."""
    policy = policy or StopPolicy()
    if not process.is_alive():
        return True
    if policy.whole_group:
        return end_group(process.pid, policy)
    process.send(policy.signal)
    if not _wait_gone(process, policy.grace_s) and policy.then_kill:
        process.send(signal.SIGKILL)
        _wait_gone(process, _REAP_S)
    return not process.is_alive()


def end_group(group: int, policy: StopPolicy | None = None) -> bool:
    """End a process group whose leader is alive, or was our own child until just now."""
    policy = policy or StopPolicy()
    groups = {group} | (_groups_of_session(group) if policy.whole_session else set())
    groups = {each for each in groups if _signal_group(each, policy.signal)}
    for each in groups:
        # A stopped process does not handle the signal until it is continued.
        _signal_group(each, signal.SIGCONT)
    deadline = time.monotonic() + policy.grace_s
    groups = {each for each in groups if not _wait_group_gone(each, deadline - time.monotonic())}
    if not policy.then_kill:
        return not groups
    for each in groups:
        _signal_group(each, signal.SIGKILL)
    return all(_wait_group_gone(each, _REAP_S) for each in groups)


def end_with_descendants(processes: Sequence[ProcessId]) -> None:
    """End these processes and their descendants, whatever groups and sessions they are in."""
    found = {process.pid: process for process in processes if process.is_alive()}
    for pid in list(found):
        with contextlib.suppress(psutil.Error):
            children = psutil.Process(pid).children(recursive=True)
            found |= {child.pid: ProcessId.of(child.pid) for child in children}
    left = list(found.values())
    for number, seconds in ((signal.SIGTERM, _DETACHED_GRACE_S), (signal.SIGKILL, _REAP_S)):
        for process in left:
            with contextlib.suppress(PermissionError):  # another user's, as under sudo
                process.send(number)
                process.send(signal.SIGCONT)
        deadline = time.monotonic() + seconds
        left = [each for each in left if not _wait_gone(each, deadline - time.monotonic())]


def has_family(leader: ProcessId, policy: StopPolicy) -> bool:
    """Return whether a process is alive, or its group or session still has members.

    Poll this often, and stop once it returns False. The OS may then give the pid to another
    process, so a later True could be about an unrelated one.
    """
    if leader.is_alive():
        return True
    if not policy.whole_group or ProcessId.of(leader.pid).is_alive():
        return False
    if _signal_group(leader.pid, 0):
        return True
    return policy.whole_session and bool(_groups_of_session(leader.pid))


def end_family(leader: ProcessId, policy: StopPolicy) -> None:
    """End a process and its group. Use it only if `has_family` was true until just now."""
    if not policy.whole_group:
        end_process(leader, policy)
    elif has_family(leader, policy):
        end_group(leader.pid, policy)


def end_leftovers(leader: ProcessId, policy: StopPolicy, variable: str, value: str) -> None:
    """End the children of a leader that died long ago, and whose pid may have been reused.

    The session is ended only if a member has this variable, which proves that it is still ours.
    macOS hides the environment of its own programs, so there it is enough that the member started
    too soon after the leader for the pid to have been reused.
    """
    for pid in filter(None, psutil.pids()):
        with contextlib.suppress(OSError, psutil.Error):
            if os.getsid(pid) != leader.pid:
                continue
            environment = {}
            with contextlib.suppress(psutil.AccessDenied):
                environment = psutil.Process(pid).environ()
            is_early = 0 <= ProcessId.of(pid).started - leader.started < _NO_REUSE_S
            if environment.get(variable) == value or (not environment and is_early):
                end_group(leader.pid, policy)
                return


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def _start_time(process: psutil.Process) -> float:
    """Return the kernel's start time for a process, which setting the clock does not change.

    The public `create_time` moves with the clock: on Linux always, and on macOS from psutil 7.1, in
    the processes that were running at the time. Live processes would then look dead.
    """
    try:
        return float(process._proc.create_time(monotonic=True))  # type: ignore[attr-defined]
    except (AttributeError, TypeError):
        # First, since this also refreshes the boot time that an older psutil has cached.
        boot_time = psutil.boot_time() if psutil.LINUX else 0.0
        return process.create_time() - boot_time


def _signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):  # macOS says EPERM for a group of zombies
        return False
    return True


def _groups_of_session(session: int) -> set[int]:
    groups = set()
    for pid in filter(None, psutil.pids()):  # macOS lists pid 0, which would mean ourselves
        with contextlib.suppress(OSError):
            if os.getsid(pid) == session:
                groups.add(os.getpgid(pid))
    return groups


def _group_members(group: int) -> list[ProcessId]:
    members = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == group:
                members.append(ProcessId.of(pid))
    return [member for member in members if member.is_alive()]


def _wait_group_gone(group: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    # Zombies still count for killpg, so ask each member.
    while _signal_group(group, 0) and (members := _group_members(group)):
        if not _wait_gone(members[0], deadline - time.monotonic()):
            return False
    return True


def _wait_gone(process: ProcessId, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while process.is_alive():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True
