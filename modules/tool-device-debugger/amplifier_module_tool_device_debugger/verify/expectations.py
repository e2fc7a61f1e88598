"""The kinds of expectation. Each is a class that judges itself against the evidence.

To add a kind, subclass `Expectation` above `KINDS`. Its first field is the key that names it.
Validation, the schemas and the usage line are all derived from the classes. Every start imports
this module, so a kind imports its source of evidence only when it judges.
"""

import functools
import inspect
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, PlainSerializer, create_model, model_validator

from ..core.models import Input, Regex
from ..core.patterns import Pattern
from ..core.text import counted, one_line
from ..ui.models import Selecting
from .pattern_lint import check_can_match, check_can_miss, likely_meanings
from .verdict import Check, Verdict

if TYPE_CHECKING:
    from ..core.log.reader import Line
    from .evidence import LogEvidence, Observation

_SHOWN = 3
_LOOK_AT_SCREEN = "Check the outline and the screenshot for what stood in the way."


class Expectation(Input):
    """Something that must, or must not, be observed."""

    usage: ClassVar[str]  # how it is written, for help
    reads_screen: ClassVar[bool] = False
    # True if it notices for itself that another call may have caused what it saw.
    handles_overlap: ClassVar[bool] = False

    @abstractmethod
    def judge(self, seen: "Observation") -> Check:
        """Say whether this held. Absence may pass only if the source has no `gap`."""

    @property
    def can_end_early(self) -> bool:
        """Whether a pass is final, so that the window need not stay open for all of settle_s."""
        return False

    def is_waiting(self, seen: "Observation", since: int) -> bool:
        """With `can_end_early`: whether it is still unmet. Lines up to `since` were tried."""
        return self.judge(seen).status != "passed"

    def expects_line(self, text: str) -> bool:
        """Whether the caller asked for this line, so that it is no sign of trouble."""
        return False

    def result(self, status: Verdict, detail: str, hint: str | None = None) -> Check:
        return Check(expect=self.given(), status=status, detail=detail, hint=hint)


class _LineExpectation(Expectation):
    """Counts the lines of the window that match a pattern."""

    handles_overlap = True

    def _count(self, log: "LogEvidence", pattern: Pattern, wanted: int | None) -> Check:
        """Judge the matching lines. `wanted` is their exact number, or None for at least one."""
        if log.seen.window is None:
            return self.result("inconclusive", "no capture is running")
        first: list[Line] = []
        found = 0
        for found, line in enumerate(log.lines(pattern), 1):
            first += [line] if found <= _SHOWN else []
        gap = log.gap
        matched = f"{counted(found, 'line')} matched" if found else "no line matched"
        miscounted = matched + (f", not {wanted}" if wanted else "")
        if wanted is not None and found > wanted:
            return self._decided_by(log, first, "failed", miscounted)
        if found < (1 if wanted is None else wanted):  # too few, whoever caused them
            check = self.result("failed", miscounted + (f" ({gap})" if gap else ""))
            check.lines = log.shown(first)
            check.nearest = [] if found else log.shown(log.nearest(pattern, _SHOWN))
            return check
        if gap and not self.can_end_early:
            return self._decided_by(log, first, "inconclusive", f"{matched}, but {gap}")
        for meant, sign, remedy in () if found else likely_meanings(pattern, log.has_labels):
            if missed := next(log.lines(meant), None):
                detail = f"line {missed.number} {sign}. {remedy.removesuffix('.')}"
                return self._decided_by(log, [missed], "inconclusive", detail, remedy)
        return self._decided_by(log, first[:1], "passed", matched)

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
    usage = "{log:RE,count?,schema?}"

    log: Regex = Field(min_length=1, description="A line must match.")
    count: int | None = Field(None, ge=0, description="With log: exactly so many must.")
    json_schema: dict[str, Any] | None = Field(
        None, alias="schema", description="With log: the JSON in every such line must satisfy it."
    )

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        (check_can_match if self.count == 0 else check_can_miss)(self.log)
        if self.json_schema is not None:
            from .line_schema import check_schema

            check_schema(self.json_schema)
        return self

    @functools.cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.log)

    @property
    def can_end_early(self) -> bool:
        return self.count is None and self.json_schema is None  # one more line can break these

    def is_waiting(self, seen: "Observation", since: int) -> bool:
        return not any(seen.log.lines(self.pattern, since))

    def expects_line(self, text: str) -> bool:
        return self.pattern.matches(text)

    def judge(self, seen: "Observation") -> Check:
        log = seen.log
        if self.json_schema is not None:
            from .line_schema import LineSchema

            schema = LineSchema(self.json_schema)
            for line in log.lines(self.pattern):
                if violation := schema.violation(line.text):
                    why = one_line(log.redact(violation))
                    detail = f"line {line.number} breaks the schema: {why}"
                    return self._decided_by(log, [line], "failed", detail)
        return self._count(log, self.pattern, self.count)


class NoLogExpectation(_LineExpectation):
    usage = "{no_log:RE}"

    no_log: Regex = Field(min_length=1, description="No line may match.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        check_can_match(self.no_log)
        return self

    def judge(self, seen: "Observation") -> Check:
        return self._count(seen.log, Pattern(self.no_log), wanted=0)


class VisibleExpectation(Expectation):
    usage = "{visible:selector}"
    reads_screen = True

    visible: Selecting = Field(description="An element must be visible.")

    @property
    def can_end_early(self) -> bool:
        return True

    def is_waiting(self, seen: "Observation", since: int) -> bool:
        return False  # the screen has a wait of its own, after the log's

    def judge(self, seen: "Observation") -> Check:
        presence = seen.screen.find(self.visible)
        if seen.screen.gap:
            return self.result("inconclusive", presence.detail, _LOOK_AT_SCREEN)
        return self.result("passed" if presence.element else "failed", presence.detail)


class NotVisibleExpectation(Expectation):
    usage = "{not_visible:selector}"
    reads_screen = True

    not_visible: Selecting = Field(description="None may be on the screen.")

    def judge(self, seen: "Observation") -> Check:
        presence = seen.screen.find(self.not_visible)
        if presence.is_gone or presence.element:
            return self.result("passed" if presence.is_gone else "failed", presence.detail)
        return self.result("inconclusive", presence.detail, _LOOK_AT_SCREEN)


def _kinds_of(base: type[Expectation]) -> Iterator[type[Expectation]]:
    for kind in base.__subclasses__():
        yield from () if inspect.isabstract(kind) else [kind]
        yield from _kinds_of(kind)


def _keys_of(kind: type[Expectation]) -> list[str]:
    return [field.alias or name for name, field in kind.model_fields.items()]


def _listed(words: Iterable[str], last_joint: str) -> str:
    *rest, last = words
    return f"{', '.join(rest)} {last_joint} {last}" if rest else last


KINDS = {_keys_of(kind)[0]: kind for kind in _kinds_of(Expectation)}
USAGE = _listed((kind.usage for kind in KINDS.values()), "or")


def _as_its_kind(written: Input) -> Expectation:
    given = written.given()
    named = [key for key in KINDS if key in given]
    if len(named) != 1:
        raise ValueError(f"each expectation has exactly one of {_listed(KINDS, 'and')}")
    kind = KINDS[named[0]]
    if stray := [key for key in given if key not in _keys_of(kind)]:
        owners = {
            key: _keys_of(other) for key, other in KINDS.items() if stray[0] in _keys_of(other)
        }
        options = [key for key in min(owners.values(), key=len)[1:] if key not in _keys_of(kind)]
        verb = "go" if options[1:] else "goes"
        raise ValueError(f"{_listed(options, 'and')} {verb} with {_listed(owners, 'or')}")
    return kind.model_validate(given)


def _written_form() -> type[Input]:
    """Build the model that callers see: one flat object, with every kind's fields optional."""
    fields: dict[str, Any] = {
        name: (
            field.rebuild_annotation() | None,
            Field(None, alias=field.alias, description=field.description),
        )
        for kind in KINDS.values()
        for name, field in kind.model_fields.items()
    }
    return create_model("Expectation", __base__=Input, **fields)


if TYPE_CHECKING:
    AnyExpectation = Expectation
else:
    AnyExpectation = Annotated[
        _written_form(), AfterValidator(_as_its_kind), PlainSerializer(Expectation.given)
    ]
