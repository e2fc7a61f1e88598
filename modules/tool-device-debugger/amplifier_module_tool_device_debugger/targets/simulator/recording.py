"""Recording a simulator's screen."""

from pathlib import Path

from ...core.jobs.job import Job
from ...core.jobs.starting import start_job
from ...tools.simctl.display import record_argv
from ..abilities.recording import KIND, PREFIX, VideoRecorder
from .display import require_booted


class SimulatorVideoRecorder(VideoRecorder):
    def start(self, file: Path, limit_s: float) -> Job:
        require_booted(self.target)
        # An older video there is replaced only by a finished one.
        unfinished = file.with_name(f".{file.stem}.unfinished{file.suffix}")
        return start_job(
            self.call,
            KIND,
            f"recording {self.target.name}",
            "targets.simulator.recording_job:work",
            {
                "argv": record_argv(self.target.id, unfinished),
                "unfinished": str(unfinished),
                "path": str(file),
                "limit_s": limit_s,
            },
            prefix=PREFIX,
            facts={"target": self.target.id, "path": str(file)},
        )
