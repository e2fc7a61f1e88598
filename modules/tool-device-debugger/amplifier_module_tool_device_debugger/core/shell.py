"""Running a caller's shell line, as a job, so that it ends even if the caller is killed."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .call import Call
from .errors import DebuggerError
from .jobs.control import NoAnswer
from .jobs.job import Job
from .jobs.meta import Lease
from .jobs.start import start_job
from .processes import ProcessId
from .redaction import Redactor
from .scope import Scope
from .shell_job import ShellSpec, run_shell
from .text import cut

_TAIL_LINES = 15


@dataclass(frozen=True)
class ShellResult:
    exit_code: int
    duration_s: float
    output: str  # the tail
    details: str | None  # the id of the whole output, if the tail leaves some out


@dataclass
class ShellLine:
    """A line that is ready to run, so that it starts the moment `run` is called."""

    job: Job
    name: str
    redact: Redactor
    is_cited: bool = False  # a reply may name its log

    def run(self, scope: Scope) -> ShellResult:
        scope.progress(f"Running the {self.name}")
        began = time.monotonic()
        try:
            exit_code = self.job.ask(scope, "run")["exit_code"]
        except DebuggerError as error:
            self.job.stop()
            output, details = self._output()
            raise self._explained(error, time.monotonic() - began).with_evidence(
                output=output, details=details
            ) from None
        return ShellResult(exit_code, round(time.monotonic() - began, 2), *self._output())

    def _explained(self, error: DebuggerError, elapsed_s: float) -> DebuggerError:
        if isinstance(error, NoAnswer):
            return DebuggerError(
                "tool_failed", f"The {self.name} was ended from outside.", "Run it again."
            )
        if error.code != "timeout":
            return error
        return DebuggerError(
            "timeout",
            f"The {self.name} was still running after {elapsed_s:.1f} s, "
            "so its process group was killed.",
            "Raise timeout_s if it needs longer. A program that never ends belongs in launch.",
        )

    def _output(self) -> tuple[str, str | None]:
        with self.job.log() as log:
            whole = [self.redact(line.text) for line in log.last(_TAIL_LINES)]
            shown = [cut(text, 200) for text in whole]
            is_cut = log.count > len(shown) or shown != whole
        self.is_cited = is_cut
        return "\n".join(shown), self.job.id if is_cut else None


def require_shell(call: Call, name: str) -> None:
    if not call.settings.allow_shell:
        raise DebuggerError(
            "denied",
            f"Shell lines are turned off (the allow_shell setting), so the {name} was not run.",
            f"Leave out the {name}, or ask the user to allow shell lines.",
        )


@contextlib.contextmanager
def shell_line(
    call: Call, line: str, name: str, redact: Redactor | None = None, cwd: Path | None = None
) -> Iterator[ShellLine]:
    """Prepare a line. Whatever it leaves running in the background is ended on the way out."""
    require_shell(call, name)
    job = start_job(
        call,
        "shell",
        name,
        run_shell,
        ShellSpec(line, cwd or call.project.root),
        lease=Lease(ProcessId.current()),
        redact=redact,
    )
    shell = ShellLine(job, name, redact or Redactor())
    try:
        yield shell
    finally:
        with contextlib.suppress(DebuggerError):
            job.ask(Scope().within(5.0), "finish")
        job.stop()
        if not shell.is_cited:
            job.discard()


def run_build_step(call: Call, line: str, name: str, redact: Redactor | None = None) -> None:
    """Run a line from the settings that must succeed before a launch or a build."""
    with shell_line(call, line, name, redact) as shell:
        result = shell.run(call.scope)
    if result.exit_code:
        raise DebuggerError(
            "build_failed",
            f"The {name} exited with {result.exit_code}.",
            f"Fix what its output shows, then {call.retry}.",
            exit_code=result.exit_code,
            output=result.output,
            details=result.details,
        )
