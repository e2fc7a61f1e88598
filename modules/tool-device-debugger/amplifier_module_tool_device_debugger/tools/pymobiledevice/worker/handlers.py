"""What a request is, and the table of what the worker can be asked."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from .phone import Phone

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])
HANDLERS: dict[str, Callable[..., Awaitable[Any]]] = {}


def handler(function: Handler) -> Handler:
    """`async def name(request, **arguments)` answers the request of that name."""
    HANDLERS[function.__name__] = function
    return function


class WorkerRequest:
    def __init__(self, phone: Phone, writer: asyncio.StreamWriter) -> None:
        self.phone = phone
        self.writer = writer
        self._is_answered = False

    def answer(self, **result: Any) -> None:
        """Only the first answer counts. A stream answers early, then goes on with `send`."""
        if not self._is_answered:
            self._is_answered = True
            self.send({"result": result})

    def send(self, value: Any) -> None:
        self.writer.write(json.dumps(value, default=str).encode() + b"\n")
