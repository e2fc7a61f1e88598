"""What a call did besides replying, kept in memory for flows and reports."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Flag, IntEnum, auto
from typing import Any

_SCENES = 8


class InFlows(IntEnum):
    """How flows treat an operation. Each level includes the one before."""

    NOT_A_STEP = 0
    STEP = 1  # a flow may hold it: it prepares a target, or adds to a report
    SAVED = 2  # save_flow writes it down: it acts on the app, or checks it
    PICTURED = 3  # it changes the screen, so a report shows a screenshot


class InJournal(Flag):
    """What recording a call does, besides adding it to the steps that can be saved."""

    NOTHING = 0
    RESETS = auto()  # the journal starts again with this call
    LAUNCHES = auto()  # it becomes a saved flow's `launch`
    KEEPS_RUN = auto()  # its evidence is stored for `report`
    REPLAYS = auto()  # it runs a flow, whose steps are not saved again
    COMPARES = auto()  # its last call is the check as it ran on the new code


@dataclass
class CallHistory:
    """The parameters and reply of one call, and the calls that it made."""

    parent: "CallHistory | None" = field(default=None, repr=False)
    operation: str = ""
    in_flows: InFlows = InFlows.NOT_A_STEP
    parameters: dict[str, Any] = field(default_factory=dict)
    reply: dict[str, Any] = field(default_factory=dict)
    started: float = field(default_factory=time.time)
    ended: float = 0.0
    nested: list["CallHistory"] = field(default_factory=list)  # the calls that it made, in order
    selectors: dict[str, Any] = field(default_factory=dict)  # what each ref turned out to mean
    secrets: dict[str, str] = field(default_factory=dict)  # variables' names, by value
    picture: str | None = None  # the screen after it
    take_picture: Callable[[], str | None] | None = None  # nested calls inherit this
    # The latest screens that it has read, shared with the calls that it makes.
    scenes: deque[Any] = field(default_factory=lambda: deque(maxlen=_SCENES), repr=False)
    # The screen at rest after its last input, from which the next step may start.
    settled: Any = field(default=None, repr=False)

    def begin_nested(self) -> "CallHistory":
        """Return the history of a call that this one is about to make."""
        return CallHistory(self, take_picture=self.take_picture, scenes=self.scenes)

    @property
    def outermost(self) -> "CallHistory":
        return self.parent.outermost if self.parent else self

    def walk(self) -> Iterator["CallHistory"]:
        """Yield this history and every nested one, in the order in which the calls began."""
        yield self
        for inner in self.nested:
            yield from inner.walk()
