"""A request as its handler sees it: the phone, and the way to answer."""

import asyncio
import json
from typing import Any

from .phone import Phone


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
