"""A deadline and a way to be cancelled, carried by everything that waits."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .errors import DebuggerError

_CANCEL_POLL_S = 0.05


@dataclass(frozen=True)
class Scope:
    """A deadline and a cancellation check. Hosts do not interrupt us, so every wait polls it."""

    deadline: float = math.inf
    is_cancelled: Callable[[], bool] = lambda: False
    progress: Callable[[str], None] = lambda text: None

    @property
    def remaining_s(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def within(self, seconds: float) -> "Scope":
        """A scope that ends after `seconds`, or with this one if that is sooner."""
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def renewed(self, seconds: float) -> "Scope":
        """Return a scope with a new deadline. It can still be cancelled."""
        return replace(self, deadline=time.monotonic() + seconds)

    def shielded(self, seconds: float) -> "Scope":
        """Return a scope with a new deadline that cannot be cancelled, for cleaning up."""
        return Scope(time.monotonic() + seconds, progress=self.progress)

    def check_cancelled(self) -> None:
        if self.is_cancelled():
            raise DebuggerError(
                "cancelled", "The call was cancelled.", "status shows what is still running."
            )

    def check(self, doing: str) -> None:
        """Raise if cancelled or out of time. `doing` completes "Timed out while ..."."""
        self.check_cancelled()
        if not self.remaining_s:
            raise timed_out(doing)

    def polls(self, interval_s: float = 0.02) -> Iterator[None]:
        """Yield now, then at each interval, and a last time at the deadline.

        Running out of time ends the loop quietly: the caller knows what that means.
        """
        while True:
            self.check_cancelled()
            last = not self.remaining_s
            yield
            if last:
                return
            self.pause(interval_s)

    def pause(self, seconds: float) -> None:
        """Sleep, waking early for the deadline and raising on cancellation."""
        nap = self.within(seconds)
        while left := nap.remaining_s:
            self.check_cancelled()
            time.sleep(min(left, _CANCEL_POLL_S))


def timed_out(doing: str) -> DebuggerError:
    return DebuggerError(
        "timeout", f"Timed out while {doing}.", "Raise timeout_s if it just needs longer."
    )
