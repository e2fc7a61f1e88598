"""A phone's crash reports. Fetched ones are kept in the store."""

import contextlib
import math
import re
import time
from datetime import datetime
from pathlib import Path

from ...core.store import short_hash
from ..abilities.crash_reports import CrashReports, ReportFile
from .choosing import files_on
from .worker import worker_for
from .worker_files import WorkerFiles

AREA = "phone_reports"
# The system adds a suffix to a report that it has sent on, and later moves it to Retired.
_REPORT_NAME = re.compile(r"\.(?:ips|crash)(?:\.(?:synced|beta|ca))*$")
_RETIRED = "/Retired"
_STAMP = re.compile(r"\d{4}-\d\d-\d\d-\d{6}")
_LAST_ZONE_S = 12 * 3600  # a name has the phone's local time


class DeviceCrashReports(CrashReports):
    clock_slack_s = 60.0

    @property
    def arrival_s(self) -> float:
        return 10.0

    def files(self) -> list[ReportFile]:
        files = files_on(self.call, self.target)
        found = files.level(["/"])
        if any(file.path == _RETIRED for file in found):
            found += files.level([_RETIRED])
        return [
            ReportFile(file.path, file.modified or _latest_time_of(file.path))
            for file in found
            if file.kind == "file" and _REPORT_NAME.search(file.path)
        ]

    def fetch(self, file: ReportFile) -> Path:
        # The time is part of the key, since a report may still have been growing.
        entry = "r" + short_hash(f"{self.target.id} {file.location} {file.time}")
        copy = self.call.store.area(AREA) / entry / file.name
        if not copy.exists() or file.time > time.time():  # then the time is only a bound
            copy.parent.mkdir(exist_ok=True)
            files_on(self.call, self.target).pull({file.location: copy})
        return copy

    def delete(self, file: ReportFile) -> None:
        """devicectl has no way to."""
        WorkerFiles(worker_for(self.call, self.target)).remove(file.location)


def _latest_time_of(path: str) -> float:
    """For a listing without dates. Erring late keeps a report from being skipped, or deleted."""
    with contextlib.suppress(IndexError, ValueError):
        stamp = datetime.strptime(_STAMP.findall(path)[-1] + "Z", "%Y-%m-%d-%H%M%S%z")
        return stamp.timestamp() + _LAST_ZONE_S
    return math.inf
