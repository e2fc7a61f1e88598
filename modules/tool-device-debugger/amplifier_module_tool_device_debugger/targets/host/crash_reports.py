"""The crash reports in this machine's DiagnosticReports folder."""

import contextlib
from pathlib import Path

from ...tools.reports.model import CrashReport
from ..abilities.crash_reports import CrashReports, ReportFile

_REPORTER = Path("/System/Library/CoreServices/ReportCrash")
_ARRIVAL_S = 6.0  # about 2 s is usual


class HostCrashReports(CrashReports):
    def folders(self) -> list[Path]:
        return [Path.home() / "Library/Logs/DiagnosticReports"]

    @property
    def arrival_s(self) -> float:
        can_come = _REPORTER.exists() or any(folder.is_dir() for folder in self.folders())
        return _ARRIVAL_S if can_come else 0.0

    def files(self) -> list[ReportFile]:
        found = []
        for folder in self.folders():
            for path in (*folder.glob("*"), *folder.glob("Retired/*")):
                # A report is written under a hidden name first, and may be retired at any moment.
                if path.suffix in (".ips", ".crash") and not path.name.startswith("."):
                    with contextlib.suppress(FileNotFoundError):
                        found.append(ReportFile(str(path), path.stat().st_mtime))
        return found

    def fetch(self, file: ReportFile) -> Path:
        return Path(file.location)

    def delete(self, file: ReportFile) -> None:
        Path(file.location).unlink()

    def ran_here(self, report: CrashReport) -> bool:
        return not report.is_simulator
