"""Running devicectl. Its stdout is for people, so results come from its JSON file."""

import math
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.errors import DebuggerError
from ...core.programs import find_program, run_program
from ...core.scope import Scope, timed_out
from .envelope import read_envelope

_NO_TOOL = re.compile(r"unable to find utility|invalid active developer path|No developer tools")
_LEAST_TIMEOUT_S = 5
_LEAVING_S = 2


@dataclass(frozen=True)
class Devicectl:
    """devicectl for one phone, or with no `udid` for the commands that need none."""

    scope: Scope
    env: Mapping[str, str] = field(default_factory=dict)
    udid: str | None = None
    phone: str = "The phone"  # how errors name it

    def argv(self, command: str, *options: str, operands: Sequence[str] = ()) -> list[str]:
        """Options go before operands: whatever follows a bundle id belongs to the app."""
        device = ["--device", self.udid] if self.udid else []
        return ["xcrun", "devicectl", *command.split(), *device, *options, *operands]

    def run(
        self, command: str, *options: str, operands: Sequence[str] = (), timeout_s: float = 60
    ) -> dict[str, Any]:
        """The `result` of a command such as "device info apps". A failure raises `PhoneFault`."""
        if not find_program("xcrun"):
            raise _missing()
        seconds = max(_LEAST_TIMEOUT_S, math.ceil(min(timeout_s, self.scope.remaining_s)))
        with tempfile.TemporaryDirectory(prefix="devicectl-") as folder:
            file = Path(folder) / "result.json"
            common = ("--quiet", "--timeout", str(seconds), "--json-output", str(file))
            done = run_program(
                self.scope,
                self.argv(command, *common, *options, operands=operands),
                timeout_s=seconds + _LEAVING_S,
                env=self.env,
            )
            envelope = read_envelope(file.read_bytes()) if file.exists() else None
        if envelope is None:
            if _NO_TOOL.search(done.stderr):
                raise _missing()
            raise DebuggerError(
                "tool_failed",
                f"devicectl {command} exited with {done.exit_code} and wrote no result.",
                "Its output is in this reply; doctor checks Xcode.",
                output=done.output_tail.strip(),
            )
        if envelope.info.get("outcome") == "timeout":
            raise timed_out(f"running devicectl {command}")
        if not envelope.succeeded:
            raise envelope.fault(self.phone)
        return envelope.result

    def unreadable(self, why: str) -> DebuggerError:
        return DebuggerError(
            "tool_failed",
            f"devicectl's answer about {self.phone} cannot be used: {why}.",
            "Try again. If it lasts, this Xcode's format may be new to us: please report it.",
        )


def _missing() -> DebuggerError:
    return DebuggerError(
        "missing_tool",
        "devicectl is not installed.",
        "It comes with Xcode 15 or later. Without it, connect the phone by cable.",
    )
