"""Getting at the crash reports that a target's system has written."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from ...tools.reports.model import CrashReport
from .ability import Ability


@dataclass(frozen=True)
class ReportFile:
    location: str  # on the target
    time: float  # when it was written, as near as a listing tells

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]


class CrashReports(Ability, ABC):
    does = "read crash reports"
    # How far the target's clock may be from ours. Some reports give whole seconds.
    clock_slack_s = 1.0

    @property
    @abstractmethod
    def arrival_s(self) -> float:
        """How long after a death its report is worth waiting for. 0 when none can come."""

    @abstractmethod
    def files(self) -> list[ReportFile]:
        """In any order. It may hold other diagnostics, and other targets' reports."""

    @abstractmethod
    def fetch(self, file: ReportFile) -> Path:
        """The report as a file on this machine, which outlasts the call."""

    @abstractmethod
    def delete(self, file: ReportFile) -> None: ...

    def ran_here(self, report: CrashReport) -> bool:
        """Whether a fetched report is about a process of this target."""
        return True
