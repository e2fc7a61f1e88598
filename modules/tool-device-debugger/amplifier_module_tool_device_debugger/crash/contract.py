"""What replies say about an app that died."""

from ..core.contract import NumberedLine, Output


class CrashBrief(Output):
    process: str
    reason: str
    signal: str | None = None
    exit_code: int | None = None
    last_lines: list[NumberedLine] = []
