"""`log stream` and `log show`, in a simulator or on this Mac: their argv, and their records."""

import json
import math
import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ..core.log.format import Kind, Level
from ..core.programs import run_program
from .simctl.runner import Simctl, simctl_argv

BANNER = b"Filtering the log data using"
_LEVELS = {level.name.title(): level for level in Level}
_LEVELS |= {"Db": Level.DEBUG, "I": Level.INFO, "E": Level.ERROR, "F": Level.FAULT}
_SHOW_S = 10.0
_DROP_NOTICE = "=== Messages dropped"
# The compact and syslog styles.
_TEXT_RECORD = re.compile(
    r"(?P<stamp>\d{4}-\d\d-\d\d [\d:.]+(?:[+-]\d{4})?) +(?:localhost|(?P<level>[A-Z][a-z]?)) ++"
    r"(?P<process>[^\[]+)\[(?P<pid>\d{1,10})(?::\w+)?\]:? ?(?:\((?P<sender>[^)]+)\) )?"
    r"(?:\[(?P<subsystem>[^]: ]+):(?P<category>[^]]*)\] )?(?P<message>.*)"
)


@dataclass(frozen=True)
class Record:
    message: str
    level: Level
    time: float | None
    pid: int | None
    process_path: str
    sender_path: str  # the binary or library that logged it
    subsystem: str
    category: str
    ticks: int | None = None  # its time since boot, which no setting of the clock changes

    @property
    def is_nslog(self) -> bool:
        return not self.subsystem and self.sender_path.endswith("/Foundation")

    @property
    def is_stored(self) -> bool:
        return self.level not in (Level.DEBUG, Level.INFO)

    @property
    def kind(self) -> Kind | None:
        """The app's own line, a framework's, or None for a framework's flood of debug lines."""
        folder = self.process_path.rpartition("/")[0].removesuffix("/Contents/MacOS")
        is_bundled = folder.endswith(".app") and self.sender_path.startswith(f"{folder}/")
        has_own_subsystem = bool(self.subsystem) and not self.subsystem.startswith("com.apple.")
        is_own_binary = self.sender_path == self.process_path
        if is_bundled or is_own_binary or has_own_subsystem or self.is_nslog:
            return Kind.APP
        return None if self.level is Level.DEBUG else Kind.SYSTEM

    @property
    def text(self) -> str:
        """The line as `[error] [com.example.app:network] message`, without empty labels."""
        level = "" if self.level is Level.DEFAULT else self.level.name.lower()
        origin = ":".join(filter(None, (self.subsystem, self.category)))
        return "".join(f"[{label}] " for label in (level, origin) if label) + self.message


@dataclass(frozen=True)
class DroppedMessages:
    """The log dropped messages, or one came damaged."""


def stream_argv(udid: str | None, predicate: str) -> list[str]:
    """`udid` is a simulator's, or None for this Mac."""
    # Without the debug level, what an app logs with Logger.debug would never be seen.
    options = ["--style", "ndjson", "--level", "debug", "--predicate", predicate]
    argv = ["log", "stream", *options]
    return simctl_argv("spawn", udid, *argv) if udid else argv


def stored_records(simctl: Simctl, udid: str | None, predicate: str, last_s: float) -> list[Record]:
    """Return the last seconds of the log. The system stores only the default level and above."""
    options = ["--style", "ndjson", "--last", f"{math.ceil(last_s)}s", "--predicate", predicate]
    if udid:
        done = simctl.on("spawn", udid, "log", "show", *options, timeout_s=_SHOW_S)
    else:
        done = run_program(simctl.scope, ["log", "show", *options], timeout_s=_SHOW_S)
    records = map(LogParser().parse, done.stdout_bytes.split(b"\n"))
    return [record for record in records if isinstance(record, Record) and record.is_stored]


def app_predicate(folder: str) -> str:
    """Match an app by folder name: a reinstall moves it, and a subsystem misses most lines."""
    return f"processImagePath CONTAINS {quoted(f'/{folder}/')}"


def quoted(text: str) -> str:
    """Quote text as a string literal for a predicate."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class LogParser:
    """Parses the ndjson that we ask for, and the text styles too, so that no line is lost."""

    def __init__(self) -> None:
        self._open: Record | None = None  # a text record, which further lines may continue

    def parse(self, line: bytes) -> Record | DroppedMessages | None:
        """Parse a line. Returns None for the banner, the trailer, warnings and activities."""
        text = line.decode("utf-8", "replace").rstrip("\r\n")
        if text.startswith(_DROP_NOTICE):
            return DroppedMessages()
        if found := _TEXT_RECORD.fullmatch(text):
            self._open = _from_text(found)
            return self._open
        if self._open:
            return replace(self._open, message=text)
        if not text.startswith("{"):
            return None
        try:
            return _from_event(json.loads(text, strict=False))
        except (ValueError, RecursionError):
            return DroppedMessages()


def _from_text(found: re.Match[str]) -> Record:
    parts = found.groupdict("")
    return Record(
        message=parts["message"],
        level=_LEVELS.get(parts["level"], Level.DEFAULT),
        time=_time(parts["stamp"]),
        pid=int(parts["pid"]),
        process_path=parts["process"],
        sender_path=parts["sender"],
        subsystem=parts["subsystem"],
        category=parts["category"],
    )


def _from_event(event: dict[str, Any]) -> Record | DroppedMessages | None:
    if event.get("eventType") == "lossEvent":
        return DroppedMessages()
    if event.get("eventType", "logEvent") != "logEvent" or "eventMessage" not in event:
        return None
    return Record(
        message=str(event["eventMessage"] or ""),
        level=_LEVELS.get(str(event.get("messageType")), Level.DEFAULT),
        time=_time(event.get("timestamp")),
        pid=pid if isinstance(pid := event.get("processID"), int) else None,
        process_path=str(event.get("processImagePath") or ""),
        sender_path=str(event.get("senderImagePath") or ""),
        subsystem=str(event.get("subsystem") or ""),
        category=str(event.get("category") or ""),
        ticks=ticks if isinstance(ticks := event.get("machTimestamp"), int) else None,
    )


def _time(stamp: Any) -> float | None:
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None
