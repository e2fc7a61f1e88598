"""Recording a target's screen."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from ...core.jobs.job import Job
from ...core.jobs.meta import Facts
from .ability import Ability

KIND = "recording"
PREFIX = "v"


@dataclass(frozen=True)
class RecordingFacts(Facts):
    target: str  # its id
    path: str


class VideoRecorder(Ability, ABC):
    does = "record video"

    @abstractmethod
    def start(self, file: Path, limit_s: float) -> Job:
        """Start a job of `KIND` with `RecordingFacts`, and return once it is recording.

        When it is stopped, or after `limit_s`, it finishes the file and ends.
        """
