"""Everything that can be asked of a process under lldb. Each public method is a request."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Any

import lldb

from . import Json, Refusal, breakpoints, lldb_said, read_only, stacks, values

_STOPPED = (lldb.eStateStopped, lldb.eStateCrashed, lldb.eStateSuspended)
_GONE = (lldb.eStateInvalid, lldb.eStateUnloaded, lldb.eStateDetached)
_LASTING_S = 0.25
_SURVIVED_S = 1.0
_OUTPUT_CHARS = 2_000_000
_UNREQUESTED_STOPS = (stacks.is_paused, stacks.is_fault, stacks.is_routine)


class _StopTracker:
    """Tells whether the process is really stopped, and how it ended.

    lldb says "stopped" even while it tests a breakpoint's condition. Its events are accurate, but a
    second listener makes lldb 19 handle them twice and lose watchpoint hits. So our own adapter
    confirms each stop, and in a person's lldb a stop must last a moment.
    """

    def __init__(self, needs_confirmation: bool) -> None:
        self._needs_confirmation = needs_confirmation
        self._confirmed: tuple[int, int] | None = None
        self.last_signal: str | None = None

    def confirm(self, process: Any) -> None:
        self._confirmed = _stop_key(process)

    def pass_signal(self, process: Any, name: str | None) -> None:
        """Note a signal, and forget it if the process survives: it is then not the cause."""
        self.last_signal, key = name, _stop_key(process)

        def forget() -> None:
            if process.GetState() == lldb.eStateRunning and _stop_key(process) == key:
                self.last_signal = None

        timer = threading.Timer(_SURVIVED_S, forget)
        timer.daemon = True
        timer.start()

    def state(self, process: Any) -> str:
        """Return running, stopped, exited, or detached when there is no process."""
        if _is_halted(process) and self._is_final(process):
            return "stopped"
        state = process.GetState()
        if state == lldb.eStateExited:
            return "exited"
        return "detached" if state in _GONE else "running"

    def ending(self, process: Any) -> dict[str, Any]:
        """Return the signal or exit code. lldb reports a fatal signal's number as status."""
        status = process.GetExitStatus()
        name = process.GetUnixSignals().GetSignalAsCString(status)
        if name and (name == self.last_signal or "signal" in (process.GetExitDescription() or "")):
            return {"signal": name}
        return {"exit_code": status}

    def _is_final(self, process: Any) -> bool:
        key = _stop_key(process)
        if key == self._confirmed:
            return True
        if self._needs_confirmation:
            return False
        time.sleep(_LASTING_S)
        if not _is_halted(process) or _stop_key(process) != key:
            return False
        self._confirmed = key
        return True


class Debuggee:
    def __init__(self, debugger: Any, root: str, is_ours: bool) -> None:
        """In someone else's lldb (`is_ours` false), reading does not change the selection."""
        self._debugger = debugger
        self._is_ours = is_ours
        self.root = root
        self.allowed = {"control": is_ours, "unsafe": is_ours}
        self._tracker = _StopTracker(needs_confirmation=is_ours)
        self._stop_key: tuple[int, int] | None = None
        self._stop: Json = {"stop": 0}
        self._goal: int | None = None  # the breakpoint behind "run to"
        self._locations: dict[int, str] = {}  # of the breakpoints that matched nothing at first
        self._is_prepared = False

    @property
    def _target(self) -> Any:
        return self._debugger.GetSelectedTarget()

    @property
    def _process(self) -> Any:
        return self._target.GetProcess()

    def state(self) -> Json:
        process = self._process
        state = self._tracker.state(process)
        known = {
            "state": state,
            "process": self._target.GetExecutable().GetFilename() or "The process",
            "pid": process.GetProcessID() or None,
            "unmatched": self._unmatched(),
        }
        if state == "stopped":
            return {**known, **self._current_stop(process)}
        ending = self._tracker.ending(process) if state == "exited" else {}
        return {**known, "stop": self._stop["stop"], **ending}

    def restrict(self, control: bool) -> Json:
        """Take rights away for good, before the process is handed to someone else."""
        self.allowed = {"control": control and self.allowed["control"], "unsafe": False}
        return {}

    def confirm_stop(self) -> Json:
        """Accept a stop that our adapter reported, or continue after a routine signal."""
        process = self._process
        if self._is_ours and process.GetThreadAtIndex(0).IsValid():
            if not self._is_prepared:
                self._is_prepared = True
                breakpoints.stop_at_panics(self._target)
            causes = [each for each in process if not stacks.is_paused(each)]
            if causes and all(map(stacks.is_routine, causes)):
                self._tracker.pass_signal(process, stacks.signal_of(causes[0]))
                with self._async_mode():
                    process.Continue()
            else:
                self._tracker.confirm(process)
        return {}

    def brief(self, thread: int | None, frame: int | None, depth: int, limit: int) -> Json:
        state, chosen = self._select(thread, frame)
        shown, more = values.declarations(chosen, depth, limit)
        returned = chosen.GetThread().GetStopReturnValue()
        return {
            **state,
            **stacks.outline(chosen.GetThread(), chosen.GetFrameID(), 6),
            "reads_swift": "swift" in lldb.SBDebugger.GetVersionString().lower(),
            "variables": shown + [f"... and {more} more"] * bool(more),
            "returned": values.declaration(returned, 1, "result") if returned.IsValid() else None,
        }

    def threads(self, limit: int) -> Json:
        state, _ = self._select(None, None)
        threads = sorted(self._process, key=stacks.is_paused)
        rows = [stacks.thread_row(thread, self.root) for thread in threads[:limit]]
        return {**state, "threads": rows, "count": len(threads)}

    def frames(self, thread: int | None, frame: int | None, limit: int) -> Json:
        state, chosen = self._select(thread, frame or 0)
        return {**state, **stacks.listed(chosen.GetThread(), frame or 0, limit)}

    def variables(
        self, thread: int | None, frame: int | None, variable: str | None, depth: int, limit: int
    ) -> Json:
        state, chosen = self._select(thread, frame)
        if variable:
            shown = values.declaration(values.find(chosen, variable), depth, variable, width=8)
            return {**state, "variables": [shown], "count": 1}
        lines, more = values.declarations(chosen, depth, limit)
        return {**state, "variables": lines, "count": len(lines) + more}

    def command(self, line: str, thread: int | None, frame: int | None, unsafe: bool) -> Json:
        interpreter = self._debugger.GetCommandInterpreter()
        names_frame = thread is not None or frame is not None
        chosen = self._select(thread, frame)[1] if names_frame or not unsafe else None
        if unsafe:
            self._require("unsafe")
        else:
            line = read_only.read_only_form(interpreter, chosen, line)
        result = lldb.SBCommandReturnObject()
        if names_frame or (chosen and not self._is_ours):
            interpreter.HandleCommand(line, lldb.SBExecutionContext(chosen), result, False)
        else:
            interpreter.HandleCommand(line, result, False)
        output = (result.GetOutput() or "") + (result.GetError() or "")
        if len(output) > _OUTPUT_CHARS:
            output = output[:_OUTPUT_CHARS] + "\n... the rest was not kept"
        return {**self.state(), "succeeded": result.Succeeded(), "output": output}

    def resume(self, action: str, thread: int | None, location: str | None) -> Json:
        """Resume or step, and return the earlier state at once."""
        self._require("control")
        state, chosen = self._select(thread, None)
        if location:
            self._goal = self._goal_at(location)
        problem, stepping = lldb.SBError(), chosen.GetThread()
        with self._async_mode():
            if action == "over":
                stepping.StepOver(lldb.eOnlyDuringStepping, problem)
            elif action == "into":
                stepping.StepInto(None, lldb.LLDB_INVALID_LINE_NUMBER, problem)
            elif action == "out":
                stepping.StepOutOfFrame(chosen, problem)
            else:
                problem = self._process.Continue()
        if problem.Fail():
            message = f"lldb could not resume the process: {lldb_said(problem.GetCString())}."
            raise Refusal("tool_failed", message, "debug_inspect shows where it stands.")
        return state

    def pause(self) -> Json:
        self._require("control")
        if self.state()["state"] == "running":
            self._process.Stop()  # it fails only if the process has just stopped or ended
        return {}

    def add_breakpoint(self, location: str, condition: str | None, unsafe: bool) -> Json:
        self._check_condition(condition, unsafe)
        row = breakpoints.add(self._target, location, condition)
        if not row["places"]:
            self._locations[int(row["id"])] = location
        return row

    def add_watchpoint(self, variable: str, condition: str | None, unsafe: bool) -> Json:
        self._check_condition(condition, unsafe)
        return breakpoints.watch(self._select(None, None)[1], variable, condition)

    def remove_breakpoint(self, point_id: str) -> Json:
        self._require("control")
        breakpoints.remove(self._target, point_id)
        return {}

    def list_breakpoints(self) -> Json:
        return {"breakpoints": breakpoints.rows(self._target)}

    @contextlib.contextmanager
    def _async_mode(self) -> Iterator[None]:
        was_async = self._debugger.GetAsync()
        self._debugger.SetAsync(True)
        try:
            yield
        finally:
            self._debugger.SetAsync(was_async)

    def _unmatched(self) -> list[tuple[int, str]]:
        """List the id and location of each breakpoint that still matches no code."""
        return [
            (number, location)
            for number, location in self._locations.items()
            if (point := self._target.FindBreakpointByID(number)).IsValid()
            and not point.GetNumLocations()
        ]

    def _check_condition(self, condition: str | None, unsafe: bool) -> None:
        self._require("control")
        if condition and unsafe:
            self._require("unsafe")
        elif condition:
            read_only.require_no_effects(condition)

    def _goal_at(self, location: str) -> int:
        point = breakpoints.create(self._target, location)
        if point.GetNumLocations():
            return int(point.GetID())
        self._target.BreakpointDelete(point.GetID())
        raise Refusal(
            "not_found",
            f"No loaded code is at {location}, so the process was not resumed.",
            "Pass file:line or a function, of code that was built with -g.",
        )

    def _require(self, right: str) -> None:
        if not self.allowed[right]:
            raise Refusal(
                "denied",
                f"Whoever shared this process did not allow {right}=true. Nothing was done.",
                "Ask them to share it with --control." if right == "control" else "Only read.",
            )

    def _current_stop(self, process: Any) -> Json:
        key = _stop_key(process)
        if key == self._stop_key:
            return self._stop
        thread = stacks.stopping_thread(process)
        is_unrequested = any(test(thread) for test in _UNREQUESTED_STOPS)
        focus = stacks.own_frame(thread, self.root) if is_unrequested else 0
        self._tracker.last_signal = stacks.signal_of(thread)
        self._stop_key = key
        self._stop = {
            "stop": self._stop["stop"] + 1,
            "reason": self._reason(thread),
            "is_fault": stacks.is_fault(thread),
            "signal": stacks.signal_of(thread) if stacks.is_fault(thread) else None,
            "thread": thread.GetIndexID(),
            "own_file": None if self._is_ours else stacks.own_file(thread, self.root),
            "place": stacks.place(thread.GetFrameAtIndex(focus)),
        }
        if self._goal is not None:
            self._target.BreakpointDelete(self._goal)
            self._goal = None
        if self._is_ours:
            process.SetSelectedThread(thread)
            thread.SetSelectedFrame(focus)
        return self._stop

    def _reason(self, thread: Any) -> str:
        if stacks.is_paused(thread):
            return "paused"
        if stacks.is_panic(thread):
            return "Rust panic"
        is_breakpoint = thread.GetStopReason() == lldb.eStopReasonBreakpoint
        if is_breakpoint and thread.GetStopReasonDataAtIndex(0) == self._goal:
            return "reached the location"
        return str(thread.GetStopDescription(300))

    def _select(self, thread: int | None, frame: int | None) -> tuple[Json, Any]:
        """Return the state and the requested frame, by default the selected one."""
        state = self.state()
        if state["state"] != "stopped":
            raise Refusal(
                "not_ready",
                f"{state['process']} is not stopped: its state is {state['state']}.",
                "debug_step action=pause stops it, and debug_inspect duration_s waits for a stop."
                if state["state"] == "running"
                else "Start it again.",
            )
        selected = self._process.GetSelectedThread()
        chosen = selected if thread is None else stacks.thread_numbered(self._process, thread)
        is_stopping = chosen.GetIndexID() == state["thread"]
        if frame is None:
            frame = chosen.GetSelectedFrame().GetFrameID()
            if not frame and not is_stopping:
                frame = stacks.own_frame(chosen, self.root)
            elif not frame and not self._is_ours:
                frame = state["place"]["index"]
        found = stacks.frame_numbered(chosen, frame)
        return {**state, "looking_at": [chosen.GetIndexID(), stacks.place(found)]}, found


def _stop_key(process: Any) -> tuple[int, int]:
    return process.GetUniqueID(), process.GetStopID()


def _is_halted(process: Any) -> bool:
    # Threads turn invalid the moment a resume is asked for; the state follows later.
    return process.GetState() in _STOPPED and process.GetThreadAtIndex(0).IsValid()
