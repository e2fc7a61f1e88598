"""Runs a `build_command`, and reads its output for errors that its exit code does not show."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.patterns import Pattern
from ..core.redaction import Redactor
from ..core.shell import shell_line
from ..core.text import counted, one_line
from ..targets.target import Target
from . import models

_CANDIDATES = r"rror|\*\*|FAILED|undefined reference|\.go:|not found"
_FILE = r'(?P<file>[^:|"]+\.\w+)'
# Each is a whole line as a compiler or a build tool prints it, so a mention of "error" is none.
_ERRORS = [
    re.compile(shape)
    for shape in (
        rf"{_FILE}:(?P<line>\d+):(?:(?P<column>\d+):)? (?:fatal )?error: (?P<message>.+)",
        rf"{_FILE}\((?P<line>\d+),(?P<column>\d+)\): error (?P<message>[A-Z]+\d+: .+)",
        rf"{_FILE}:(?P<line>\d+):(?P<column>\d+) - error (?P<message>TS\d+: .+)",
        r"(?P<file>\S+\.go):(?P<line>\d+):(?P<column>\d+): "
        r"(?P<message>(?:syntax error|undefined|cannot|declared and|missing|invalid)\b.+)",
        r"(?P<message>(?:\S*(?:cc|cc1|cc1plus|\+\+|clang|collect2|ld|lld|swiftc|xcodebuild)"
        r"(?:-\d+)?): (?:fatal )?error: .+)",
        r"(?P<message>.+: undefined reference to .+|error\[E\d+\]: .+|error: could not compile .+)",
        r"(?P<message>g?make(?:\[\d+\])?: \*\*\* .+|\*\* BUILD FAILED \*\*|BUILD FAILED in .+)",
        r"(?P<message>\d+ errors? generated\.|error: (?:fatalError|aborting due to .+))",
        r"(?P<message>\S*sh: (?:(?:line )?\d+: )?\S+: (?:command )?not found)",
    )
]
_ROW_CHARS = 1000
_REST_BYTES = 450  # of a failure's reply: its hint, ids and keys
_MAX_ERRORS = 1000


@dataclass(frozen=True)
class ShellBuilder:
    """The `Builder` that runs a shell line. It runs every time, because its inputs are unknown."""

    call: Call
    command: str | None
    redact: Redactor
    product: Path | None = None  # what it should make, if that is known
    notes: list[str] = field(default_factory=list)  # for the reply of the launch

    def applies(self) -> bool:
        return bool(self.command)

    def build_app(self, options: models.BuildOptions, target: Target, force: bool) -> None:
        if self.command:
            self.build(models.Listed().limit)

    def build(self, limit: int) -> models.BuildReply:
        """Run the command. Errors in its output fail it, unless it went on to make the product."""
        assert self.command
        from .freshness import product_stamp
        from .report import FAILED_BUILD_BYTES, asks_for_more

        before = self.product and product_stamp(self.product)
        with shell_line(self.call, self.command, "build_command", self.redact) as shell:
            result = shell.run(self.call.scope)
            with shell.job.log(self.call.scope) as log:
                rows = log.lines(0, log.count, Pattern(_CANDIDATES))
                errors = _errors_in(self.redact(row.text) for row in rows)
        is_made = bool(self.product and product_stamp(self.product) != before)
        outcome = f"The build_command exited with {result.exit_code}"
        if errors and not result.exit_code:
            where = f"{errors[0].file}:{errors[0].line}: " if errors[0].file else ""
            outcome += f", but its output has {counted(len(errors), 'error')}: "
            outcome += one_line(where + errors[0].message).removesuffix(".")
        if result.exit_code or (errors and not is_made):
            hidden = "" if result.exit_code else " A pipe hides the exit code of its first command."
            listed = [error.model_dump(exclude_none=True) for error in errors[:limit]]
            output = result.output
            if not asks_for_more(self.call, limit):
                output = _fit(listed, output, FAILED_BUILD_BYTES - _REST_BYTES - 2 * len(outcome))
            raise DebuggerError(
                "build_failed",
                f"{outcome}.",
                f"Fix what its output shows, then {self.call.retry}.{hidden}",
                succeeded=False,
                exit_code=result.exit_code,
                errors=listed,
                output=output,
                details=result.details,
            )
        if errors:
            self.notes.append(f"{outcome}. It did write the program, so that was launched.")
        return models.BuildReply(
            summary=f"{outcome}.", succeeded=True, output=result.output, details=result.details
        )


def _fit(errors: list[dict[str, object]], output: str, room: int) -> str:
    """Drop the last errors, and return the end of the output, so that both fit the room."""
    while errors[1:] and len(json.dumps(errors)) > room * 2 // 3:
        errors.pop()
    while output and len(json.dumps([errors, output])) > room:
        output = output.partition("\n")[2]
    return output


def _errors_in(rows: Iterable[str]) -> list[models.Issue]:
    found: dict[str, models.Issue] = {}
    for row in rows:
        text = row[:_ROW_CHARS].strip()
        if match := next(filter(None, (shape.fullmatch(text) for shape in _ERRORS)), None):
            fields = match.groupdict() | {"message": one_line(match["message"], 300)}
            found[text] = models.Issue.model_validate(fields, strict=False)
        if len(found) == _MAX_ERRORS:
            break
    return sorted(found.values(), key=lambda error: error.file is None)
