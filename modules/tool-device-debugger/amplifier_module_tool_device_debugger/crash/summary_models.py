"""The crash summary, apart from the area's other models because nearly every reply can hold one."""

from pydantic import Field

from ..core.models import NumberedLine, Output
from ..core.roles import Verbatim


class Frame(Output):
    index: int | None = None
    image: str | None = None
    symbol: str | None = None
    file: Verbatim | None = None
    line: int | None = None
    image_offset: int | None = None  # given when there is no symbol


class Source(Output):
    """The lines around `line` of a file in the project."""

    file: Verbatim
    line: int
    lines: list[NumberedLine]


class Stack(Output):
    frames: list[Frame] = Field(
        [], description="The top frames, and the first one in the app's code."
    )
    first_app_frame: int | None = Field(None, description="The index of the app's first frame.")
    source: Source | None = None
    warnings: list[str] = []


class Death(Stack):
    process: str | None = None
    exception_type: str | None = None
    signal: str | None = None
    meaning: str | None = None
    crashed_thread: int | None = None
    exception_frames: list[Frame] = Field([], description="Where the exception was thrown.")


class CrashSummary(Death):
    process: str
    reason: str  # completes "The app ..."
    message: str | None = None  # the report's reason, or the app's last words
    exit_code: int | None = None
    report: str | None = None  # the name that `crashes` takes
    debugger: str | None = None  # the job that holds the app at its fault
    variables: list[str] = []  # known only then
    last_lines: list[NumberedLine] = []
