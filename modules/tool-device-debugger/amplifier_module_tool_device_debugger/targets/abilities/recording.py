"""Recording a target's screen."""

from abc import ABC, abstractmethod
from pathlib import Path

from ...core.jobs.job import Job
from .ability import Ability

KIND = "recording"
PREFIX = "v"


class VideoRecorder(Ability, ABC):
    does = "record video"

    @abstractmethod
    def start(self, file: Path, limit_s: float) -> Job:
        """A job of `KIND`, with the facts `target` and `path`, returned once frames are taken.

        When it is stopped, or after `limit_s`, it finishes the file and ends.
        """
