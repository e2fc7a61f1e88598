"""Inputs and outputs of `launch`."""

from pydantic import Field

from ..core.contract import NumberedLine, Regex, Reply, TargetRequest, Variables, Words
from ..core.settings.model import Push
from ..crash.contract import CrashBrief


class Launch(TargetRequest):
    program: str | None = Field(None, description="Host: a path, or a name on PATH.")
    args: Words | None = Field(None, description="The app's arguments.")
    env: Variables | None = Field(None, description="Variables for the app.")
    goal: str | None = Field(None, description="What you mean to prove.")
    ready: Regex | None = Field(None, description="Wait for the log line that says the app is up.")
    push: Push | None = Field(None, description="How new lines reach you. Default: context.")
    match: Regex | None = Field(None, description="Push only the lines that match.")
    force: bool = Field(False, description="Build even if nothing seems to have changed.")


class LaunchReply(Reply):
    goal: str | None = None
    capture: str | None = None
    target: str | None = None
    pid: int | None = None
    state: str | None = None
    cursor: int | None = None
    log_path: str | None = None
    lines: list[NumberedLine] = []
    crash: CrashBrief | None = None
    warnings: list[str] = []
