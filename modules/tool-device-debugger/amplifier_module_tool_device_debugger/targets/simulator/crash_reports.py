"""A simulator's apps are processes of the Mac, so their reports lie among the Mac's."""

from pathlib import Path

from ...tools.reports.model import CrashReport
from ..host.crash_reports import HostCrashReports
from .listing import data_folder


class SimulatorCrashReports(HostCrashReports):
    def folders(self) -> list[Path]:
        logs = data_folder(self.target) / "Library/Logs"
        return [*super().folders(), logs / "DiagnosticReports", logs / "CrashReporter"]

    def ran_here(self, report: CrashReport) -> bool:
        # The system sometimes blanks the part of the path that names the simulator.
        return report.is_simulator and report.simulator_id in (None, self.target.id)
