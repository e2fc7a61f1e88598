"""Whether the process is really stopped, and how it ended.

lldb says "stopped" even while it tests a breakpoint's condition. Its events know better, but a
second listener makes lldb 19 act on them twice, which loses watchpoint hits. So our own adapter
confirms each stop, and in a person's lldb a stop has to last a moment.
"""

from __future__ import annotations

import threading
import time
from typing import Any

import lldb

_STOPPED = (lldb.eStateStopped, lldb.eStateCrashed, lldb.eStateSuspended)
_GONE = (lldb.eStateInvalid, lldb.eStateUnloaded, lldb.eStateDetached)
_LASTING_S = 0.25
_SURVIVED_S = 1.0


def stop_key(process: Any) -> tuple[int, int]:
    return process.GetUniqueID(), process.GetStopID()


class Tracker:
    def __init__(self, is_told: bool) -> None:
        self._is_told = is_told
        self._confirmed: tuple[int, int] | None = None
        self.last_signal: str | None = None

    def confirm(self, process: Any) -> None:
        self._confirmed = stop_key(process)

    def pass_signal(self, process: Any, name: str | None) -> None:
        """One that the process outlives must not explain a later exit code of the same number."""
        self.last_signal, key = name, stop_key(process)

        def forget() -> None:
            if process.GetState() == lldb.eStateRunning and stop_key(process) == key:
                self.last_signal = None

        timer = threading.Timer(_SURVIVED_S, forget)
        timer.daemon = True
        timer.start()

    def state(self, process: Any) -> str:
        """running, stopped, exited, or detached when there is no process."""
        if _stands_still(process) and self._is_final(process):
            return "stopped"
        state = process.GetState()
        if state == lldb.eStateExited:
            return "exited"
        return "detached" if state in _GONE else "running"

    def ending(self, process: Any) -> dict[str, Any]:
        """lldb gives a fatal signal's number as the exit status."""
        status = process.GetExitStatus()
        name = process.GetUnixSignals().GetSignalAsCString(status)
        if name and (name == self.last_signal or "signal" in (process.GetExitDescription() or "")):
            return {"signal": name}
        return {"exit_code": status}

    def _is_final(self, process: Any) -> bool:
        key = stop_key(process)
        if key == self._confirmed:
            return True
        if self._is_told:
            return False
        time.sleep(_LASTING_S)
        if not _stands_still(process) or stop_key(process) != key:
            return False
        self._confirmed = key
        return True


def _stands_still(process: Any) -> bool:
    # Threads turn invalid the moment a resume is asked for; the state follows later.
    return process.GetState() in _STOPPED and process.GetThreadAtIndex(0).IsValid()
