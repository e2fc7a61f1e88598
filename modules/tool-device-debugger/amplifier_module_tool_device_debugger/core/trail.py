"""What a call did, beyond its reply: the material of flows and reports. It is only in memory."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

_SCENES = 8


class InFlows(IntEnum):
    """What an operation is to a flow. Each includes the one before."""

    NOT_A_STEP = 0
    STEP = 1  # a flow may hold it: it prepares a target, or adds to a report
    SAVED = 2  # save_flow writes it down: it acts on the app, or checks it
    PICTURED = 3  # it changes the screen, and so earns a screenshot in a report


@dataclass
class Trail:
    parent: "Trail | None" = field(default=None, repr=False)
    operation: str = ""
    in_flows: InFlows = InFlows.NOT_A_STEP
    parameters: dict[str, Any] = field(default_factory=dict)
    reply: dict[str, Any] = field(default_factory=dict)
    started: float = field(default_factory=time.time)
    ended: float = 0.0
    nested: list["Trail"] = field(default_factory=list)  # the calls that it made, in order
    selectors: dict[str, Any] = field(default_factory=dict)  # what each ref turned out to mean
    secrets: dict[str, str] = field(default_factory=dict)  # variables' names, by value
    picture: str | None = None  # the screen after it
    take_picture: Callable[[], str | None] | None = None  # nested calls inherit this
    # The latest screens that it has read, shared with the calls that it makes.
    scenes: deque[Any] = field(default_factory=lambda: deque(maxlen=_SCENES), repr=False)

    def walk(self) -> Iterator["Trail"]:
        yield self
        for inner in self.nested:
            yield from inner.walk()


_current: ContextVar[Trail | None] = ContextVar("trail", default=None)


def current_trail() -> Trail:
    """That of the call in progress. Outside a call, one that nobody reads."""
    return _current.get() or Trail()


@contextlib.contextmanager
def new_trail() -> Iterator[Trail]:
    parent = _current.get()
    trail = Trail(parent)
    if parent:
        trail.take_picture, trail.scenes = parent.take_picture, parent.scenes
    token = _current.set(trail)
    try:
        yield trail
    finally:
        _current.reset(token)
        trail.ended = time.time()
