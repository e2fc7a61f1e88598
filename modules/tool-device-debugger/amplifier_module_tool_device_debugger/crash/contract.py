"""What replies say about an app that died."""

from ..core.contract import NumberedLine, Output


class Frame(Output):
    index: int | None = None
    image: str | None = None
    symbol: str | None = None
    file: str | None = None
    line: int | None = None
    image_offset: int | None = None  # given when there is no symbol


class Source(Output):
    """The lines around `line` of a file in the project."""

    file: str
    line: int
    lines: list[NumberedLine]


class CrashBrief(Output):
    process: str
    reason: str
    signal: str | None = None
    exit_code: int | None = None
    last_lines: list[NumberedLine] = []
