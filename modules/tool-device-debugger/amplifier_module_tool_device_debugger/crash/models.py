"""What replies say about an app that died, hung or grew."""

from typing import Literal

from pydantic import Field

from ..core.models import Confirmable, Cursor, Limit, NumberedLine, Output, Reply, TargetRequest
from ..core.roles import PathText, Verbatim
from .summary_models import CrashSummary as CrashSummary
from .summary_models import Death as Death
from .summary_models import Frame as Frame
from .summary_models import Source as Source
from .summary_models import Stack as Stack


class RuntimeIssue(Output):
    """Something that the runtime reported, with the app's own file and line where it named one."""

    kind: Verbatim
    message: str
    file: Verbatim | None = None
    line: int | None = None
    source: str | None = None  # the text of that line, for a JavaScript exception
    log_line: int | None = None  # of the first one
    count: int


class SampledFrame(Frame):
    samples: int


class StackSample(Output):
    """The main thread's heaviest stack, innermost frame first."""

    tool: str
    state: Literal["idle", "waiting", "running", "unknown"]
    interval_ms: float | None = None
    thread_count: int | None = None
    main_thread_samples: int | None = None
    all_thread_samples: int | None = Field(
        None, description="The sample count, if not split by thread."
    )
    frames: list[SampledFrame]
    first_app_frame: int | None = None
    top_of_stack: list[tuple[str, int]] = Field([], description="Counted over all threads.")


class ReportChoice(TargetRequest):
    target: Verbatim | None = Field(
        None, description="Default: the latest capture's, else this machine and its simulators."
    )
    name: str | None = Field(None, description="One report, as the list names it.")
    process: str | None = Field(None, description="Only reports of this process.")
    bundle_id: str | None = Field(None, description="Only reports of this app.")


class Crashes(ReportChoice):
    path: PathText | None = Field(None, description="A saved report, instead of a target's.")
    capture: Verbatim | None = Field(None, description="Explain why this capture's app died.")
    symbols: PathText | None = Field(None, description="A dSYM, or a folder or archive of dSYMs.")
    limit: Limit = Field(10, description="How many groups to list.")


class CrashGroup(Output):
    """Reports with one signature. The name and the time are the latest one's."""

    name: str
    process: str
    time: str | None = None
    count: int
    cause: str
    place: str | None = None


class CrashesReply(Death, Reply):
    pid: int | None = None
    bundle_id: str | None = None
    os_version: str | None = None
    simulator: bool | None = None
    time: str | None = None
    reason: str | None = None
    last_lines: list[NumberedLine] = []
    crashes: list[CrashGroup] = []
    count: int | None = Field(None, description="How many reports the list covers.")
    sample: StackSample | None = None


class ConsoleReply(CrashesReply):
    issues: list[RuntimeIssue] = Field([], description="What the runtime reported in a console.")


class CrashDelete(Confirmable, ReportChoice):
    older_than_days: float | None = Field(None, ge=0, description="Only reports at least this old.")


class CrashDeleteReply(Reply):
    removed: int


class ProcessRequest(TargetRequest):
    capture: Verbatim | None = Field(None, description="Default: the one running, else the latest.")
    pid: int | None = Field(None, ge=1, lt=2**31, description="A process, instead of a capture.")


class Hangs(ProcessRequest):
    since: Cursor | None = Field(None, description="Only lines after this one count.")
    duration_s: float = Field(2, ge=0, le=60, description="How long to sample; 0 skips sampling.")
    limit: Limit = Field(10, description="How many clusters to return.")


class HangCluster(Output):
    kind: Literal["hang", "watchdog"]
    count: int
    longest_s: float | None = None
    first_line: int
    line: NumberedLine  # the longest, else the latest


class HangsReply(Reply):
    capture: Verbatim | None = None
    pid: int | None = None
    cursor: int | None = None
    clusters: list[HangCluster] = []
    sample: StackSample | None = None
    source: Source | None = None
    crash: CrashSummary | None = None
    warnings: list[str] = []


class Metrics(ProcessRequest):
    duration_s: float = Field(3, ge=0.1, le=3600, description="How long to measure.")


class CpuUse(Output):
    mean: float
    peak: float


class MemoryUse(Output):
    kind: Literal["resident", "footprint"]
    start: float
    end: float
    peak: float


class MetricsReply(Reply):
    capture: Verbatim | None = None
    pid: int
    duration_s: float = Field(description="How long was actually measured.")
    cpu_percent: CpuUse | None = Field(None, description="100 is one core.")
    memory_mb: MemoryUse | None = None
    threads: int | None = None
    crash: CrashSummary | None = None
