"""What a call did, beyond its reply: the material of flows and reports. It is only in memory."""

import contextlib
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Trail:
    parent: "Trail | None" = field(default=None, repr=False)
    operation: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    reply: dict[str, Any] = field(default_factory=dict)
    started: float = field(default_factory=time.time)
    ended: float = 0.0
    nested: list["Trail"] = field(default_factory=list)  # the calls that it made, in order
    selectors: dict[str, Any] = field(default_factory=dict)  # what each ref turned out to mean
    secrets: dict[str, str] = field(default_factory=dict)  # variables' names, by value
    picture: str | None = None  # the screen after it
    take_picture: Callable[[], str | None] | None = None  # nested calls inherit this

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
    trail = Trail(parent, take_picture=parent.take_picture if parent else None)
    token = _current.set(trail)
    try:
        yield trail
    finally:
        _current.reset(token)
        trail.ended = time.time()
