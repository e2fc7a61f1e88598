"""Inputs and outputs of the debugger's operations."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from ..core.models import Limit, NumberedLine, Output, Reply, Request, Seconds
from ..core.roles import Role, Verbatim
from ..crash.models import Frame, Source

_CONTROL = "Allow this call, if debug_start did not."


def _single_line(value: Any) -> Any:
    if isinstance(value, str) and len(value.strip().splitlines()) > 1:
        raise ValueError("it must be a single line")
    return value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Line = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=4000),
    BeforeValidator(_single_line),
]
Lines = Annotated[list[Line], BeforeValidator(_as_list)]
Index = Annotated[int, Field(ge=0, le=10_000_000)]


class DebuggerRequest(Request):
    job: Verbatim | None = Field(None, description="The debugger. Default: the current one.")


class FrameRequest(DebuggerRequest):
    thread: Index | None = Field(
        None, description="lldb's thread number. Default: the stopped one."
    )
    frame: Index | None = Field(None, description="Default: the first frame in the app's own code.")


class DebugInspect(FrameRequest):
    what: Literal["brief", "threads", "frames", "variables"] | None = Field(
        None, description="Default: brief, or variables when variable is given."
    )
    variable: Line | None = Field(
        None, description="A variable to show in full, such as order->items[2]."
    )
    depth: int = Field(1, ge=0, le=5, description="How many pointers to follow.")
    limit: Limit | None = Field(None, le=1000, description="How many rows to return.")
    duration_s: Seconds = Field(0, description="How long to wait for a running app to stop.")

    @property
    def subject(self) -> str:
        return self.what or ("variables" if self.variable else "brief")

    @model_validator(mode="after")
    def _fits_subject(self) -> Self:
        useless = {
            "brief": {"variable"},
            "threads": {"variable", "depth", "thread", "frame"},
            "frames": {"variable", "depth"},
            "variables": {"limit"} if self.variable else set(),
        }[self.subject]
        if stray := useless & self.model_fields_set:
            raise ValueError(f"{min(stray)} does not apply to this view of {self.subject}")
        return self


class DebugCommand(FrameRequest):
    lldb_command: Line = Field(description="One lldb command.")
    unsafe: bool = Field(False, description="Allow resuming, writing, function calls and shells.")


class DebugStep(DebuggerRequest):
    action: Literal["over", "into", "out", "continue", "pause", "run_to"] | None = Field(
        None, description="Default: over, or run_to when location is given."
    )
    location: Annotated[Line, Role.MAY_HOLD_PATH] | None = Field(
        None, description="For run_to: file:line, or a function."
    )
    thread: Index | None = Field(None, description="The thread to step.")
    duration_s: Seconds = Field(10, description="How long to wait for the next stop.")
    control: bool = Field(False, description=_CONTROL)

    @property
    def move(self) -> str:
        return self.action or ("run_to" if self.location else "over")

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        if (self.move == "run_to") != bool(self.location):
            raise ValueError("action=run_to and location go together")
        if self.thread is not None and self.move not in ("over", "into", "out"):
            raise ValueError(f"thread does not apply to {self.move}, which acts on all threads")
        return self


class Breakpoint(DebuggerRequest):
    action: Literal["add", "remove", "list"] | None = Field(
        None, description="Default: add with location or variable, else list."
    )
    location: Annotated[Line, Role.MAY_HOLD_PATH] | None = Field(
        None, description="file:line, or a function."
    )
    variable: Line | None = Field(None, description="Stop when this changes: a watchpoint.")
    condition: Line | None = Field(None, description="Stop only when this is true.")
    id: str | None = Field(None, description="The breakpoint to remove.")
    control: bool = Field(False, description=_CONTROL)
    unsafe: bool = Field(False, description="Allow a condition that assigns or calls.")

    @property
    def change(self) -> str:
        return self.action or ("add" if self.location or self.variable else "list")

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        if self.change == "add" and bool(self.location) == bool(self.variable):
            raise ValueError("add takes exactly one of location and variable")
        if (self.change == "remove") != bool(self.id):
            raise ValueError("action=remove and id go together")
        stray = {"location", "variable", "condition", "unsafe"} & self.model_fields_set
        if stray and self.change != "add":
            raise ValueError(f"{min(stray)} does not apply to {self.change}")
        return self


class DebugStop(DebuggerRequest):
    keep_app: bool = Field(True, description="False kills the app instead of detaching.")


class LiveFrame(Frame):
    args: str | None = None


class ThreadRow(Output):
    thread: int
    name: str | None = None
    reason: str | None = None
    frames: list[Frame] = Field([], description="The top frame, and the first in the app's code.")


class BreakpointRow(Output):
    id: str
    location: str | None = None
    variable: str | None = None
    address: str | None = None
    symbol: str | None = None
    file: Verbatim | None = None
    line: int | None = None
    places: int | None = Field(
        None, description="How many code locations match; 0 if none is loaded yet."
    )
    condition: str | None = None
    hits: int


class DebuggerReply(Reply):
    job: Verbatim | None = None
    state: str | None = Field(None, description="stopped, running, exited or detached.")
    stop: int | None = Field(
        None, description="The stop's number. Values are valid for that stop only."
    )
    warnings: list[str] = []


class StopBrief(DebuggerReply):
    stale: bool | None = Field(None, description="True when this shows an earlier stop.")
    capture: Verbatim | None = None
    pid: int | None = None
    reason: str | None = None
    signal: str | None = None
    exit_code: int | None = None
    thread: int | None = None
    frame: int | None = None
    frames: list[LiveFrame] = []
    more_frames: str | None = None
    variables: list[str] = []
    returned: str | None = None
    source: Source | None = None
    last_lines: list[NumberedLine] = []


class DebugInspectReply(StopBrief):
    threads: list[ThreadRow] = []


class CommandReply(DebuggerReply):
    output: str | None = None


class BreakpointReply(DebuggerReply):
    breakpoints: list[BreakpointRow] = []
    source: Source | None = None
