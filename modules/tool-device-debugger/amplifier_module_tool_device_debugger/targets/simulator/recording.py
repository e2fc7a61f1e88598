"""Recording a simulator's screen."""

from pathlib import Path

from ...core.jobs.job import Job
from ...core.jobs.starting import start_job
from ...tools.simctl.display import record_argv
from ..abilities.recording import KIND, PREFIX, RecordingFacts, VideoRecorder
from .display import require_booted
from .recording_job import RecordingSpec, run_recording


class SimulatorVideoRecorder(VideoRecorder):
    def start(self, file: Path, limit_s: float) -> Job:
        require_booted(self.target)
        # An older video there is replaced only by a finished one.
        unfinished = file.with_name(f".{file.stem}.unfinished{file.suffix}")
        return start_job(
            self.call,
            KIND,
            f"recording {self.target.name}",
            run_recording,
            RecordingSpec(record_argv(self.target.id, unfinished), unfinished, file, limit_s),
            prefix=PREFIX,
            facts=RecordingFacts(self.target.id, str(file)),
        )
