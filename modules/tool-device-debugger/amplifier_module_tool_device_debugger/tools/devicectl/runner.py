"""Running devicectl. Its stdout is for people, so results come from the JSON that it writes."""

import json
import math
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.documents import dig
from ...core.errors import DebuggerError
from ...core.programs import find_program, run_program
from ...core.scope import Scope, timed_out
from ...core.text import decode_saved
from ..phone import PhoneFault, cause_in

_CORE_DEVICE = "com.apple.dt.CoreDeviceError"
_CAUSES_BY_CODE = {1000: "absent", 1001: "no_service", 1011: "absent"}
_TEXT_KEYS = ("NSLocalizedDescription", "NSLocalizedFailureReason", "NSLocalizedRecoverySuggestion")


_NO_TOOL = re.compile(r"unable to find utility|invalid active developer path|No developer tools")
_MIN_TIMEOUT_S = 5
_EXIT_GRACE_S = 2


@dataclass(frozen=True)
class ErrorLink:
    domain: str
    code: int | None
    texts: dict[str, str]  # the strings of its userInfo


@dataclass(frozen=True)
class Envelope:
    info: dict[str, Any]
    result: dict[str, Any]
    errors: list[ErrorLink]  # outermost first

    @property
    def succeeded(self) -> bool:
        return self.info.get("outcome") == "success" and not self.errors

    def fault(self, phone: str) -> PhoneFault:
        """Explain the failure from the whole chain, since the outer error is often a wrapper."""
        said = [link.texts[key] for link in self.errors for key in _TEXT_KEYS if key in link.texts]
        cause = cause_in(" ".join(said))
        if cause == "failed":
            codes = (link.code or 0 for link in self.errors if link.domain == _CORE_DEVICE)
            cause = next(filter(None, map(_CAUSES_BY_CODE.get, codes)), cause)
        said = said or [f"{link.domain} {link.code}" for link in self.errors]
        detail = " ".join(dict.fromkeys(said[:1] + said[-2:])) or f"{self.info.get('outcome')}"
        return PhoneFault(cause, phone, "" if cause == "locked" else detail)


def read_envelope(data: bytes) -> Envelope | None:
    """Parse what devicectl writes on success or failure. None for other or truncated data."""
    try:
        document = json.loads(decode_saved(data))
    except (ValueError, RecursionError):
        return None
    info, result = dig(document, "info"), dig(document, "result")
    if not isinstance(info, dict):
        return None
    errors = _chain(dig(document, "error"))
    return Envelope(info, result if isinstance(result, dict) else {}, errors)


@dataclass(frozen=True)
class Devicectl:
    """devicectl for one phone, or with no `udid` for the commands that need none."""

    scope: Scope
    env: Mapping[str, str] = field(default_factory=dict)
    udid: str | None = None
    phone: str = "The phone"  # how errors name it

    def argv(self, command: str, *options: str, operands: Sequence[str] = ()) -> list[str]:
        """Build the argv, options first: whatever follows a bundle id goes to the app."""
        device = ["--device", self.udid] if self.udid else []
        return ["xcrun", "devicectl", *command.split(), *device, *options, *operands]

    def run(
        self, command: str, *options: str, operands: Sequence[str] = (), timeout_s: float = 60
    ) -> dict[str, Any]:
        """Run a command such as "device info apps" and return `result`, or raise `PhoneFault`."""
        if not find_program("xcrun"):
            raise _missing()
        seconds = max(_MIN_TIMEOUT_S, math.ceil(min(timeout_s, self.scope.remaining_s)))
        with tempfile.TemporaryDirectory(prefix="devicectl-") as folder:
            file = Path(folder) / "result.json"
            common = ("--quiet", "--timeout", str(seconds), "--json-output", str(file))
            done = run_program(
                self.scope,
                self.argv(command, *common, *options, operands=operands),
                timeout_s=seconds + _EXIT_GRACE_S,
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
            "Try again. If it persists, this Xcode's format may be new to us: please report it.",
        )


def _chain(error: Any) -> list[ErrorLink]:
    links = []
    while isinstance(error, dict):
        facts = error.get("userInfo")
        facts = facts if isinstance(facts, dict) else {}
        texts = {key: dig(value, "string") or value for key, value in facts.items()}
        links.append(
            ErrorLink(
                str(error.get("domain")),
                error["code"] if isinstance(error.get("code"), int) else None,
                {key: text for key, text in texts.items() if isinstance(text, str)},
            )
        )
        error = dig(facts, "NSUnderlyingError", "error")
    return links


def _missing() -> DebuggerError:
    return DebuggerError(
        "missing_tool",
        "devicectl is not installed.",
        "It comes with Xcode 15 or later. Without it, connect the phone by cable.",
    )
