"""`ready_port`: waiting until a process of the app listens on a TCP port, without connecting."""

import contextlib
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass

import psutil

from ...capture.capture import Capture
from ...capture.lookup import all_captures
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.models import Failure
from ...core.scope import Scope
from ...core.text import one_line
from ...targets.target import Target

_POLL_S = 0.05
_SURVEY_S = 1.0  # a look at every process's sockets is slow, so it is made this rarely
_TAKEOVER_S = 5.0  # for an app that ends its port's last holder, or waits for it to go


@dataclass(frozen=True)
class PortState:
    port: int
    is_ours: bool
    holder: str | None = None  # another process that listens there
    holder_capture: str | None = None
    other_ports: tuple[int, ...] = ()  # where the app listens instead

    @property
    def warnings(self) -> list[str]:
        shared = (
            f"{self.holder} also listens on port {self.port}, and may answer in the app's place."
        )
        return [shared] if self.is_ours and self.holder else []

    @property
    def held_by(self) -> str:
        """A clause to add to a sentence about the failed launch."""
        return f"; port {self.port} is held by {self.holder}" if self.holder else ""

    def failure(self, name: str, retry: str) -> Failure:
        instead = f", only on {', '.join(map(str, self.other_ports))}" if self.other_ports else ""
        message = f"{name} is running, but does not listen on port {self.port}{instead}"
        if self.holder_capture:
            hint = f"Call terminate with capture={self.holder_capture}, then {retry}."
        elif self.holder:
            hint = f"End that process or use another port, then {retry}."
        else:
            hint = (
                "Check the port against its last lines, or raise timeout_s. It is still captured."
            )
        code = "busy" if self.holder else "timeout"
        return Failure(code=code, message=f"{message}{self.held_by}.", hint=hint)


def require_local_ports(target: Target) -> None:
    if not target.traits.has_local_pids:
        raise DebuggerError(
            "unsupported",
            f"The ports of {target.label} cannot be seen from here.",
            "Pass ready, with a line that the app logs once it listens.",
        )


def await_port(
    call: Call, capture: Capture, port: int, scope: Scope, is_patient: bool
) -> PortState:
    """Wait for the app to listen. Unless `is_patient`, give up soon on a port that is taken."""
    scope.progress(f"Waiting for port {port}")
    give_up_at = time.monotonic() + _TAKEOVER_S
    for _ in scope.polls(_POLL_S):
        capture = capture.refreshed()
        if not capture.is_going or port in _ports_of(_pids_of(capture)):
            break
        if not is_patient and time.monotonic() >= give_up_at:
            if _listeners(port) - _pids_of(capture):
                break
            give_up_at = time.monotonic() + _SURVEY_S
    return _state(call, capture.synced(call.scope)[0], port)


def _state(call: Call, capture: Capture, port: int) -> PortState:
    listeners = _listeners(port)  # first, so that a worker that has just started is known as ours
    own = _pids_of(capture)
    ports = _ports_of(own)
    others = listeners - own
    holder, its_capture = _describe(call, others) if others else (None, None)
    return PortState(port, port in ports, holder, its_capture, tuple(sorted(ports - {port})[:5]))


def _describe(call: Call, pids: set[int | None]) -> tuple[str, str | None]:
    """Name the holder of a port, and the capture that it belongs to, if any."""
    if not (known := sorted(filter(None, pids))):
        return "a process of another user", None
    name = "a process"
    with contextlib.suppress(psutil.Error):
        name = one_line(psutil.Process(known[0]).name(), 40)
    for capture in all_captures(call):
        if capture.target.traits.has_local_pids and known[0] in _pids_of(capture):
            return f"{name} (pid {known[0]}, of capture {capture.id})", capture.id
    return f"{name} (pid {known[0]})", None


def _pids_of(capture: Capture) -> set[int]:
    """The app's live processes: its own, those in its session, and their descendants."""
    tree, root = capture.facts.tree, capture.process
    tops = [root, *(each.process for each in (tree.detached if tree else ()))]
    pids = {top.pid for top in tops if top and top.is_alive()}
    for pid in list(pids):
        with contextlib.suppress(psutil.Error):
            pids |= {child.pid for child in psutil.Process(pid).children(recursive=True)}
    for pid in filter(None, psutil.pids()) if root and root.pid in pids else ():
        with contextlib.suppress(OSError):
            pids |= {pid} if root and os.getsid(pid) == root.pid else set()
    return pids


def _ports_of(pids: Iterable[int]) -> set[int]:
    ports = set()
    for pid in pids:
        with contextlib.suppress(psutil.Error, OSError):
            sockets = psutil.Process(pid).net_connections("tcp")
            ports |= {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}
    return ports


def _listeners(port: int) -> set[int | None]:
    """The pids that listen on a port. None stands for a process of another user."""
    try:
        sockets = psutil.net_connections("tcp")
    except psutil.AccessDenied:  # macOS lets only root list every socket
        return {pid for pid in psutil.pids() if port in _ports_of([pid])}
    return {s.pid for s in sockets if s.status == psutil.CONN_LISTEN and s.laddr[1:2] == (port,)}
