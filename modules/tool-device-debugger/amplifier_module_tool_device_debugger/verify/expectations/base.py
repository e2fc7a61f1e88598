"""What every kind of expectation has: how it judges, and what it asks of the window."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from ...core.models import Input
from ..verdict import Check, Verdict

if TYPE_CHECKING:
    from ..evidence import Observation


class Expectation(Input):
    """Something that must, or must not, be observed."""

    usage: ClassVar[str]  # how it is written, for help
    reads_screen: ClassVar[bool] = False
    reads_command: ClassVar[bool] = False  # it is refused where there is no command
    judges_exit_code: ClassVar[bool] = False  # so the command need not exit with 0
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

    @property
    def reads_request_body(self) -> bool:
        return False

    def expects_line(self, text: str) -> bool:
        """Whether the caller asked for this line, so that it is no sign of trouble."""
        return False

    @property
    def expected_exit(self) -> int | None:
        """The code that the caller asked the app to end with, so that it is no crash."""
        return None

    def result(self, status: Verdict, detail: str, hint: str | None = None) -> Check:
        return Check(expect=self.given(), status=status, detail=detail, hint=hint)
