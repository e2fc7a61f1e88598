"""What the checks work with: one simulator, a scratch folder, and the product's own operations."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ..core.call import Call
from ..core.errors import DebuggerError
from ..targets.simulator.listing import data_folder
from ..targets.target import Target
from ..tools.simctl.runner import Simctl
from .transcript import Transcript

T = TypeVar("T")
_REPLY_BYTES = 32_000


@dataclass(frozen=True)
class Options:
    output: Path
    groups: tuple[str, ...] = ()
    project: Path | None = None
    scheme: str | None = None
    device_type: str | None = None
    runtime: str | None = None
    wait_s: float = 30


@dataclass
class Rig:
    call: Call
    options: Options
    folder: Path
    transcript: Transcript
    simulator: Target
    # What one check leaves for those that need it.
    seen: dict[str, Any] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def udid(self) -> str:
        return self.simulator.id

    @property
    def disk(self) -> Path:
        return data_folder(self.simulator)

    @property
    def simctl(self) -> Simctl:
        return Simctl.of(self.call)

    def reply(self, operation: str, **parameters: Any) -> dict[str, Any]:
        """An operation's reply, ok or not. It is aimed at our simulator, unless target is None."""
        aim = {} if "capture" in parameters else {"target": self.udid}
        raw = {"operation": operation, "max_bytes": _REPLY_BYTES, **aim, **parameters}
        raw = {key: value for key, value in raw.items() if value is not None}
        reply = self.call.invoke(raw)
        self.transcript.operation(raw, reply)
        self.call.scope.check_cancelled()
        return reply

    def ok(self, operation: str, **parameters: Any) -> dict[str, Any]:
        reply = self.reply(operation, **parameters)
        if error := reply.get("error"):
            raise DebuggerError(error["code"], error["message"], error["hint"])
        return reply

    def eventually(self, look: Callable[[], T], interval_s: float = 0.1) -> T:
        """The first true value, or else the last, once the wait is over."""
        for _ in self.call.scope.within(self.options.wait_s).polls(interval_s):
            if found := look():
                break
        return found
