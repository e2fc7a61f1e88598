"""Expectations of the lines that the app logged."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from ...core.log.format import Kind
from ...core.models import Regex
from ...core.patterns import Pattern
from ...core.text import counted, one_line
from ..pattern_lint import check_can_match, check_can_miss, likely_meanings
from ..verdict import Check, Verdict
from .base import Expectation

if TYPE_CHECKING:
    from ...core.log.reader import Line
    from ..evidence import LogEvidence, Observation

Source = Literal["app", "system", "all"]
_KINDS = {"app": {Kind.APP}, "system": {Kind.SYSTEM}, "all": {Kind.APP, Kind.SYSTEM}}
_WHOSE = "With log or no_log, on iOS: whose lines count. Default all."
_SHOWN = 3
_IS_FRAMEWORKS = 'Healthy apps log such lines. To judge only its own, add "source": "app".'
_IS_OUTPUT = (
    "The pattern matches only the command's own output, and log checks the app's lines. "
    'To check the command, use {"output": RE}.'
)


class _LineExpectation(Expectation):
    """Counts the lines of the window that match a pattern."""

    handles_overlap = True

    if TYPE_CHECKING:  # each kind declares it, since its first field must be its key
        source: Source = "all"

    def _lines(self, log: "LogEvidence", pattern: Pattern, since: int = 0) -> Iterator["Line"]:
        return (line for line in log.lines(pattern, since) if line.kind in _KINDS[self.source])

    def _count(self, log: "LogEvidence", pattern: Pattern, wanted: int | None) -> Check:
        """Judge the matching lines. `wanted` is their exact number, or None for at least one."""
        if log.seen.window is None:
            return self.result("inconclusive", "no capture is running")
        if self.source == "system" and not log.has_labels:
            detail = "only an iOS app has lines from the system"
            return self.result("inconclusive", detail, "Leave out source.")
        first: list[Line] = []
        has_own = False
        found = lines = 0
        for lines, line in enumerate(self._lines(log, pattern), 1):
            first += [line] if lines <= _SHOWN else []
            found += line.hits
            has_own |= line.kind is Kind.APP
        gap = log.gap
        matched = f"{counted(lines, 'line')} matched" if found else "no line matched"
        if wanted and found > lines:
            matched += f" {found} times, counting each redraw"
        miscounted = matched + (f", not {wanted}" if wanted else "")
        is_frameworks = found > 0 and not has_own and "source" not in self.model_fields_set
        miscounted += " (only a framework's, not the app's own)" if is_frameworks else ""
        if wanted is not None and found > wanted:
            hint = _IS_FRAMEWORKS if is_frameworks else None
            return self._decided_by(log, first, "failed", miscounted, hint)
        if found < (1 if wanted is None else wanted):  # too few, whoever caused them
            check = self.result("failed", miscounted + (f" ({gap})" if gap else ""))
            check.lines = log.shown(first)
            check.nearest = [] if found else log.shown(log.nearest(pattern, _SHOWN))
            check.hint = None if found else self._hint_for_miss(log, pattern)
            return check
        if gap and not self.can_end_early:
            return self._decided_by(log, first, "inconclusive", f"{matched}, but {gap}")
        for meant, sign, remedy in () if found else likely_meanings(pattern, log.has_labels):
            if missed := next(self._lines(log, meant), None):
                detail = f"line {missed.number} {sign}. {remedy.removesuffix('.')}"
                return self._decided_by(log, [missed], "inconclusive", detail, remedy)
        check = self._decided_by(log, first[:1], "passed", matched)
        caveats = []
        if is_frameworks:
            caveats.append(f"only a framework's lines matched {one_line(pattern.source, 60)}")
        if (why := log.seen.unconfirmed) and not self.can_end_early:
            caveats.append(f"a line may have been lost unnoticed, since {log.redact(why)}")
        check.caveat = "; ".join(caveats) or None
        return check

    def _hint_for_miss(self, log: "LogEvidence", pattern: Pattern) -> str | None:
        """Say where else a pattern that matched nothing does match."""
        if self.source != "all" and any(log.lines(pattern)):
            return "It matches only lines of the other source. Change source."
        return _IS_OUTPUT if any(log.seen.output.lines(pattern)) else None

    def _decided_by(
        self,
        log: "LogEvidence",
        lines: list["Line"],
        status: Verdict,
        detail: str,
        hint: str | None = None,
    ) -> Check:
        if lines and (overlap := log.seen.overlap):
            status, detail, hint = "inconclusive", f"{detail}, but {overlap.text}", overlap.hint
        check = self.result(status, detail, hint)
        check.lines = log.shown(lines)
        return check


class LogExpectation(_LineExpectation):
    usage = "{log:RE,count?,schema?,source?}"

    log: Regex = Field(min_length=1, description="A line must match.")
    count: int | None = Field(None, ge=0, description="With log or request: exactly so many must.")
    json_schema: dict[str, Any] | None = Field(
        None, alias="schema", description="With log: the JSON in every such line must satisfy it."
    )
    source: Source = Field("all", description=_WHOSE)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        (check_can_match if self.count == 0 else check_can_miss)(self.log)
        if self.json_schema is not None:
            from ..line_schema import check_schema

            check_schema(self.json_schema)
        return self

    @functools.cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.log)

    @property
    def can_end_early(self) -> bool:
        return self.count is None and self.json_schema is None  # one more line can break these

    def is_waiting(self, seen: "Observation", since: int) -> bool:
        return not any(self._lines(seen.log, self.pattern, since))

    def expects_line(self, text: str) -> bool:
        return self.pattern.matches(text)

    def judge(self, seen: "Observation") -> Check:
        log = seen.log
        if self.json_schema is not None:
            from ..line_schema import LineSchema

            schema = LineSchema(self.json_schema)
            for line in self._lines(log, self.pattern):
                if violation := schema.violation(line.text):
                    why = one_line(log.redact(violation))
                    detail = f"line {line.number} breaks the schema: {why}"
                    return self._decided_by(log, [line], "failed", detail)
        return self._count(log, self.pattern, self.count)


class NoLogExpectation(_LineExpectation):
    usage = "{no_log:RE,source?}"

    no_log: Regex = Field(min_length=1, description="No line may match.")
    source: Source = Field("all", description=_WHOSE)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        check_can_match(self.no_log)
        return self

    def judge(self, seen: "Observation") -> Check:
        return self._count(seen.log, Pattern(self.no_log), wanted=0)
